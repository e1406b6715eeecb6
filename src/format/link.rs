//! Ties between messages other than that of a tool call and its result.

use serde::{Deserialize, Serialize};

/// A message's part in an exchange that the provider accepts only whole, such as a tool that runs
/// on its servers, a program that calls tools, or a request for approval.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub id: String,
    pub kind: LinkKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LinkKind {
    /// Begins an exchange that must end before the user writes again.
    Opens,
    /// Begins an exchange that goes on while the conversation does.
    OpensInBackground,
    Continues,
    /// Ends the exchange. A tool result with the same id does so too.
    Closes,
}

impl Link {
    pub fn opens(&self) -> bool {
        matches!(self.kind, LinkKind::Opens | LinkKind::OpensInBackground)
    }
}
