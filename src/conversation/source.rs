//! Where a conversation's messages come from.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// The name of an agent, or `client` for messages that a host appended.
///
/// It is a string because releases share a store, and a newer one may know more agents.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ConversationSource(Cow<'static, str>);

impl ConversationSource {
    pub const CLIENT: Self = Self::named("client");

    pub const fn named(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn from_name(name: &str) -> Self {
        Self(Cow::Owned(name.to_owned()))
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    /// The name under which every process knows a session of this agent.
    pub fn conversation_name(&self, session_id: &str) -> String {
        format!("{}:{session_id}", self.name())
    }

    pub fn is_agent(&self) -> bool {
        *self != Self::CLIENT
    }
}

impl Default for ConversationSource {
    fn default() -> Self {
        Self::CLIENT
    }
}
