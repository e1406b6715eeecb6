//! Where the work stands, as the host states it: phase, goal and pins.

use serde::{Deserialize, Serialize};

use super::PinId;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Idle,
    Clarifying,
    GoalDrafting,
    GoalActive,
    GoalVerifying,
    Reviewing,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Clarifying => "clarifying",
            Self::GoalDrafting => "goal_drafting",
            Self::GoalActive => "goal_active",
            Self::GoalVerifying => "goal_verifying",
            Self::Reviewing => "reviewing",
        }
    }
}

/// A list that the host left out stays left out, so that it reads back what it wrote.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    pub objective: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success_criteria: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraints: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_subgoal: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subgoals: Option<Vec<Subgoal>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blockers: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipts: Option<Vec<Receipt>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Subgoal {
    pub title: String,
    pub status: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub verdict: String,
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub id: PinId,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Workflow {
    pub phase: Phase,
    pub goal: Option<Goal>,
    /// A path that is named and never opened.
    pub goal_document: Option<String>,
}
