//! What arrives while the agent works waits in a queue: the user's messages, and notices of background tasks.
//!
//! `queue-operation` records tell what joins and leaves it. `dequeue` starts the next turn with an entry, `remove`
//! hands one to the model within the running turn, and `popAll` gives it back to the user for editing. Some versions
//! write no other record of what `remove` handed over. Others write an attachment too, a little earlier or later.

use std::collections::VecDeque;

use serde_json::Value;

use crate::agents::files::record::{self, take};
use crate::format::wrappers::text_blocks;

#[derive(Default)]
pub struct InputQueue {
    waiting: VecDeque<QueuedInput>,
    /// The next prompt comes from the queue.
    dequeued: bool,
    /// The messages that were made from removed entries, and have no record of their own so far.
    unrecorded: Vec<UnrecordedMessage>,
}

pub struct QueuedInput {
    pub content: Value,
    pub text: String,
    pub time: Option<i64>,
    /// Its own record came before it left the queue.
    recorded: bool,
}

pub struct UnrecordedMessage {
    pub index: usize,
    pub text: String,
    pub by_user: bool,
    pub answered: bool,
}

impl InputQueue {
    /// Returns the entry that the model got, if no record stands for it yet.
    pub fn apply(&mut self, operation: &mut Value) -> Option<QueuedInput> {
        let content = take(operation, "content");
        let named = QueuedInput { text: text_of(&content), content, time: record::time(operation), recorded: false };
        let position = self.waiting.iter().position(|entry| named.text.is_empty() || entry.text == named.text);
        match operation["operation"].as_str()? {
            "enqueue" => {
                self.waiting.retain(|entry| !entry.recorded);
                self.waiting.push_back(named);
            }
            "popAll" if named.text.is_empty() => self.waiting.clear(),
            "remove" => {
                let entry = self.waiting.remove(position?)?;
                let delivered = operation["reason"].as_str().is_none_or(|reason| reason == "absorbed_mid_turn");
                if delivered && !entry.recorded && !entry.text.is_empty() {
                    return Some(entry);
                }
            }
            other => {
                self.dequeued |= other == "dequeue";
                self.waiting.remove(position?);
            }
        }
        None
    }

    pub fn note_unrecorded(&mut self, message: UnrecordedMessage) {
        self.unrecorded.push(message);
    }

    pub fn note_reply(&mut self) {
        for message in self.unrecorded.iter_mut().rev().take_while(|message| !message.answered) {
            message.answered = true;
        }
    }

    /// Returns the message that was already made of this attachment's entry.
    pub fn note_attachment(&mut self, text: &str, by_user: bool) -> Option<usize> {
        let same_text = self.unrecorded.iter().position(|message| message.text == text);
        if same_text.is_none() && self.mark_recorded(text) {
            return None;
        }
        // The queue holds a placeholder where the user pasted something, so the texts may differ.
        let position = same_text.or_else(|| self.unrecorded.iter().rposition(|message| by_user && message.by_user))?;
        Some(self.unrecorded.remove(position).index)
    }

    /// The same for the prompt that starts a turn.
    pub fn note_prompt(&mut self, text: &str, time: Option<i64>) -> Option<usize> {
        let same = self.unrecorded.iter().position(|message| !message.answered && message.text == text);
        let made = same.map(|position| self.unrecorded.remove(position).index);
        self.unrecorded.retain(|message| !message.answered);
        let from_queue = std::mem::take(&mut self.dequeued) || made.is_some() || self.mark_recorded(text);
        if !from_queue {
            // The queue was empty. What seems to wait in it was lost when the agent last quit.
            self.waiting.retain(|entry| entry.time >= time);
        }
        made
    }

    fn mark_recorded(&mut self, text: &str) -> bool {
        let Some(entry) = self.waiting.iter_mut().find(|entry| !entry.recorded && entry.text == text) else {
            return false;
        };
        entry.recorded = true;
        true
    }
}

pub fn text_of(content: &Value) -> String {
    text_blocks(content).map(str::trim).collect()
}
