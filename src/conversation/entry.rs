//! The entries of the log. Their JSON is the stored format: add to it, and change nothing
//! without a migration.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    AgentRequest, AgentWindow, CompactionId, ConversationSource, ForkOrigin, MessageHeader, MessageId, NumberingUpdate,
    OriginalMessage, Phase, Pin, PinId, PreviewId, ReportedWindow, RequestState, ResultClearedByAgent, SummarisedSpan,
    UserEdits, Workflow, WrittenForkRecord,
};
use crate::format::{Fingerprint, Format, UsageReport};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum LogEntry {
    Opened {
        format: Format,
        source: ConversationSource,
    },
    Title(String),
    /// What the messages or their file say of the model.
    Observed {
        model: Option<String>,
        window: Option<u64>,
        /// The windows with which the agent may be running the model, smallest first.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        agent_windows: Vec<AgentWindow>,
    },
    /// The leading system messages, in place of the earlier ones.
    System(Vec<MessageHeader>),
    Message(MessageHeader),
    /// A provider's usage figure for the first `through` messages. `current` means that it is known to be
    /// about the context as it is now, and not as it was before the last rewrite.
    Report {
        report: UsageReport,
        through: usize,
        current: bool,
    },
    /// The host has moved its cache hints away from these messages.
    HintsMoved(Vec<MessageId>),
    Updated {
        options: ConversationOptions,
        workflow: Workflow,
    },
    Pinned(Pin),
    Unpinned(PinId),
    Previewed(Arc<Preview>),
    Compacted(Arc<Compaction>),
    Cleared(Arc<Microcompaction>),
    /// An agent's own compaction.
    Replaced {
        opening: Vec<MessageHeader>,
        kept: Vec<MessageId>,
    },
    ClearedByAgent(Vec<ResultClearedByAgent>),
    /// This changes no context. If the agent carries the rewrite out, its file will show that.
    HandedToAgent(Arc<RewriteInAgent>),
    WindowReported(ReportedWindow),
    /// A client has asked the running agent for a rewrite.
    Requested(Arc<AgentRequest>),
    RequestAdvanced {
        id: String,
        state: RequestState,
    },
    /// `cut` is the cut that is in force after the undo.
    Undone {
        ids: Vec<CompactionId>,
        cut: usize,
    },
    /// Takes back rewrites that an agent's file holds, so that only the first `keep` stay in force. It is void if the
    /// agent leaves `last_message` behind or compacts again.
    WentBack {
        keep: usize,
        cut: usize,
        keep_thinking: bool,
        last_message: MessageId,
        agent_compactions: usize,
    },
    Rewound {
        length: usize,
        cut: usize,
    },
    /// The messages are in this file. The entries after this one are applied after the file's messages.
    Followed {
        path: PathBuf,
    },
    /// The entries so far are the past of a fork, whose file begins with these messages.
    /// `None` stands for one that exists only there, such as the summary.
    Forked {
        written: Vec<Option<MessageId>>,
        /// Format version 1 had none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        origin: Option<Arc<ForkOrigin>>,
    },
    /// The summary in force, with the pins and the workflow that it had when it went into a fork.
    SummaryRefreshed(Arc<Compaction>),
    /// What the ids of a followed file stand for.
    Numbered(Arc<NumberingUpdate>),
    /// A fork of this session was written, or what we know of it has changed.
    ForkWritten(Arc<WrittenForkRecord>),
    ForkRemoved(String),
    /// The pending fork was resumed or given up. The rewrites before this entry are void.
    ForkDiscarded,
    /// Stands for a void entry, so that its id is not used again.
    IdsUsed {
        compaction: CompactionId,
        preview: PreviewId,
    },
}

impl LogEntry {
    /// The first position whose message the entry may bring back into the context.
    pub fn reopens(&self) -> Option<usize> {
        match self {
            Self::Undone { cut, .. } | Self::WentBack { cut, .. } | Self::Rewound { cut, .. } => Some(*cut),
            _ => None,
        }
    }

