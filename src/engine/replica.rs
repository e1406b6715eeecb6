//! This process's copy of a stored log.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::ConversationKey;
use super::shelf::{self, Texts};
use crate::conversation::{ContextItem, Conversation, EntryBatch, ForkIdMap, LogEntry, MessageId};
use crate::store::{ConversationRow, StoreError, StoredEntry, Transaction};

pub struct StoredLog {
    pub key: ConversationKey,
    pub row: Option<ConversationRow>,
    pub sequence: i64,
    pub written_us: i64,
    /// Of a followed conversation, only the past that it was forked from.
    pub state: Conversation,
    /// Texts of the context, as far as they have been needed.
    pub texts: Texts,
    pub followed: Option<PathBuf>,
    pub fork_ids: ForkIdMap,
    /// The entries that lie over a followed file.
    pub overlay: Vec<LogEntry>,
    /// Counts undos and rewinds, which cancel a running compaction.
    pub revocations: u64,
    /// Set by whatever does more than extend the context. The owner clears it.
    pub rewritten: bool,
}

impl StoredLog {
    pub fn new(key: ConversationKey) -> Self {
        Self {
            key,
            row: None,
            sequence: 0,
            written_us: 0,
            state: Conversation::default(),
            texts: Texts::default(),
            followed: None,
            fork_ids: ForkIdMap::default(),
            overlay: Vec::new(),
            revocations: 0,
            rewritten: true,
        }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.key.clone());
    }

    /// Takes in what has been stored since the last look.
    pub fn catch_up(&mut self, log: &Transaction) -> Result<(), StoreError> {
        let row = log.find(&self.key)?;
        if row != self.row {
            self.reset();
        }
        let Some(row) = row else { return Ok(()) };
        if self.read(log, row)?.is_break() {
            self.reset();
            if self.read(log, row)?.is_break() {
                return Err(StoreError::Damaged);
            }
        }
        Ok(())
    }

    /// Breaks off at an entry that needs released messages.
    fn read(&mut self, log: &Transaction, row: ConversationRow) -> Result<ControlFlow<()>, StoreError> {
        // A replay releases summarised messages as it goes, but for those that come back later.
        let reopenings = if self.row.replace(row).is_none() { log.reopenings(row)? } else { Vec::new() };
        log.entries(row, self.sequence, |StoredEntry { sequence, written_us, entry }| {
            let later = reopenings.iter().filter(|(at, _)| *at > sequence).map(|(_, position)| *position);
            self.written_us = written_us;
            self.take(entry, || later.min().unwrap_or(usize::MAX))
        })
    }

    /// Takes in a batch that was just stored. If that breaks off, the next catch-up replays.
    pub fn extend(&mut self, row: Option<ConversationRow>, written_us: i64, batch: EntryBatch) -> ControlFlow<()> {
        (self.row, self.written_us) = (row, written_us);
        shelf::keep(&mut self.texts, batch.originals);
        batch.entries.into_iter().try_for_each(|entry| self.take(entry, || usize::MAX))
    }

    fn take(&mut self, entry: LogEntry, needed_later: impl FnOnce() -> usize) -> ControlFlow<()> {
        if self.followed.is_none() && !self.state.can_apply(&entry) {
            return ControlFlow::Break(());
        }
        let rewrites = entry.changes_context() || matches!(entry, LogEntry::Replaced { .. });
        self.sequence += 1;
        self.revocations += u64::from(entry.reopens().is_some());
        self.rewritten |= rewrites;
        match entry {
            LogEntry::Followed { path } => self.followed = Some(path),
            entry if self.followed.is_some() => self.overlay.push(entry),
            entry => {
                if let LogEntry::Forked { written } = &entry {
                    self.fork_ids = ForkIdMap { written: written.clone(), last_inherited: self.state.last_ids.message };
                }
                let replaces_text = rewrites || matches!(entry, LogEntry::System(_));
                self.state.apply(entry);
                if rewrites {
                    self.state.release(needed_later());
                }
                if replaces_text {
                    self.drop_unused_texts();
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn drop_unused_texts(&mut self) {
        if self.texts.is_empty() {
            return;
        }
        let used: FxHashSet<MessageId> = self.state.context().filter_map(ContextItem::message_id).collect();
        // Later ids belong to entries of this batch that are still to come.
        Arc::make_mut(&mut self.texts).retain(|id, _| used.contains(id) || *id > self.state.last_ids.message);
    }
}
