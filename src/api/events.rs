//! What the server announces without being asked.

use serde::Serialize;

use super::agents::RequestEnded;
use super::usage::Usage;
use crate::conversation::Trigger;
use crate::store::ConversationKey;

#[derive(Debug, Clone)]
pub enum Event {
    Usage(Box<Usage>),
    Status(JobStatus),
    Removed(ConversationKey),
    RequestEnded(RequestEnded),
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct JobStatus {
    #[serde(flatten)]
    pub key: ConversationKey,
    pub kind: JobKind,
    pub trigger: Trigger,
    pub state: JobState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum JobKind {
    #[default]
    Full,
    Micro,
    #[serde(rename = "prefire")]
    FirstPass,
    Memory,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum JobState {
    Started,
    Finished,
    Failed,
    Cancelled,
}
