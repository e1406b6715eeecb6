//! A message as it arrived, before any compaction touched it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::id::MessageId;
use super::pasted_summary;
use super::tool_event::ToolEvent;
use crate::format::wrappers::{self, Provenance};
use crate::format::{Message, Role, SUMMARY_TITLE, ToolResult};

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
    /// What the user wrote, where that is not the view's text. Read it through [`Self::user_words`].
    pub corrected_words: Option<Arc<str>>,
}

impl OriginalMessage {
    pub fn new(id: MessageId, message: Arc<Message>) -> Self {
        let origin = if message.view.summary { MessageOrigin::Summary } else { MessageOrigin::Author };
        let mut original = Self {
            id,
            origin,
            time: message.view.time,
            failed_calls: Vec::new(),
            tool_events: Arc::default(),
            corrected_words: None,
            message: Arc::clone(&message),
        };
        if message.view.role == Role::User {
            original.set_user_words(wrappers::without_wrappers(&message.view.text, Provenance::UnknownHost));
        }
        original
    }

    /// What the user wrote here, if anything. Nothing else may decide that.
    pub fn user_words(&self) -> Option<&str> {
        let view = &self.message.view;
        let words = self.corrected_words.as_deref().unwrap_or(&view.text);
        if self.origin == MessageOrigin::Author && view.role == Role::User && !words.trim().is_empty() {
            Some(words)
        } else {
            None
        }
    }

    /// For a reader that knows better than the message's text can tell.
    pub fn set_user_words(&mut self, words: &str) {
        if let Some(own_words) = pasted_summary::words_around(words) {
            (self.origin, self.corrected_words) = (MessageOrigin::Author, Some(own_words.into()));
        } else {
            self.corrected_words = if words == self.message.view.text { None } else { Some(words.into()) };
        }
    }

    /// The parts of the message that neither the user, the model nor a tool wrote.
    pub fn host_texts(&self) -> impl Iterator<Item = &str> {
        let view = &self.message.view;
        let (before, after) = match (self.origin, &self.corrected_words) {
            (MessageOrigin::Host, _) => (view.text.as_str(), ""),
            (MessageOrigin::Author, Some(words)) => view.text.rsplit_once(&**words).unwrap_or_default(),
            _ => ("", ""),
        };
        [view.aside.as_str(), before, after].into_iter().filter(|text| !text.trim().is_empty())
    }

    /// A summary that we wrote, and that came back in a file or was pasted into this message.
    pub fn our_summary(&self) -> Option<&str> {
        let view = &self.message.view;
        match self.origin {
            MessageOrigin::Summary => {
                [&view.text, &view.aside].into_iter().map(String::as_str).find(|text| text.starts_with(SUMMARY_TITLE))
            }
            MessageOrigin::Author if self.corrected_words.is_some() => {
                Some(view.text[pasted_summary::find(&view.text)?].trim_end())
            }
            _ => None,
        }
    }

    pub fn failed(&self, result: &ToolResult) -> bool {
        result.failed || self.failed_calls.contains(&result.call_id)
    }
}
