//! How full a conversation's context is.

use std::path::PathBuf;

use serde::Serialize;

use super::agents::AdapterStatus;
use crate::compaction::policy::UsageLevel;
use crate::conversation::{ConversationSource, Phase, TokenBreakdown};
use crate::store::ConversationKey;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    #[serde(flatten)]
    pub key: ConversationKey,
    pub title: String,
    /// The session's name in its agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub source: ConversationSource,
    pub model: Option<String>,
    pub used_tokens: u64,
    pub context_window: u64,
    pub window_source: WindowSource,
    pub percent: u64,
    pub threshold_percent: u64,
    pub should_compact: bool,
    pub level: UsageLevel,
    pub basis: UsageBasis,
    pub breakdown: TokenBreakdown,
    pub reclaimable_tokens: u64,
    pub phase: Phase,
    pub compactions: usize,
    pub followed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_fork: Option<PendingFork>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<AdapterStatus>,
    /// The folder in which the agent ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// The conversation that this one was forked from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fork_of: Option<String>,
    /// The newest conversation of the chain, if the work went on in a fork and not here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continued_in: Option<String>,
    /// Milliseconds since 1970; 0 for a fork that no agent has resumed.
    pub last_active: i64,
    /// Only in a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored_bytes: Option<u64>,
    /// Why the store cannot be read. The figures then come from the agent's file alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store_error: Option<String>,
    /// What is wrong with the conversation's file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Usage {
    /// Titles are often alike, so a session's name comes first.
    pub fn name_and_title(&self) -> String {
        self.name.as_ref().map_or_else(|| self.title.clone(), |name| format!("{name}: {}", self.title))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum WindowSource {
    Set,
    Reported,
    Assumed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum UsageBasis {
    Reported,
    Estimated,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PendingFork {
    pub tokens_after: u64,
    pub kind: PendingForkKind,
    /// What the fork cannot take along, in whole sentences.
    pub losses: Vec<String>,
    /// Its file, once that is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum PendingForkKind {
    Compaction,
    Undo,
}
