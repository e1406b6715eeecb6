//! Translates between the positions in a file and the conversation's ids.

use super::key::NumberedMessage;
use crate::conversation::{MessageId, OriginalMessage};

/// The default gives each message its position as its id.
#[derive(Debug, Clone, Default)]
pub struct FileIdMap {
    /// The file when it was last paired with the log.
    pub(super) messages: Vec<NumberedMessage>,
    /// Messages that the file has gained since continue from this id.
    pub(super) last_id: MessageId,
    /// What a fork's file began with when we wrote it.
    pub(super) written: Vec<NumberedMessage>,
    pub(super) is_edited: bool,
}

impl FileIdMap {
    pub fn own_id(&self, in_file: MessageId) -> Option<MessageId> {
        let index = (in_file.0 as usize).checked_sub(1)?;
        match self.messages.get(index) {
            Some(message) => message.id,
            None => Some(MessageId::new(self.last_id.0.saturating_add((index - self.messages.len()) as u32 + 1))),
        }
    }

    pub fn file_id(&self, own: MessageId) -> Option<MessageId> {
        let index = match own.0.checked_sub(self.last_id.0.saturating_add(1)) {
            Some(later) => self.messages.len() + later as usize,
            None => self.messages.iter().rposition(|message| message.id == Some(own))?,
        };
        Some(MessageId::new(index as u32 + 1))
    }

    pub fn renumbered(&self, original: &OriginalMessage) -> Option<OriginalMessage> {
        Some(OriginalMessage { id: self.own_id(original.id)?, ..original.clone() })
    }

    /// As [`Self::renumbered`], but only for a message that pairing the file anew would give the same id. That is not
    /// certain while the file lacks the newest message that the log knows, since that one may be coming back.
    pub fn renumbered_if_new(&self, original: &OriginalMessage) -> Option<OriginalMessage> {
        let has_newest = self.messages.last().is_none_or(|last| last.id == Some(self.last_id));
        if has_newest && self.at(original.id).is_none() { self.renumbered(original) } else { None }
    }

    /// Whether a message was removed or rewritten since the log last noted the file's messages.
    pub fn is_edited(&self) -> bool {
        self.is_edited
    }

    /// Whether this id stood for a message at some time.
    pub fn has_issued(&self, id: MessageId) -> bool {
        (1..=self.last_id.0).contains(&id.0)
    }

    /// Empty unless the file is a fork.
    pub fn written(&self) -> &[NumberedMessage] {
        &self.written
    }

    /// Whether the file has this message unchanged, on whichever branch.
    pub fn holds(&self, message: NumberedMessage) -> bool {
        self.messages.iter().any(|present| present.version() == message.version())
    }

    pub fn at(&self, in_file: MessageId) -> Option<NumberedMessage> {
        self.messages.get((in_file.0 as usize).checked_sub(1)?).copied()
    }
}
