//! Maps the message ids of a fork's file to those of the conversation that it continues.

use super::{ActiveBranch, MessageId, OriginalMessage};

/// A file numbers its messages from `m1`. A fork begins with copies of earlier messages, which keep their
/// ids, and its later messages continue the earlier numbering. The default maps every id to itself.
#[derive(Debug, Clone, Default)]
pub struct ForkIdMap {
    /// The conversation's ids of the messages that a fork's file began with.
    pub written: Vec<Option<MessageId>>,
    /// The last id of the fork's past.
    pub last_inherited: MessageId,
}

impl ForkIdMap {
    pub(super) fn is_written(&self, in_file: MessageId) -> bool {
        in_file.0 as usize <= self.written.len()
    }

    pub(super) fn own_id(&self, in_file: MessageId) -> Option<MessageId> {
        match (in_file.0 as usize).checked_sub(self.written.len() + 1) {
            Some(later) => Some(MessageId::new(self.last_inherited.0.saturating_add(later as u32 + 1))),
            None => *self.written.get((in_file.0 as usize).checked_sub(1)?)?,
        }
    }

    pub fn file_id(&self, own: MessageId) -> Option<MessageId> {
        let number = match own.0.checked_sub(self.last_inherited.0 + 1) {
            Some(later) => self.written.len() + later as usize,
            None => self.written.iter().position(|id| *id == Some(own))?,
        };
        Some(MessageId::new(number as u32 + 1))
    }

    /// False for a fork that no agent has resumed.
    pub fn has_grown(&self, branch: &ActiveBranch) -> bool {
        self.written.is_empty() || !self.is_written(branch.last_id)
    }

    pub(super) fn renumbered(&self, original: &OriginalMessage) -> Option<OriginalMessage> {
        let id = self.own_id(original.id).filter(|_| !self.is_written(original.id))?;
        Some(OriginalMessage { id, ..original.clone() })
    }
}
