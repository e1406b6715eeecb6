//! What clients ask about the agents and their adapters, and what they are told.

use serde::{Deserialize, Serialize};

use crate::conversation::RequestedRewrite;
use crate::store::ConversationKey;

/// Whether we are inside the agent of a followed session.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct AdapterStatus {
    pub display_name: &'static str,
    pub adapter: AdapterPresence,
    /// A sentence for the user.
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub offer_install: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub install_declined: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<WaitingRequest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum AdapterPresence {
    /// This very session takes requests now.
    Running,
    Installed,
    Missing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct WaitingRequest {
    pub kind: RewriteKind,
    pub tokens_after: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RewriteKind {
    Full,
    Micro,
    Undo,
}

impl RewriteKind {
    pub fn of(rewrite: &RequestedRewrite) -> Self {
        match rewrite {
            RequestedRewrite::Full { .. } => Self::Full,
            RequestedRewrite::Micro { .. } => Self::Micro,
            RequestedRewrite::Undo { .. } => Self::Undo,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Full => "compaction",
            Self::Micro => "microcompaction",
            Self::Undo => "undo",
        }
    }
}

/// What a rewrite acted on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RewriteTarget {
    Agent,
    Fork,
    Conversation,
}

/// A result, with two more fields if the request had `inAgent`.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Routed{R}"))]
pub struct ResultWithTarget<R> {
    #[serde(flatten)]
    pub result: R,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<RewriteTarget>,
    /// Whole sentences for the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// How a request ended that was answered with `queued`.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RequestEnded {
    #[serde(flatten)]
    pub key: ConversationKey,
    pub kind: RewriteKind,
    pub state: RequestEnd,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RequestEnd {
    Finished,
    Failed,
    Cancelled,
    Expired,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CancelRequestResult {
    pub cancelled: bool,
    pub message: String,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CancelRequestParams {}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SetupParams {
    pub agent: Option<String>,
}

/// A report of install, uninstall or doctor, and the same as text.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "{R}WithText"))]
pub struct SetupResult<R> {
    #[serde(flatten)]
    pub report: R,
    pub text: String,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RecordOfferParams {
    pub agent: String,
    pub declined: Option<bool>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RecordOfferResult {
    pub is_first: bool,
}
