//! This process's copy of a conversation's log in the store.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::BackingChanges;
use super::message_reader::{MessageCache, add_to_cache};
use crate::conversation::{
    ContextItem, Conversation, EntryBatch, LogEntry, MessageHeader, MessageId, OriginalMessage, StoredNumbering,
};
use crate::error::Result;
use crate::store::{ConversationKey, ConversationRow, Store, StoreError, StoredEntry, Transaction};

/// A `Followed` entry divides the log. The entries before it make up `state`. Those after it are
/// the `overlay`, which is applied after the messages of the followed file.
pub struct StoredLog {
    key: ConversationKey,
    row: Option<ConversationRow>,
    /// The number of entries that have been read.
    sequence: i64,
    written_us: i64,
    state: Conversation,
    /// The messages of the context, as far as they have been needed.
    cache: MessageCache,
    followed_path: Option<PathBuf>,
    numbering: StoredNumbering,
    overlay: Vec<LogEntry>,
    changes: BackingChanges,
    /// Why the store could not be read the last time.
    failure: Option<String>,
}

impl StoredLog {
    pub(super) fn new(key: ConversationKey) -> Self {
        Self {
            key,
            row: None,
            sequence: 0,
            written_us: 0,
            state: Conversation::default(),
            cache: MessageCache::default(),
            followed_path: None,
            numbering: StoredNumbering::default(),
            overlay: Vec::new(),
            changes: BackingChanges { rewritten: true, ..BackingChanges::default() },
            failure: None,
        }
    }

    /// An agent's session may be stored under another workspace than the one that opened it.
    pub fn key(&self) -> &ConversationKey {
        &self.key
    }

    /// `None` until something is stored.
    pub fn row(&self) -> Option<ConversationRow> {
        self.row
    }

    pub(super) fn numbering(&self) -> &StoredNumbering {
        &self.numbering
    }

    /// Differs whenever the log does.
    pub fn position(&self) -> (Option<ConversationRow>, i64) {
        (self.row, self.sequence)
    }

    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// As [`Self::catch_up`], in a transaction of its own.
    pub(super) fn read(&mut self, store: &Store) -> Result<()> {
        let is_replay = self.row.is_none();
        // A replay can be long, and must not keep the writer's connection for that long.
        let result = if is_replay {
            store.read(|transaction| self.catch_up(transaction))
        } else {
            store.read_quickly(|transaction| self.catch_up(transaction))
        };
        let failure = result.as_ref().err().filter(|error| error.is_store_failure()).map(ToString::to_string);
        // A followed file is metered without the store, and half of a fork's past would count its messages twice.
        if is_replay && failure.is_some() && self.row.is_some() {
            self.reset();
        }
        self.failure = failure;
        result.map(drop)
    }

    pub(super) fn written_us(&self) -> i64 {
        self.written_us
    }

    /// For a followed conversation this is only the past that it was forked from.
    pub(super) fn state(&self) -> &Conversation {
        &self.state
    }

    pub(super) fn cache(&self) -> &MessageCache {
        &self.cache
    }

    pub fn followed_path(&self) -> Option<&Path> {
        self.followed_path.as_deref()
    }

    pub(super) fn overlay(&self) -> &[LogEntry] {
        &self.overlay
    }

    pub(super) fn changes(&mut self) -> &mut BackingChanges {
        &mut self.changes
    }

    pub(super) fn cache_messages(&mut self, originals: &[OriginalMessage]) {
        let missing = originals.iter().filter(|original| !self.cache.contains_key(&original.id));
        let missing: Vec<OriginalMessage> = missing.cloned().collect();
        add_to_cache(&mut self.cache, missing);
    }

    /// Takes the pending fork out of this copy of the log. The store keeps it.
    pub(super) fn hide_pending_fork(&mut self) {
        self.overlay.retain(|entry| !entry.changes_context());
    }

    /// Forgets what has been read, so that the next catch-up replays the log.
    pub(super) fn reset(&mut self) {
        let changes = BackingChanges { rewritten: true, ..self.changes };
        *self = Self { changes, ..Self::new(self.key.clone()) };
    }

    /// Takes in what has been stored since the last time.
    pub(super) fn catch_up(&mut self, transaction: &Transaction) -> Result<(), StoreError> {
        let row = transaction.find(&self.key)?;
        if row != self.row {
            self.changes.taken_back |= self.row.is_some();
            self.reset();
        }
        let Some(row) = row else { return Ok(()) };
        if self.read_new_entries(transaction, row)?.is_break() {
            self.reset();
            if self.read_new_entries(transaction, row)?.is_break() {
                return Err(StoreError::Damaged);
            }
        }
        Ok(())
    }

