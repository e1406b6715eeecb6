//! A message as it arrived, before any compaction touched it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::id::MessageId;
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
        let (view, time) = (&message.view, message.view.time);
        let corrected_words = match view.role {
            Role::User => differing(wrappers::without_wrappers(&view.text, Provenance::UnknownHost), &view.text),
            _ => None,
        };
        Self { id, origin, time, failed_calls: Vec::new(), tool_events: Arc::default(), corrected_words, message }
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
        self.corrected_words = differing(words, &self.message.view.text);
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

    /// The text, if this is a summary that we wrote and that came back in a file.
    pub fn our_summary(&self) -> Option<&str> {
        let texts = [&self.message.view.text, &self.message.view.aside];
        let ours = texts.into_iter().find(|text| text.starts_with(SUMMARY_TITLE))?;
        (self.origin == MessageOrigin::Summary).then_some(ours)
    }

    pub fn failed(&self, result: &ToolResult) -> bool {
        result.failed || self.failed_calls.contains(&result.call_id)
    }
}

fn differing(words: &str, text: &str) -> Option<Arc<str>> {
    if words == text { None } else { Some(words.into()) }
}
