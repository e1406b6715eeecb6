//! What requests return, and what the server announces.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use crate::compaction::policy::UsageLevel;
use crate::conversation::{
    CompactionId, ConversationOptions, ConversationSource, MessageId, Phase, Pin, PinId, PreviewId, SummariserKind,
    TokenBreakdown, Trigger, Workflow,
};
use crate::format::Format;
use crate::store::ConversationKey;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    #[serde(flatten)]
    pub key: ConversationKey,
    pub title: String,
    pub source: ConversationSource,
    pub model: Option<String>,
    pub used_tokens: u64,
    pub context_window: u64,
    pub window_source: WindowSource,
    pub percent: u64,
    pub threshold_percent: u64,
    pub should_compact: bool,
    pub level: UsageLevel,
    pub basis: Basis,
    pub breakdown: TokenBreakdown,
    pub reclaimable_tokens: u64,
    pub phase: Phase,
    pub compactions: usize,
    pub followed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_fork: Option<PendingFork>,
    /// Milliseconds since 1970; 0 for a fork that no agent has resumed.
    pub last_active: i64,
    /// Only in a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored_bytes: Option<u64>,
    /// What is wrong with the conversation's file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WindowSource {
    Set,
    Reported,
    Assumed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Reported,
    Estimated,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PendingFork {
    pub tokens_after: u64,
}

#[derive(Debug, Serialize)]
pub struct Appended {
    pub ids: Vec<MessageId>,
    pub usage: Usage,
}

#[derive(Debug, Serialize)]
pub struct Synced {
    pub ids: Vec<String>,
    pub appended: usize,
    pub rewound: usize,
    pub usage: Usage,
}

#[derive(Debug, Serialize)]
pub struct Context {
    pub format: Format,
    pub messages: Vec<Value>,
    pub ids: Vec<String>,
    pub generation: u64,
    pub usage: Usage,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Updated {
    #[serde(flatten)]
    pub options: ConversationOptions,
    #[serde(flatten)]
    pub workflow: Workflow,
    pub pins: Vec<Pin>,
}

#[derive(Debug, Serialize)]
pub struct Conversations {
    pub conversations: Vec<Usage>,
}

#[derive(Debug, Serialize)]
pub struct Pinned {
    pub id: PinId,
}

#[derive(Debug, Serialize)]
pub struct Hits {
    pub hits: Vec<Hit>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub id: String,
    pub role: &'static str,
    pub text: String,
    /// Where the next page begins, if `maxTokens` cut the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Memory {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Tool {
    pub tool: Value,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exported {
    pub path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume_command: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OutcomeStatus {
    Compacted,
    Preview,
    Skipped,
    Undone,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub status: OutcomeStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub summary: String,
    #[serde(rename = "summarizer")]
    pub summariser: SummariserKind,
    pub passes: u8,
    pub phase: Phase,
    pub tokens_before: u64,
    pub tokens_after: u64,
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compaction_id: Option<CompactionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview_id: Option<PreviewId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_path: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cleared {
    pub status: OutcomeStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compaction_id: Option<CompactionId>,
    pub cleared: Vec<MessageId>,
    pub tokens_before: u64,
    pub tokens_after: u64,
}

#[derive(Debug, Serialize)]
pub struct Undone {
    pub status: OutcomeStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub undone: Vec<CompactionId>,
    pub usage: Usage,
}

#[derive(Debug, Serialize)]
pub struct History {
    pub compactions: Vec<HistoryEntry>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HistoryEntry {
    pub id: CompactionId,
    pub kind: JobKind,
    pub trigger: Trigger,
    pub time: i64,
    pub tokens_before: u64,
    pub tokens_after: u64,
    pub undone: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(rename = "summarizer", skip_serializing_if = "Option::is_none")]
    pub summariser: Option<SummariserKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cleared: Option<Vec<MessageId>>,
}

#[derive(Debug, Clone)]
pub enum Event {
    Usage(Box<Usage>),
    Status(JobStatus),
    Removed(ConversationKey),
}

#[derive(Debug, Clone, Serialize)]
pub struct JobStatus {
    #[serde(flatten)]
    pub key: ConversationKey,
    pub kind: JobKind,
    pub trigger: Trigger,
    pub state: JobState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum JobKind {
    Full,
    Micro,
    Prefire,
    Memory,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum JobState {
    Started,
    Finished,
    Failed,
    Cancelled,
}