    /// Breaks off at an entry that needs released messages.
    fn read_new_entries(
        &mut self,
        transaction: &Transaction,
        row: ConversationRow,
    ) -> Result<ControlFlow<()>, StoreError> {
        // A replay releases summarised messages as it goes, except those that a later undo or rewind brings back.
        let is_replay = self.row.replace(row).is_none();
        let reopenings = if is_replay { transaction.reopenings(row)? } else { Vec::new() };
        transaction.entries(row, self.sequence, |StoredEntry { sequence, written_us, entry }| {
            let later = reopenings.iter().filter(|(at, _)| *at > sequence).map(|(_, position)| *position);
            self.written_us = written_us;
            if self.followed_path.is_some() && (entry.is_rewrite() || matches!(entry, LogEntry::Previewed(_))) {
                self.numbering.note_use_of_ids();
            }
            self.apply(entry, || later.min().unwrap_or(usize::MAX))
        })
    }

    /// Writes a batch to the store. This copy changes only in [`Self::extend`], after the commit.
    pub(super) fn store(
        &self,
        transaction: &Transaction,
        written_us: i64,
        batch: &EntryBatch,
    ) -> Result<ConversationRow, StoreError> {
        let row = self.row.map_or_else(|| transaction.create(&self.key), Ok)?;
        transaction.append(row, self.sequence, written_us, batch)?;
        Ok(row)
    }

    /// Takes in a batch of this process. If that breaks off, the caller must catch up.
    pub(super) fn extend(
        &mut self,
        row: Option<ConversationRow>,
        written_us: i64,
        batch: EntryBatch,
    ) -> ControlFlow<()> {
        (self.row, self.written_us) = (row, written_us);
        self.changes.newsworthy = true;
        add_to_cache(&mut self.cache, batch.originals);
        batch.entries.into_iter().try_for_each(|entry| self.apply(entry, || usize::MAX))
    }

    /// Reads from the store the entries that come before the overlay.
    pub(super) fn each_entry_before_overlay(&self, store: &Store, mut visit: impl FnMut(LogEntry)) -> Result<()> {
        let Some(row) = self.row else { return Ok(()) };
        store.read(|transaction| {
            transaction.entries(row, 0, |stored| match stored.entry {
                LogEntry::Followed { .. } => ControlFlow::Break(()),
                entry => {
                    visit(entry);
                    ControlFlow::Continue(())
                }
            })
        })?;
        Ok(())
    }

    fn apply(&mut self, entry: LogEntry, first_position_needed_later: impl FnOnce() -> usize) -> ControlFlow<()> {
        let reaches_state = self.followed_path.is_none() || matches!(entry, LogEntry::WentBack { .. });
        if reaches_state && !self.state.can_apply(&entry) {
            return ControlFlow::Break(());
        }
        let rewrites = entry.changes_context() || matches!(entry, LogEntry::Replaced { .. });
        self.sequence += 1;
        self.changes.taken_back |= entry.reopens().is_some();
        self.changes.rewritten |= rewrites;
        self.update_numbering(&entry);
        match entry {
            LogEntry::Followed { path } => self.followed_path = Some(path),
            entry if self.followed_path.is_some() => self.overlay.push(entry),
            entry => {
                let removes_messages = rewrites || matches!(entry, LogEntry::System(_));
                self.state.apply(entry);
                if rewrites {
                    self.state.release(first_position_needed_later());
                }
                if removes_messages {
                    self.shrink_cache_to_context();
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn update_numbering(&mut self, entry: &LogEntry) {
        let last_inherited = self.state.last_ids.message;
        match entry {
            LogEntry::Forked { written, origin: Some(origin) } => {
                self.numbering = StoredNumbering::of_fork(written, &origin.keys, last_inherited);
            }
            LogEntry::Forked { written, origin: None } => {
                let state = &self.state;
                let messages = [state.leading_system(), state.rewrites.opening(), state.unsummarised()];
                let headers = messages.into_iter().flatten().map(|message| (message.header.id, &*message.header));
                let headers: FxHashMap<MessageId, &MessageHeader> = headers.collect();
                let written = written.iter().map(|id| headers.get(id.as_ref()?).copied().cloned()).collect();
                self.numbering = StoredNumbering::of_version_1_fork(written, last_inherited);
            }
            LogEntry::Numbered(update) => {
                self.changes.taken_back |= update.follows_edit;
                self.numbering.apply(update);
            }
            _ => {}
        }
    }

    fn shrink_cache_to_context(&mut self) {
        if self.cache.is_empty() {
            return;
        }
        let in_context: FxHashSet<MessageId> = self.state.context().filter_map(ContextItem::message_id).collect();
        // Higher ids belong to entries of the current batch that are still to be applied.
        Arc::make_mut(&mut self.cache).retain(|id, _| in_context.contains(id) || *id > self.state.last_ids.message);
    }
}
