//! Translates between an agent's own record ids and the ids of the messages in its session.

use rustc_hash::FxHashMap;

use crate::conversation::MessageId;

/// Each record's id, and the message that it is part of, if any. `FileIdMap` translates the messages further.
pub struct RecordIds<'a>(Vec<(&'a str, Option<MessageId>)>);

impl<'a> RecordIds<'a> {
    /// `records` gives each one's position in the file, its id and its message.
    pub fn new(records: impl IntoIterator<Item = (usize, &'a str, Option<MessageId>)>) -> Self {
        let mut records = Vec::from_iter(records);
        records.sort_unstable_by_key(|(position, ..)| *position);
        Self(records.into_iter().map(|(_, id, message)| (id, message)).collect())
    }

    /// An agent may name a record to a hook shortly before it writes it.
    pub fn has_arrived(&self, record_id: &str) -> bool {
        self.0.iter().any(|(id, _)| *id == record_id)
    }

    #[cfg(test)]
    pub fn message_of(&self, record_id: &str) -> Option<MessageId> {
        self.0.iter().find(|(id, _)| *id == record_id)?.1
    }

    /// For each message, its first record's id and the number of its records.
    pub fn by_message(&self) -> FxHashMap<MessageId, (&'a str, usize)> {
        let mut messages = FxHashMap::default();
        for (id, message) in &self.0 {
            if let Some(message) = message {
                messages.entry(*message).or_insert((*id, 0)).1 += 1;
            }
        }
        messages
    }

    /// Oldest first. If the agent wrote the message again after a compaction, the ids of that copy come last.
    pub fn of_message(&self, message: MessageId) -> Vec<&'a str> {
        self.0.iter().filter(|(_, owner)| *owner == Some(message)).map(|(id, _)| *id).collect()
    }
}
