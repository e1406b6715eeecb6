//! What requests return.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::events::JobKind;
use super::usage::Usage;
use crate::conversation::{
    CompactionId, ConversationOptions, MessageId, Phase, Pin, PinId, PreviewId, SummariserKind, Trigger, Workflow,
};
use crate::format::Format;

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AppendResult {
    pub ids: Vec<MessageId>,
    pub usage: Usage,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SyncResult {
    pub ids: Vec<String>,
    pub appended: usize,
    pub rewound: usize,
    pub usage: Usage,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ContextResult {
    pub format: Format,
    pub messages: Vec<Value>,
    pub ids: Vec<String>,
    pub generation: u64,
    pub usage: Usage,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UpdateResult {
    #[serde(flatten)]
    pub options: ConversationOptions,
    #[serde(flatten)]
    pub workflow: Workflow,
    pub pins: Vec<Pin>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ListResult {
    pub conversations: Vec<Usage>,
    /// Why the store cannot be read. Only followed conversations are then listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store_error: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PinResult {
    pub id: PinId,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RecallResult {
    pub hits: Vec<RecallHit>,
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RecallHit {
    pub id: String,
    pub role: &'static str,
    pub text: String,
    /// Where the next page begins, if `maxTokens` cut the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<RecalledAttachment>,
    /// Documents, sounds, and pictures of a type that models do not take.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<RecalledAttachment>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum RecalledAttachment {
    Saved { mime_type: &'static str, path: PathBuf },
    Inline(InlineImage),
    Linked { url: String },
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct InlineImage {
    pub mime_type: &'static str,
    /// In base64.
    pub data: String,
}

impl RecallHit {
    /// The text, and a line that says where each attachment is.
    pub fn text_with_attachments(&self) -> String {
        let places = self.images.iter().chain(&self.files).map(|attachment| match attachment {
            RecalledAttachment::Saved { mime_type, path } => format!("[{mime_type}, saved as {}]", path.display()),
            RecalledAttachment::Inline(image) => format!("[{}, attached]", image.mime_type),
            RecalledAttachment::Linked { url } => format!("[A picture at {url}]"),
        });
        let lines: Vec<String> =
            [self.text.clone()].into_iter().filter(|text| !text.is_empty()).chain(places).collect();
        lines.join("\n")
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MemoryResult {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RecallToolResult {
    pub tool: Value,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ExportResult {
    pub path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume_command: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum OutcomeStatus {
    Compacted,
    Preview,
    Skipped,
    Undone,
    /// A running agent will carry it out at the next safe moment.
    Queued,
    /// An undo has cancelled a request that was queued.
    Cancelled,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CompactionOutcome {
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
    /// How many messages the tail holds.
    #[serde(skip)]
    pub kept_messages: usize,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct MicrocompactResult {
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct UndoResult {
    pub status: OutcomeStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Newest first.
    pub undone: Vec<String>,
    pub usage: Usage,
    /// It was skipped because the earlier context does not fit the window.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exceeds_window: bool,
    /// The size of the earlier context, if the agent had taken the compaction up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_after: Option<u64>,
    /// The file of an unused fork that was removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_fork: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl UndoResult {
    pub fn skipped(reason: &str, usage: Usage) -> Self {
        Self {
            status: OutcomeStatus::Skipped,
            reason: Some(reason.to_owned()),
            undone: Vec::new(),
            usage,
            exceeds_window: false,
            tokens_after: None,
            removed_fork: None,
            warnings: Vec::new(),
        }
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ResumeResult {
    /// The conversation that the command opens.
    pub conversation: String,
    #[serde(flatten)]
    pub exported: ExportResult,
    /// What to type into the running agent instead of restarting it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume_input: Option<String>,
    pub losses: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DiscardForkResult {
    pub discarded: bool,
    pub usage: Usage,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HistoryResult {
    pub compactions: Vec<HistoryEntry>,
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HistoryEntry {
    /// Such as `c2`, or `a1` for an agent's own.
    pub id: String,
    pub kind: JobKind,
    pub trigger: HistoryTrigger,
    pub time: i64,
    pub tokens_before: u64,
    pub tokens_after: u64,
    pub undone: bool,
    /// The running agent carried it out in its own session.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_agent: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(rename = "summarizer", skip_serializing_if = "Option::is_none")]
    pub summariser: Option<SummaryAuthor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cleared: Option<Vec<MessageId>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum HistoryTrigger {
    Auto,
    Manual,
    /// We do not know what made an agent compact by itself.
    #[default]
    Unknown,
}

impl From<Trigger> for HistoryTrigger {
    fn from(trigger: Trigger) -> Self {
        match trigger {
            Trigger::Auto => Self::Auto,
            Trigger::Manual => Self::Manual,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum SummaryAuthor {
    Builtin,
    Model,
    Agent,
}

impl From<SummariserKind> for SummaryAuthor {
    fn from(kind: SummariserKind) -> Self {
        match kind {
            SummariserKind::Builtin => Self::Builtin,
            SummariserKind::Model => Self::Model,
        }
    }
}
