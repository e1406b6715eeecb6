//! An open conversation: its state, kept in step with the store and with its file.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use super::attached::Attached;
use super::automatic::Rest;
use super::prefire::Prefire;
use super::replica::Replica;
use super::results::{Event, State, Status, Usage, Work};
use super::run::Running;
use super::shelf::Shelf;
use super::{Handle, Hub, Key};
use crate::compaction::micro::Reclaimable;
use crate::conversation::{Batch, Conversation, Entry, Trigger};
use crate::error::{Error, Kind, Result};
use crate::settings::Settings;
use crate::store::{Fault, Log, Store};
use crate::transcript::{Change, Transcript};

pub struct Live {
    pub(super) hub: Arc<Hub>,
    pub(super) handle: Weak<Handle>,
    pub(super) key: Key,
    pub(super) settings: Arc<Settings>,
    pub(super) replica: Replica,
    pub(super) file: Option<Attached>,
    /// Changes stay in memory, as when the command line works on a file.
    pub(super) scratch: bool,
    pub(super) running: Option<Running>,
    pub(super) rest: Option<Rest>,
    pub(super) prefire: Option<Prefire>,
    /// Whether memory notes have been saved since the last compaction.
    pub(super) flushed: Arc<AtomicBool>,
    pub(super) reclaimable: Reclaimable,
    /// What the client was last told, or has last read.
    pub(super) published: Option<Usage>,
    /// Merely opening a stored conversation is no news.
    pub(super) changed: bool,
}

impl Live {
    pub(super) fn new(hub: &Arc<Hub>, key: Key, handle: Weak<Handle>) -> Self {
        Self {
            hub: Arc::clone(hub),
            handle,
            settings: hub.settings(),
            replica: Replica::new(key.clone()),
            key,
            file: None,
            scratch: false,
            running: None,
            rest: None,
            prefire: None,
            flushed: Arc::default(),
            reclaimable: Reclaimable::default(),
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

    pub(super) fn shelf(&self) -> Shelf {
        let in_memory = Arc::clone(self.file.as_ref().map_or(&self.replica.texts, |file| &file.texts));
        let format = self.conversation().format.unwrap_or_default();
        Shelf { store: Arc::clone(&self.hub.store), row: self.replica.row, format, in_memory }
    }

    /// Takes in what other processes stored, and what the agent wrote.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        if self.scratch {
            return Ok(());
        }
        let before = (self.replica.row, self.replica.sequence);
        let look = if self.replica.row.is_some() { Store::glance } else { Store::read };
        look(&self.hub.store, |log: &Log| self.replica.catch_up(log))?;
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
        let is_gone = |error: &Error| matches!(error, Error::Failed { kind: Kind::NotFound | Kind::Unreadable, .. });
        if let Some(file) = &mut self.file
            && let Some(transcript) = &mut file.transcript
        {
            match transcript.refresh() {
                Ok(Change::None) => return Ok(false),
                Ok(Change::Grew) => {}
                Ok(Change::Replaced) => file.texts = Arc::default(),
                Err(error) if is_gone(&error) => *file = Attached::default(),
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
            self.reclaimable = Reclaimable::default();
        }
        self.cancel_if_overtaken();
        self.drop_stale_prefire();
    }

    /// Plans a batch on the newest state and stores it, while no other process can write.
    pub(super) fn write<T>(&mut self, plan: impl FnOnce(&Self) -> Result<(Batch, T)>) -> Result<T> {
        let now = super::now_us();
        let (row, (batch, result)) = if self.scratch {
            (self.replica.row, self.planned(plan)?)
        } else {
            Arc::clone(&self.hub.store).write(|log| self.store(log, now, plan))?
        };
        if !batch.entries.is_empty() {
            self.changed = true;
            if self.replica.extend(row, now, batch).is_break() {
                self.hub.store.read(|log| self.replica.catch_up(log))?;
            }
            self.absorb();
        }
        Ok(result)
    }

    fn store<T>(
        &mut self,
        log: &Log,
        now: i64,
        plan: impl FnOnce(&Self) -> Result<(Batch, T)>,
    ) -> Result<(Option<crate::store::Row>, (Batch, T)), Fault> {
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

    fn planned<T>(&self, plan: impl FnOnce(&Self) -> Result<(Batch, T)>) -> Result<(Batch, T)> {
        let (mut batch, result) = plan(self)?;
        let path = self.transcript().map(|transcript| transcript.path().map(Into::into).unwrap_or_default());
        if let Some(path) =
            path.filter(|path| !batch.entries.is_empty() && self.replica.followed.as_ref() != Some(path))
        {
            batch.entries.insert(0, Entry::Followed { path });
        }
        Ok((batch, result))
    }

    /// Visits every entry of the log: those stored before any followed file, then those over it.
    pub(super) fn each_entry(&self, mut visit: impl FnMut(Entry)) -> Result<()> {
        self.each_own_entry(&mut visit)?;
        self.replica.overlay.iter().cloned().for_each(visit);
        Ok(())
    }

    pub(super) fn each_own_entry(&self, mut visit: impl FnMut(Entry)) -> Result<()> {
        let Some(row) = self.replica.row else { return Ok(()) };
        self.hub.store.read(|log| {
            log.entries(row, 0, |stored| match stored.entry {
                Entry::Followed { .. } => ControlFlow::Break(()),
                entry => {
                    visit(entry);
                    ControlFlow::Continue(())
                }
            })
        })?;
        Ok(())
    }

    pub(super) fn announce(&mut self, kind: Work, trigger: Trigger, state: State, message: Option<String>) {
        self.publish();
        self.hub.emit(Event::Status(Status { key: self.key.clone(), kind, trigger, state, message }));
    }

    /// After a panic the state may be half changed. The next request reads it anew.
    pub(super) fn recover(&mut self) {
        self.cancel_run();
        self.replica.reset();
    }

    pub fn delete(&mut self) -> Result<()> {
        self.cancel_run();
        self.hub.unfollow_file(&self.key);
        if self.replica.row.is_some() {
            self.hub.store.write(|log| log.find(&self.replica.key)?.map_or(Ok(()), |row| log.delete(row)))?;
            self.hub.store.scrub(false)?;
        }
        if self.exists() && self.published.is_none() {
            self.hub.emit(Event::Removed(self.key.clone()));
        }
        self.replica = Replica::new(self.key.clone());
        (self.file, self.rest, self.flushed) = (None, None, Arc::default());
        self.absorb();
        Ok(())
    }
}
