//! The entries of the log. Their JSON is the stored format: add to it, and change nothing
//! without a migration.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{CompactionId, Header, MessageId, Original, Pin, PinId, PreviewId, Source, Workflow};
use crate::format::{Fingerprint, Format, Report};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Entry {
    Opened {
        format: Format,
        source: Source,
    },
    Title(String),
    /// What the messages or their file say of the model.
    Observed {
        model: Option<String>,
        window: Option<u64>,
    },
    /// The leading system messages, in place of the earlier ones.
    System(Vec<Header>),
    Message(Header),
    /// Covers the first `through` messages. `current`: known to be made for this generation.
    Report {
        report: Report,
        through: usize,
        current: bool,
    },
    /// The host has moved its cache hints away from these messages.
    HintsMoved(Vec<MessageId>),
    Updated {
        options: Options,
        workflow: Workflow,
    },
    Pinned(Pin),
    Unpinned(PinId),
    Previewed(Arc<Preview>),
    Compacted(Arc<Compaction>),
    Cleared(Arc<Clearing>),
    /// An agent's own compaction.
    Replaced {
        opening: Vec<Header>,
        kept: Vec<MessageId>,
    },
    /// `cut` is the one in force afterwards.
    Undone {
        ids: Vec<CompactionId>,
        cut: usize,
    },
    Rewound {
        length: usize,
        cut: usize,
    },
    /// The messages are in this file, and the entries from here on lie over it.
    Followed {
        path: PathBuf,
    },
    /// The entries so far are the past of a fork, whose file begins with these messages.
    /// `None` stands for one that exists only there, such as the summary.
    Forked {
        written: Vec<Option<MessageId>>,
    },
}

impl Entry {
    /// The first position whose message the entry may bring back into the context.
    pub fn reopens(&self) -> Option<usize> {
        match self {
            Self::Undone { cut, .. } | Self::Rewound { cut, .. } => Some(*cut),
            _ => None,
        }
    }

    /// A rewrite, or what takes one back.
    pub fn changes_context(&self) -> bool {
        self.is_rewrite() || self.reopens().is_some()
    }

    pub fn is_rewrite(&self) -> bool {
        matches!(self, Self::Compacted(_) | Self::Cleared(_))
    }
}

/// Entries that are stored together or not at all, and the messages that they name.
#[derive(Debug, Default)]
pub struct Batch {
    pub entries: Vec<Entry>,
    pub originals: Vec<Original>,
}

impl From<Entry> for Batch {
    fn from(entry: Entry) -> Self {
        Self { entries: vec![entry], originals: Vec::new() }
    }
}

/// What the host set for this conversation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    pub model: Option<String>,
    pub context_window: Option<u64>,
    pub max_output_tokens: Option<u64>,
    pub auto_compact: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    Auto,
    Manual,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Summariser {
    Builtin,
    Model,
}

/// What both kinds of compaction record.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Act {
    pub id: CompactionId,
    pub trigger: Trigger,
    pub time: i64,
    pub tokens_before: u64,
    pub tokens_after: u64,
    pub keep_thinking: bool,
    /// The last message and the number of the agent's own compactions, to see whether a
    /// followed file has since gone another way.
    pub last_message: MessageId,
    pub replacements: usize,
}

/// The history that a summary stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Span {
    /// The number of messages covered, which is the position of the first one kept.
    pub cut: usize,
    pub through: MessageId,
    pub fingerprint: Fingerprint,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compaction {
    pub act: Act,
    pub span: Span,
    /// The whole text that enters the context.
    pub summary: String,
    pub summary_tokens: u64,
    pub summary_fingerprint: Fingerprint,
    /// Lines that the user added, here or earlier.
    pub carried: Vec<String>,
    /// System messages from within the span that stay in the context.
    pub kept_system: Vec<Header>,
    pub summariser: Summariser,
    pub passes: u8,
    pub workflow: Workflow,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Clearing {
    pub act: Act,
    /// A message, and which of its results.
    pub results: Vec<(MessageId, usize)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub id: PreviewId,
    pub span: Span,
    /// The cut and the compaction in force when it was made.
    pub base: (usize, Option<CompactionId>),
    pub body: String,
    pub summariser: Summariser,
    pub passes: u8,
}
