//! What the log holds about our work inside a running agent.

use serde::{Deserialize, Serialize};

use super::agent_request::AgentRequests;
use super::{MessageId, UserEdits};

/// The window as the running agent stated it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReportedWindow {
    /// If this is given, the window holds only while the conversation has that model.
    pub model: Option<String>,
    pub tokens: u64,
}

/// A result that the agent has replaced in its context by a text of ours. Its file still has the original.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResultClearedByAgent {
    pub message: MessageId,
    /// Which of the message's results it is.
    pub index: usize,
    /// The size of what is left, if the result was only shortened.
    pub shortened_to: Option<u64>,
}

/// What those entries add up to.
#[derive(Debug, Clone, Default)]
pub struct AdapterState {
    pub window: Option<ReportedWindow>,
    /// What the user changed in summaries, as of the last one that we handed to the agent.
    pub edits: UserEdits,
    pub requests: AgentRequests,
}
