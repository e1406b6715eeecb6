//! A message as it arrived, before any compaction touched it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::id::MessageId;
use super::tool_event::ToolEvent;
use crate::format::{Message, Role, ToolResult};

/// Who wrote a message, where its role does not tell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MessageOrigin {
    #[default]
    Author,
    /// The host, in the user's name.
    Host,
    /// An earlier compaction that we have no entry for.
    Summary,
}

#[derive(Debug, Clone)]
pub struct OriginalMessage {
    pub id: MessageId,
    pub message: Arc<Message>,
    pub origin: MessageOrigin,
    /// Milliseconds since 1970.
    pub time: Option<i64>,
    /// Calls that failed, for the formats whose results have no flag for it.
    pub failed_calls: Vec<String>,
    pub tool_events: Arc<[ToolEvent]>,
}

impl OriginalMessage {
    pub fn new(id: MessageId, message: Arc<Message>) -> Self {
        let origin = if message.view.summary { MessageOrigin::Summary } else { MessageOrigin::Author };
        Self { id, origin, time: message.view.time, failed_calls: Vec::new(), tool_events: Arc::default(), message }
    }

    /// What the user wrote here, if anything.
    pub fn user_words(&self) -> Option<&str> {
        let view = &self.message.view;
        let written = self.origin == MessageOrigin::Author && view.role == Role::User;
        Some(view.text.as_str()).filter(|text| written && !text.trim().is_empty())
    }

    /// The parts of the message that neither the user, the model nor a tool wrote.
    pub fn host_texts(&self) -> impl Iterator<Item = &str> {
        let view = &self.message.view;
        let whole_text = if self.origin == MessageOrigin::Host { view.text.as_str() } else { "" };
        [view.aside.as_str(), whole_text].into_iter().filter(|text| !text.is_empty())
    }

    pub fn failed(&self, result: &ToolResult) -> bool {
        result.failed || self.failed_calls.contains(&result.call_id)
    }
}
