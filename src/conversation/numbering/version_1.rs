//! Works out the ids that format version 1 gave. It stored no keys, and numbered messages only by their position.

use rustc_hash::FxHashMap;

use super::key::{FileMessages, MessageKey, NumberedMessage};
use crate::conversation::{MessageHeader, MessageId, MessageOrigin, OriginalMessage, placeholder};

/// What a fork's file began with. `written` has the header of each such message that the past holds.
pub fn written_messages(written: &[Option<MessageHeader>], file: &FileMessages) -> Vec<NumberedMessage> {
    let originals = file.by_position();
    let is_copy = |header: &MessageHeader, original: &OriginalMessage| {
        header.fingerprint.shape == original.message.fingerprint().shape
    };
    let mut next = 0;
    let mut messages = Vec::new();
    for (index, header) in written.iter().enumerate() {
        let id = header.as_ref().map(|header| header.id);
        let is_later_one = |original| written[index..].iter().flatten().any(|later| is_copy(later, original));
        let copy = header.as_ref().and_then(|header| {
            let candidates = originals.iter().enumerate().take(written.len() * 2).skip(next);
            let mut candidates = candidates.filter_map(|(position, original)| Some((position, (*original)?)));
            let (position, original) = candidates.find(|(_, original)| is_copy(header, original))?;
            let is_whole = header.fingerprint == original.message.fingerprint();
            Some((position, original, is_whole || placeholder::any_in(&original.message.view)))
        });
        let key = match (copy, originals.get(next)) {
            (Some((position, original, is_intact)), _) => {
                next = position + 1;
                let key = file.key(original);
                Some(if is_intact { key } else { MessageKey { content: 0, ..key } })
            }
            (None, Some(None)) => {
                next += 1;
                None
            }
            // The summary or a note.
            (None, Some(Some(original)))
                if id.is_none() && original.origin != MessageOrigin::Author && !is_later_one(original) =>
            {
                next += 1;
                Some(file.key(original))
            }
            // No message has this key, so it counts as removed.
            (None, _) => Some(MessageKey::default()),
        };
        messages.push(NumberedMessage { id, key });
    }
    messages
}

/// Adds the messages that follow the `known` ones, with the ids that version 1 gave them. Those that it missed are
/// left out, and so get new ids.
pub fn number_later_messages(known: &mut Vec<NumberedMessage>, last_id: &mut MessageId, file: &FileMessages) {
    let differences: FxHashMap<MessageId, Option<MessageId>> = file.version_1_differences.iter().copied().collect();
    let mut later = Vec::new();
    for (index, key) in file.keys().into_iter().enumerate().skip(known.len()) {
        let in_file = MessageId::new(index as u32 + 1);
        match differences.get(&in_file) {
            None => later.push(((in_file, false), key)),
            Some(Some(after)) => later.push(((*after, true), key)),
            Some(None) => {}
        }
    }
    later.sort_by_key(|(order, _)| *order);
    for (_, key) in later {
        *last_id = last_id.next();
        known.push(NumberedMessage { id: Some(*last_id), key });
    }
}
