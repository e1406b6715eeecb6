//! A conversation as a file holds it.

use super::{AgentWindow, ConversationSource, MessageId, OriginalMessage, ResultClearedByAgent};
use crate::format::{Format, UsageReport};

/// The branch that the agent is on, from its first message.
#[derive(Debug, Clone, Default)]
pub struct ActiveBranch {
    pub source: ConversationSource,
    pub format: Format,
    pub model: Option<String>,
    /// Who serves the model, where the file says so.
    pub provider: Option<String>,
    /// The index of the step from which on the session has used `model`.
    pub model_since: usize,
    /// The window, where the file states it.
    pub window: Option<u64>,
    /// The windows with which the agent may be running the model, smallest first.
    pub agent_windows: Vec<AgentWindow>,
    pub steps: Vec<BranchStep>,
    /// The highest id in the file, on whichever branch.
    pub last_id: MessageId,
}

impl ActiveBranch {
    pub fn originals(&self) -> impl Iterator<Item = &OriginalMessage> {
        self.steps.iter().flat_map(|step| match step {
            BranchStep::Message(original) | BranchStep::OutOfContext(original) => std::slice::from_ref(original),
            BranchStep::Compacted { opening, .. } => opening,
            BranchStep::Report(_) | BranchStep::ResultsCleared(_) => &[],
        })
    }
}

/// Ids number the messages from `m1` in the order in which the file first shows them, on all
/// branches, so they stay the same while the file grows.
#[derive(Debug, Clone)]
pub enum BranchStep {
    Message(OriginalMessage),
    /// A message that the agent lost from its context, though the user never went back. Summaries and recall see it.
    OutOfContext(OriginalMessage),
    /// Covers the context up to and including the last assistant message.
    Report(UsageReport),
    /// The agent compacted. Its context is now the system messages, then `opening` (its summary,
    /// or its replacement history), then the `kept` earlier messages.
    Compacted {
        opening: Vec<OriginalMessage>,
        kept: Vec<MessageId>,
    },
    /// The agent replaced these results by placeholders of ours. Their messages are given whole all the same.
    ResultsCleared(Vec<ResultClearedByAgent>),
}

impl BranchStep {
    /// Results that were cleared together become one step, since each step makes us count the context anew.
    pub fn push_cleared(steps: &mut Vec<Self>, result: ResultClearedByAgent) {
        match steps.last_mut() {
            Some(Self::ResultsCleared(results)) => results.push(result),
            _ => steps.push(Self::ResultsCleared(vec![result])),
        }
    }
}
