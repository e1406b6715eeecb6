//! An open conversation: its state, kept in step with the store and with its file.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use super::attached::FollowedTranscript;
use super::automatic::Backoff;
use super::prefire::Prefire;
use super::replica::StoredLog;
use super::run::Running;
use super::shelf::MessageReader;
use super::{ConversationKey, ConversationQueue, Engine};
use crate::agents::{Change, Transcript};
use crate::api::results::{Event, JobKind, JobState, JobStatus, Usage};
use crate::compaction::microcompaction::ReclaimableTokens;
use crate::conversation::{Conversation, EntryBatch, LogEntry, Trigger};
use crate::error::{Error, ErrorKind, Result};
use crate::settings::Settings;
use crate::store::{Store, StoreError, Transaction};

pub struct OpenConversation {
    pub(super) engine: Arc<Engine>,
    pub(super) handle: Weak<ConversationQueue>,
    pub(super) key: ConversationKey,
    pub(super) settings: Arc<Settings>,
    pub(super) replica: StoredLog,
    pub(super) file: Option<FollowedTranscript>,
    /// Changes stay in memory, as when the command line works on a file.
    pub(super) scratch: bool,
    pub(super) running: Option<Running>,
    pub(super) rest: Option<Backoff>,
    pub(super) prefire: Option<Prefire>,
    /// Whether memory notes have been saved since the last compaction.
    pub(super) flushed: Arc<AtomicBool>,
    pub(super) reclaimable: ReclaimableTokens,
    /// What the client was last told, or has last read.
    pub(super) published: Option<Usage>,
    /// Merely opening a stored conversation is no news.
    pub(super) changed: bool,
}

impl OpenConversation {
    pub(super) fn new(engine: &Arc<Engine>, key: ConversationKey, handle: Weak<ConversationQueue>) -> Self {
        Self {
            engine: Arc::clone(engine),
            handle,
            settings: engine.settings(),
            replica: StoredLog::new(key.clone()),
            key,
            file: None,
            scratch: false,
            running: None,
            rest: None,
            prefire: None,
            flushed: Arc::default(),
            reclaimable: ReclaimableTokens::default(),
            published: None,
            changed: false,
        }
    }

    /// What requests act on. For a followed conversation this includes the pending fork.
    pub(super) fn conversation(&self) -> &Conversation {
        self.file.as_ref().map_or(&self.replica.state, |file| &file.state)
    }

    pub(super) fn transcript(&self) -> Option<&Transcript> {
        self.file.as_ref()?.transcript.as_ref()
    }

    pub(super) fn exists(&self) -> bool {
        match &self.file {
            Some(file) => file.state.format.is_some(),
            None => self.replica.row.is_some(),
        }
    }

    pub(super) fn shelf(&self) -> MessageReader {
        let in_memory = Arc::clone(self.file.as_ref().map_or(&self.replica.texts, |file| &file.texts));
        let format = self.conversation().format.unwrap_or_default();
        MessageReader { store: Arc::clone(&self.engine.store), row: self.replica.row, format, in_memory }
    }

