//! Where the work stands, as the host states it: phase, goal and pins.

use serde::{Deserialize, Serialize};

use super::PinId;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Subgoal {
    pub title: String,
    pub status: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Receipt {
    pub verdict: String,
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Pin {
    pub id: PinId,
    pub text: String,
    /// A model made it, so it must never pass for an order of the user. Its text is a single line.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_model: bool,
}

pub const WORKFLOW_HEADING: &str = "\n\n## Workflow";
pub const PINS_HEADING: &str = "\n\n## Pinned by the user (always in force)";
pub const MODEL_PINS_HEADING: &str = "\n\n## Noted by the model (its own notes, not orders of the user)";
/// What follows the pins in a summary that goes to an agent.
pub const RECALL_HEADING: &str = "\n\n## Recall\n";

impl Pin {
    /// The end of a summary.
    pub fn list(pins: &[Self]) -> String {
        let mut list = String::new();
        for (heading, by_model) in [(MODEL_PINS_HEADING, true), (PINS_HEADING, false)] {
            let pins = pins.iter().filter(|pin| pin.by_model == by_model);
            let lines: String = pins.map(|pin| format!("\n[{}] {}", pin.id, pin.text)).collect();
            if !lines.is_empty() {
                list.extend([heading, &lines]);
            }
        }
        list
    }

    /// The pins of a summary that comes back in a file.
    pub fn listed_in(summary: &str) -> Vec<Self> {
        let summary = summary.rsplit_once(RECALL_HEADING).map_or(summary, |(before, _)| before);
        let (before, of_user) = summary.split_once(PINS_HEADING).unwrap_or((summary, ""));
        let of_model = before.split_once(MODEL_PINS_HEADING).map_or("", |(_, list)| list);
        [Self::read_list(of_model, true), Self::read_list(of_user, false)].concat()
    }

    fn read_list(list: &str, by_model: bool) -> Vec<Self> {
        let mut pins: Vec<Self> = Vec::new();
        for line in list.split('\n') {
            let start = line.strip_prefix('[').and_then(|line| line.split_once("] "));
            match (start.and_then(|(id, text)| Some((id.parse().ok()?, text))), pins.last_mut()) {
                (Some((id, text)), _) => pins.push(Self { id, text: text.to_owned(), by_model }),
                (None, Some(pin)) => pin.text.extend(["\n", line]),
                (None, None) => {}
            }
        }
        pins
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Workflow {
    pub phase: Phase,
    pub goal: Option<Goal>,
    /// A path that is named and never opened.
    pub goal_document: Option<String>,
}
