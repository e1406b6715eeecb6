//! A rewrite that a client has asked of a running agent, and how far it has come.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{CompactionId, MessageId};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentRequest {
    pub id: String,
    /// The adapters that were running when it was made. It expires with the last of them, so that it cannot surprise
    /// a user who resumes the session later.
    pub adapters: Vec<String>,
    pub rewrite: RequestedRewrite,
    pub tokens_before: u64,
    pub tokens_after: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum RequestedRewrite {
    /// The summary is written when the request is made, so that no agent waits for a model of ours.
    Full { preview_id: String, body: Option<String> },
    /// Each result, as its message and its index there.
    Micro { results: Vec<(MessageId, usize)> },
    /// The ids of the compactions, newest first. With `force` the earlier context need not fit the window.
    Undo { undone: Vec<String>, force: bool },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RequestState {
    Waiting,
    /// An adapter is carrying it out, so it can be neither taken again nor cancelled.
    Taken {
        time: i64,
    },
    Finished,
    Failed {
        cause: String,
    },
    Cancelled,
    Expired,
}

impl RequestState {
    pub fn has_ended(&self) -> bool {
        !matches!(self, Self::Waiting | Self::Taken { .. })
    }
}

#[derive(Debug, Clone)]
pub struct TrackedRequest {
    pub request: Arc<AgentRequest>,
    pub state: RequestState,
    /// The rewrite that was handed to the agent for it.
    pub compaction_id: Option<CompactionId>,
}

/// Oldest first. Only the last one can be open.
#[derive(Debug, Clone, Default)]
pub struct AgentRequests(Vec<TrackedRequest>);

impl AgentRequests {
    pub fn find(&self, id: &str) -> Option<&TrackedRequest> {
        self.0.iter().rfind(|tracked| tracked.request.id == id)
    }

    /// The request that has not ended yet.
    pub fn open(&self) -> Option<&TrackedRequest> {
        self.0.last().filter(|tracked| !tracked.state.has_ended())
    }

    pub(super) fn push(&mut self, request: Arc<AgentRequest>) {
        self.0.push(TrackedRequest { request, state: RequestState::Waiting, compaction_id: None });
    }

    pub(super) fn set_state(&mut self, id: &str, state: RequestState) {
        if let Some(tracked) = self.0.iter_mut().rfind(|tracked| tracked.request.id == id) {
            tracked.state = state;
        }
    }

    pub(super) fn note_handed_to_agent(&mut self, id: CompactionId) {
        if let Some(tracked @ TrackedRequest { state: RequestState::Taken { .. }, .. }) = self.0.last_mut() {
            tracked.compaction_id.get_or_insert(id);
        }
    }
}
