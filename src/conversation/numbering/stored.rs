//! What the log says of the ids in a file.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::id_map::FileIdMap;
use super::key::{FileMessages, MessageKey, NumberedMessage};
use super::{lost_past, pairing, version_1};
use crate::conversation::{ActiveBranch, MessageHeader, MessageId, placeholder};

/// The file's messages from position `from` on, where the first position is 0.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NumberingUpdate {
    from: usize,
    messages: Vec<NumberedMessage>,
    last_id: MessageId,
    /// A message was removed or rewritten. That makes the previews and the pending fork before this entry stale.
    pub follows_edit: bool,
}

#[derive(Debug, Clone, Default)]
pub struct StoredNumbering {
    /// The file as it was at the last update.
    in_file: Vec<NumberedMessage>,
    /// What had gone from the file by then. A file that is restored gets its ids back.
    removed: Vec<NumberedMessage>,
    last_id: MessageId,
    /// The last id of a fork's past.
    last_inherited: MessageId,
    written: Vec<NumberedMessage>,
    /// Format version 1 stored no keys for a fork, so its messages are known by their headers in the past.
    written_by_version_1: Vec<Option<MessageHeader>>,
    /// Format version 1 stored a summary or a preview that names ids.
    has_version_1_ids: bool,
}

impl StoredNumbering {
    pub fn of_fork(ids: &[Option<MessageId>], keys: &[Option<MessageKey>], last_inherited: MessageId) -> Self {
        let written: Vec<_> = ids.iter().zip(keys).map(|(&id, &key)| NumberedMessage { id, key }).collect();
        Self { in_file: written.clone(), written, last_id: last_inherited, last_inherited, ..Self::default() }
    }

    pub fn of_version_1_fork(written: Vec<Option<MessageHeader>>, last_inherited: MessageId) -> Self {
        Self { written_by_version_1: written, last_id: last_inherited, last_inherited, ..Self::default() }
    }

    pub fn apply(&mut self, update: &NumberingUpdate) {
        let replaced = self.in_file.split_off(update.from.min(self.in_file.len()));
        let can_be_found = |message: &NumberedMessage| message.key.is_some_and(|key| key.identity != 0);
        self.removed.extend(replaced.into_iter().filter(can_be_found));
        if !self.removed.is_empty() {
            let present: FxHashSet<_> = update.messages.iter().map(|message| message.id).collect();
            self.removed.retain(|message| message.id.is_some() && !present.contains(&message.id));
        }
        self.in_file.extend_from_slice(&update.messages);
        self.last_id = update.last_id;
    }

    /// Notes an entry that names ids. This release stores an update before any such entry, and version 1 did not.
    pub fn note_use_of_ids(&mut self) {
        self.has_version_1_ids |= self.in_file.is_empty();
    }

    /// The ids of a file about which the log says nothing. They need no keys, which most files thus never get.
    pub fn ids_by_position(&self, branch: &ActiveBranch) -> Option<FileIdMap> {
        self.is_empty().then(|| FileIdMap { last_id: lost_past::last_id(branch), ..FileIdMap::default() })
    }

    pub fn ids_of(&self, file: &FileMessages) -> FileIdMap {
        let mut written = self.written.clone();
        if !self.written_by_version_1.is_empty() {
            written = version_1::written_messages(&self.written_by_version_1, file);
        }
        let mut known = if self.in_file.is_empty() { written.clone() } else { self.in_file.clone() };
        let mut last_id = if self.is_empty() { lost_past::last_id(file.branch) } else { self.last_id };
        if self.in_file.is_empty() && self.has_version_1_ids {
            version_1::number_later_messages(&mut known, &mut last_id, file);
        }
        let in_order = known.len();
        known.extend_from_slice(&self.removed);

        let (keys, originals) = (file.keys(), file.by_position());
        let paired = pairing::pair(&known, in_order, &keys);
        let found: FxHashSet<usize> = paired.iter().flatten().copied().collect();
        let mut is_edited = (0..in_order).any(|index| known[index].key.is_some() && !found.contains(&index));
        let mut messages = Vec::with_capacity(keys.len());
        for ((key, original), index) in keys.into_iter().zip(originals).zip(paired) {
            let mut before = index.map(|index| known[index]);
            if let (Some(NumberedMessage { id, key: Some(old) }), Some(new), Some(original)) = (before, key, original)
                && old.content != new.content
            {
                is_edited |= new.parts <= old.parts;
                // The id of a fork's cleared result must go on giving the whole result, which only the past has.
                let is_cleared = |id| id <= self.last_inherited && placeholder::any_in(&original.message.view);
                before.take_if(|_| id.is_none_or(is_cleared));
            }
            messages.push(match before {
                Some(before) => NumberedMessage { id: before.id, key: key.or(before.key) },
                None => {
                    last_id = last_id.next();
                    NumberedMessage { id: Some(last_id), key }
                }
            });
        }
        FileIdMap { messages, last_id, written, is_edited }
    }

    /// What the log lacks of the file, if anything.
    pub fn update_for(&self, file: &FileMessages) -> Option<NumberingUpdate> {
        let FileIdMap { mut messages, last_id, is_edited, .. } = self.ids_of(file);
        let from = self.in_file.iter().zip(&messages).take_while(|(stored, present)| stored == present).count();
        (messages != self.in_file).then(|| NumberingUpdate {
            from,
            messages: messages.split_off(from),
            last_id,
            follows_edit: is_edited,
        })
    }

    fn is_empty(&self) -> bool {
        self.last_id.0 == 0 && !self.has_version_1_ids
    }
}
