//! Identifies the history that a summary was made from, to tell later whether it is still the same.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{CompactionId, MessageId};
use crate::format::Fingerprint;

/// The messages that a summary stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SummarisedSpan {
    /// The number of messages covered, which is also the position of the first one that is kept.
    pub cut: usize,
    /// The last message covered.
    pub through: MessageId,
    #[serde(flatten)]
    pub(super) revision: Revision,
}

/// Revisions are stored, so a change to how they are computed needs a migration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Revision {
    /// A hash of every message in the span, and of the full compactions that came before.
    #[serde(rename = "revision")]
    WholeSpan(u64),
    /// Format version 1 recorded only the span's last message.
    #[serde(rename = "fingerprint")]
    LastMessage(Fingerprint),
}

impl Revision {
    pub(super) fn new(messages_hash: u64, summary_in_force: Option<CompactionId>, agent_compactions: usize) -> Self {
        let summary = summary_in_force.map_or(0, |id| id.0);
        Self::WholeSpan(extend(messages_hash, [summary.into(), agent_compactions as u64, 0]))
    }
}

/// The hash of a list of messages after one more was added.
pub(super) fn with_message(messages_hash: u64, id: MessageId, fingerprint: Fingerprint) -> u64 {
    extend(messages_hash, [id.0.into(), fingerprint.shape, fingerprint.results])
}

fn extend(hash: u64, words: [u64; 3]) -> u64 {
    xxh3_64_with_seed(words.map(u64::to_le_bytes).as_flattened(), hash)
}
