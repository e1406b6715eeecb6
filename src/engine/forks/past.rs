//! The past of a fork: the log and the messages that it is made from, stored under the fork's name.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::content::ForkContent;
use crate::agents::{ForkMessage, Transcript, UnwrittenFork};
use crate::clock;
use crate::conversation::{ActiveBranch, EntryBatch, ForkOrigin, LogEntry, MessageId};
use crate::engine::backing::Backing;
use crate::error::Result;
use crate::store::{ConversationKey, Store, StoreError, Transaction};

pub struct ForkPast {
    key: ConversationKey,
    parent: ConversationKey,
    batch: EntryBatch,
}

impl ForkPast {
    /// `bytes` is the fork's file, which will be at `path`. `is_linked` tells whether the session's log will name the fork.
    pub fn new(
        backing: &Backing,
        store: &Store,
        content: &ForkContent,
        (path, bytes): (&Path, &[u8]),
        is_linked: bool,
    ) -> Result<Self> {
        let parent = backing.log().key().clone();
        let mut batch = backing.log_with_file_entries(store)?;
        batch.entries.retain(is_inherited);
        batch.entries.extend(content.refreshed_summary.clone().map(|it| LogEntry::SummaryRefreshed(Arc::new(it))));

        let file = Transcript::from_reader(bytes, None)?;
        let branch = file.branch();
        let origin = ForkOrigin {
            parent: is_linked.then(|| parent.name.clone()),
            bytes: bytes.len() as u64,
            keys: file.messages(&branch).keys(),
        };
        batch.entries.extend([
            LogEntry::Forked { written: written_ids(&content.fork, &branch), origin: Some(Arc::new(origin)) },
            LogEntry::Followed { path: path.to_owned() },
        ]);
        let key = ConversationKey { workspace: parent.workspace.clone(), name: content.name.clone() };
        Ok(Self { key, parent, batch })
    }

    /// Takes the place of the past that was stored when the fork was last written.
    pub fn store(&self, transaction: &Transaction) -> Result<(), StoreError> {
        transaction.delete_by_key(&self.key)?;
        let row = transaction.create(&self.key)?;
        transaction.find(&self.parent)?.map(|parent| transaction.copy_messages(parent, row)).transpose()?;
        transaction.append(row, 0, clock::now_us(), &self.batch)
    }
}

/// The others are about the parent's own file.
fn is_inherited(entry: &LogEntry) -> bool {
    !matches!(
        entry,
        LogEntry::Previewed(_)
            | LogEntry::Numbered(_)
            | LogEntry::ForkWritten(_)
            | LogEntry::ForkRemoved(_)
            | LogEntry::ForkDiscarded
    )
}

/// For each message of the fork's file, the id that it has in the past.
fn written_ids(fork: &UnwrittenFork, in_file: &ActiveBranch) -> Vec<Option<MessageId>> {
    let mut ours: FxHashMap<u64, VecDeque<MessageId>> = FxHashMap::default();
    for ForkMessage { original, .. } in fork.system.iter().chain(&fork.messages) {
        ours.entry(original.message.fingerprint().shape).or_default().push_back(original.id);
    }
    let mut written = vec![None; in_file.last_id.0 as usize];
    for original in in_file.originals() {
        if let Some(place) = written.get_mut((original.id.0 as usize).wrapping_sub(1)) {
            *place = ours.get_mut(&original.message.fingerprint().shape).and_then(VecDeque::pop_front);
        }
    }
    written
}