    /// Takes in what other processes stored, and what the agent wrote.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        if self.scratch {
            return Ok(());
        }
        let before = (self.replica.row, self.replica.sequence);
        let look = if self.replica.row.is_some() { Store::glance } else { Store::read };
        look(&self.engine.store, |log: &Transaction| self.replica.catch_up(log))?;
        let was_attached = self.transcript().is_some();
        let file_changed = self.refresh_file()?;
        // A fork is announced only once it is resumed, which may take a single write.
        self.changed |= file_changed && was_attached;
        if file_changed || before != (self.replica.row, self.replica.sequence) {
            self.absorb();
        }
        Ok(())
    }

    fn refresh_file(&mut self) -> Result<bool> {
        let is_gone =
            |error: &Error| matches!(error, Error::Failed { kind: ErrorKind::NotFound | ErrorKind::Unreadable, .. });
        if let Some(file) = &mut self.file
            && let Some(transcript) = &mut file.transcript
        {
            match transcript.refresh() {
                Ok(Change::None) => return Ok(false),
                Ok(Change::Grew) => {}
                Ok(Change::Replaced) => file.texts = Arc::default(),
                Err(error) if is_gone(&error) => *file = FollowedTranscript::default(),
                Err(error) => return Err(error),
            }
            return Ok(true);
        }
        let Some(path) = &self.replica.followed else { return Ok(false) };
        let transcript = match Transcript::open(path, None) {
            Err(error) if is_gone(&error) => return Ok(false),
            opened => opened?,
        };
        self.file.get_or_insert_default().transcript = Some(transcript);
        Ok(true)
    }

    /// Brings what is derived from the log and the file up to date.
    pub(super) fn absorb(&mut self) {
        if self.transcript().is_some() || self.replica.followed.is_some() {
            self.file.get_or_insert_default().rebuild(&self.replica);
        } else {
            self.file = None;
        }
        if std::mem::take(&mut self.replica.rewritten) || self.file.is_some() {
            self.reclaimable = ReclaimableTokens::default();
        }
        self.cancel_if_overtaken();
        self.drop_stale_prefire();
    }

    /// Plans a batch on the newest state and stores it, while no other process can write.
    pub(super) fn write<T>(&mut self, plan: impl FnOnce(&Self) -> Result<(EntryBatch, T)>) -> Result<T> {
        let now = crate::clock::now_us();
        let (row, (batch, result)) = if self.scratch {
            (self.replica.row, self.planned(plan)?)
        } else {
            Arc::clone(&self.engine.store).write(|log| self.store(log, now, plan))?
        };
        if !batch.entries.is_empty() {
            self.changed = true;
            if self.replica.extend(row, now, batch).is_break() {
                self.engine.store.read(|log| self.replica.catch_up(log))?;
            }
            self.absorb();
        }
        Ok(result)
    }

    fn store<T>(
        &mut self,
        log: &Transaction,
        now: i64,
        plan: impl FnOnce(&Self) -> Result<(EntryBatch, T)>,
    ) -> Result<(Option<crate::store::ConversationRow>, (EntryBatch, T)), StoreError> {
        let before = (self.replica.row, self.replica.sequence);
        self.replica.catch_up(log)?;
        if before != (self.replica.row, self.replica.sequence) {
            self.absorb();
        }
        let (batch, result) = self.planned(plan)?;
        if batch.entries.is_empty() {
            return Ok((self.replica.row, (batch, result)));
        }
        let row = self.replica.row.map_or_else(|| log.create(&self.replica.key), Ok)?;
        log.append(row, self.replica.sequence, now, &batch)?;
        Ok((Some(row), (batch, result)))
    }

    fn planned<T>(&self, plan: impl FnOnce(&Self) -> Result<(EntryBatch, T)>) -> Result<(EntryBatch, T)> {
        let (mut batch, result) = plan(self)?;
        let path = self.transcript().map(|transcript| transcript.path().map(Into::into).unwrap_or_default());
        if let Some(path) =
            path.filter(|path| !batch.entries.is_empty() && self.replica.followed.as_ref() != Some(path))
        {
            batch.entries.insert(0, LogEntry::Followed { path });
        }
        Ok((batch, result))
    }

    /// Visits every entry of the log: those stored before any followed file, then those over it.
    pub(super) fn each_entry(&self, mut visit: impl FnMut(LogEntry)) -> Result<()> {
        self.each_own_entry(&mut visit)?;
        self.replica.overlay.iter().cloned().for_each(visit);
        Ok(())
    }

    pub(super) fn each_own_entry(&self, mut visit: impl FnMut(LogEntry)) -> Result<()> {
        let Some(row) = self.replica.row else { return Ok(()) };
        self.engine.store.read(|log| {
            log.entries(row, 0, |stored| match stored.entry {
                LogEntry::Followed { .. } => ControlFlow::Break(()),
                entry => {
                    visit(entry);
                    ControlFlow::Continue(())
                }
            })
        })?;
        Ok(())
    }

    pub(super) fn announce(&mut self, kind: JobKind, trigger: Trigger, state: JobState, message: Option<String>) {
        self.publish();
        self.engine.emit(Event::Status(JobStatus { key: self.key.clone(), kind, trigger, state, message }));
    }

    /// After a panic the state may be half changed. The next request reads it anew.
    pub(super) fn recover(&mut self) {
        self.cancel_run();
        self.replica.reset();
    }

    pub fn delete(&mut self) -> Result<()> {
        self.cancel_run();
        self.engine.unfollow_file(&self.key);
        if self.replica.row.is_some() {
            self.engine.store.write(|log| log.find(&self.replica.key)?.map_or(Ok(()), |row| log.delete(row)))?;
            self.engine.store.scrub(false)?;
        }
        if self.exists() && self.published.is_none() {
            self.engine.emit(Event::Removed(self.key.clone()));
        }
        self.replica = StoredLog::new(self.key.clone());
        (self.file, self.rest, self.flushed) = (None, None, Arc::default());
        self.absorb();
        Ok(())
    }
}
