//! A conversation as a file holds it.

use serde::{Deserialize, Serialize};

use super::{MessageId, Original};
use crate::format::{Format, Report};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    #[default]
    Client,
    Pi,
    ClaudeCode,
    Codex,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Client => "client",
            Self::Pi => "pi",
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }
}

/// The branch that the agent is on, from its first message.
#[derive(Debug, Clone, Default)]
pub struct Thread {
    pub source: Source,
    pub format: Format,
    pub model: Option<String>,
    /// The window, where the file states it.
    pub window: Option<u64>,
    pub steps: Vec<Step>,
    /// The highest id in the file, on whichever branch.
    pub last_id: MessageId,
}

impl Thread {
    pub fn originals(&self) -> impl Iterator<Item = &Original> {
        self.steps.iter().flat_map(|step| match step {
            Step::Message(original) => std::slice::from_ref(original),
            Step::Compacted { opening, .. } => opening,
            Step::Report(_) => &[],
        })
    }
}

/// Ids number the messages from `m1` in the order in which the file first shows them, on all
/// branches, so they stay the same while the file grows.
#[derive(Debug, Clone)]
pub enum Step {
    Message(Original),
    /// Covers the context up to and including the last assistant message.
    Report(Report),
    /// The agent compacted. Its context is now the system messages, then `opening` (its summary,
    /// or its replacement history), then the `kept` earlier messages.
    Compacted {
        opening: Vec<Original>,
        kept: Vec<MessageId>,
    },
}
