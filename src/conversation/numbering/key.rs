//! What a message is known by when its position in the file has changed.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::conversation::{ActiveBranch, MessageId, OriginalMessage};

/// Keys are stored, one for each message, which is why their fields have such short names there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MessageKey {
    /// A hash of the agent's id for the message, or else of its first call's id, or else of its time. 0 if it has none.
    #[serde(rename = "i")]
    pub(super) identity: u64,
    #[serde(rename = "c")]
    pub(super) content: u64,
    /// Counts its records and results. A message that has gained some has grown, and was not rewritten.
    #[serde(rename = "p")]
    pub(super) parts: usize,
}

/// One position of a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NumberedMessage {
    /// There is none for a message that only a fork's file has, such as the summary.
    pub id: Option<MessageId>,
    /// There is none for a message that was never seen on the active branch.
    pub key: Option<MessageKey>,
}

/// A file as its reader gives it. All ids in here are positions in the file.
pub struct FileMessages<'a> {
    pub branch: &'a ActiveBranch,
    /// For each message that has records with an id, the first of those ids and their number.
    pub records: FxHashMap<MessageId, (&'a str, usize)>,
    /// The messages that format version 1 numbered in another way. Each has the message after which that version
    /// counted it, or nothing if it missed it.
    pub version_1_differences: &'a [(MessageId, Option<MessageId>)],
}

impl FileMessages<'_> {
    /// For each position, the message if it is on the active branch.
    pub(super) fn by_position(&self) -> Vec<Option<&OriginalMessage>> {
        let mut messages = vec![None; self.branch.last_id.0 as usize];
        for original in self.branch.originals() {
            if let Some(place) = messages.get_mut((original.id.0 as usize).wrapping_sub(1)) {
                *place = Some(original);
            }
        }
        messages
    }

    pub fn keys(&self) -> Vec<Option<MessageKey>> {
        self.by_position().into_iter().map(|original| original.map(|original| self.key(original))).collect()
    }

    pub(super) fn key(&self, original: &OriginalMessage) -> MessageKey {
        let (view, fingerprint) = (&original.message.view, original.message.fingerprint());
        let records = self.records.get(&original.id);
        let call = view.calls.first().map(|call| &call.id).or(view.results.first().map(|result| &result.call_id));
        let hash = |bytes: &[u8]| xxh3_64_with_seed(bytes, view.role as u64);
        let identity = match (records, call, original.time) {
            (Some((id, _)), _, _) => hash(id.as_bytes()),
            (None, Some(call), _) => hash(call.as_bytes()),
            (None, None, Some(time)) => hash(&time.to_le_bytes()),
            (None, None, None) => 0,
        };
        MessageKey {
            identity,
            content: xxh3_64_with_seed(
                view.thinking.as_bytes(),
                fingerprint.shape ^ fingerprint.results.rotate_left(1),
            ),
            parts: records.map_or(0, |(_, count)| *count) + view.results.len(),
        }
    }
}

impl NumberedMessage {
    /// Equal for two that have the same id and say the same.
    pub fn version(self) -> (Option<MessageId>, Option<u64>) {
        (self.id, self.key.map(|key| key.content))
    }
}
