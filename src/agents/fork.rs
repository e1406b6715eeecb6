//! The content of a fork: a compacted conversation that its agent can resume as a new session.

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::conversation::{ConversationSource, MessageId, OriginalMessage};
use crate::format::{Format, Role};

pub struct ForkMessage {
    pub original: OriginalMessage,
    /// Its id in the parent transcript, if it is there.
    pub file_id: Option<MessageId>,
    /// The message after clearing results or dropping thinking.
    pub edited: Option<Value>,
}

#[derive(Default)]
pub struct UnwrittenFork {
    pub source: ConversationSource,
    pub format: Format,
    pub session_id: String,
    pub cwd: Option<PathBuf>,
    pub model: Option<String>,
    pub window: Option<u64>,
    pub system: Vec<ForkMessage>,
    pub summary: Option<String>,
    /// What follows. Without a summary of ours it may begin with the agent's own.
    pub messages: Vec<ForkMessage>,
    /// Text for the model that is not the user's.
    pub note: Option<String>,
    pub tokens_before: u64,
}

pub enum ForkPart<'a> {
    Message(&'a ForkMessage),
    Note(String),
}

impl ForkMessage {
    pub fn value(&self) -> Value {
        self.edited.clone().unwrap_or_else(|| self.original.message.value())
    }
}

impl UnwrittenFork {
    /// The messages, with the note in its place.
    pub fn parts(&self) -> Vec<ForkPart<'_>> {
        let mut parts: Vec<ForkPart> = self.messages.iter().map(ForkPart::Message).collect();
        if let Some(note) = &self.note {
            parts
                .insert(self.note_position(), ForkPart::Note(format!("<system-reminder>\n{note}\n</system-reminder>")));
        }
        parts
    }

    /// As late as can be, since signed thinking must not gain anything before it. But a note after a
    /// finished reply would look like an unanswered request, and one after an open call would break it.
    fn note_position(&self) -> usize {
        let views = || self.messages.iter().map(|message| &message.original.message.view);
        let Some(last) = views().rposition(|view| view.role == Role::Assistant) else {
            return self.messages.len();
        };
        let start = views().take(last).rposition(|view| view.role != Role::Assistant).map_or(0, |before| before + 1);
        let answered: FxHashSet<&str> =
            views().skip(last).flat_map(|view| &view.results).map(|result| result.call_id.as_str()).collect();
        let open = views().skip(start).flat_map(|view| &view.calls).any(|call| !answered.contains(call.id.as_str()));
        if open || last + 1 == self.messages.len() { start } else { self.messages.len() }
    }
}