    /// True for a rewrite of ours, an undo and a rewind.
    pub fn changes_context(&self) -> bool {
        self.is_rewrite() || self.reopens().is_some()
    }

    pub fn summary_with_id(&self, id: CompactionId) -> Option<&str> {
        match self {
            Self::Compacted(compaction) if compaction.meta.id == id => Some(&compaction.summary),
            Self::HandedToAgent(rewrite) => match &**rewrite {
                RewriteInAgent::Full { meta, summary, .. } if meta.id == id => Some(summary),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn is_rewrite(&self) -> bool {
        matches!(self, Self::Compacted(_) | Self::Cleared(_))
    }
}

/// Entries that are stored together or not at all, and the messages that they name.
#[derive(Debug, Default)]
pub struct EntryBatch {
    pub entries: Vec<LogEntry>,
    pub originals: Vec<OriginalMessage>,
}

impl From<LogEntry> for EntryBatch {
    fn from(entry: LogEntry) -> Self {
        Self { entries: vec![entry], originals: Vec::new() }
    }
}

/// What the host set for this conversation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ConversationOptions {
    pub model: Option<String>,
    pub context_window: Option<u64>,
    pub max_output_tokens: Option<u64>,
    pub auto_compact: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    Auto,
    Manual,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum SummariserKind {
    Builtin,
    Model,
}

/// What both a full compaction and a microcompaction record.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompactionMeta {
    pub id: CompactionId,
    pub trigger: Trigger,
    pub time: i64,
    pub tokens_before: u64,
    pub tokens_after: u64,
    pub keep_thinking: bool,
    /// The position of the reply whose tool round was under way, if it kept its thinking.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thinking_kept_from: Option<usize>,
    /// The history's last message at the time. If a followed agent leaves it behind, the rewrite is void.
    pub last_message: MessageId,
    /// How often the agent had compacted by itself. Its next compaction voids the rewrite too.
    #[serde(rename = "replacements")]
    pub agent_compactions: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compaction {
    #[serde(rename = "act")]
    pub meta: CompactionMeta,
    pub span: SummarisedSpan,
    /// The whole text that enters the context.
    pub summary: String,
    pub summary_tokens: u64,
    pub summary_fingerprint: Fingerprint,
    /// What the user changed in this summary or in an earlier one.
    #[serde(flatten)]
    pub edits: UserEdits,
    /// System messages from within the span that stay in the context.
    pub kept_system: Vec<MessageHeader>,
    /// Whether those stand before the tail's first reply, and not before the summary.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub kept_system_in_tail: bool,
    /// The results in the tail that this compaction or an earlier one has shortened.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shortened: Vec<ShortenedResult>,
    pub summariser: SummariserKind,
    pub passes: u8,
    pub workflow: Workflow,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ShortenedResult {
    pub message: MessageId,
    /// Which of the message's results it is.
    pub index: usize,
    /// The most that it may take, its note included.
    pub tokens: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Microcompaction {
    #[serde(rename = "act")]
    pub meta: CompactionMeta,
    /// Each cleared result, as its message and its index there.
    pub results: Vec<(MessageId, usize)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub id: PreviewId,
    pub span: SummarisedSpan,
    /// Format version 1 recorded the cut and the summary in force here, which the span's revision now covers.
    #[serde(rename = "base", skip_serializing_if = "Option::is_none")]
    pub version_1_base: Option<(usize, Option<CompactionId>)>,
    /// The size to which unread results are shortened, where nothing else can be freed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unread_limit: Option<u64>,
    pub body: String,
    pub summariser: SummariserKind,
    pub passes: u8,
}

/// A rewrite that we worked out for a running agent.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RewriteInAgent {
    Full { meta: CompactionMeta, summary: String, edits: UserEdits, summariser: SummariserKind, phase: Phase },
    Micro { meta: CompactionMeta, cleared: Vec<MessageId> },
}

impl RewriteInAgent {
    pub fn meta(&self) -> &CompactionMeta {
        match self {
            Self::Full { meta, .. } | Self::Micro { meta, .. } => meta,
        }
    }
}
