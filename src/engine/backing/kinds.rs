//! The three ways in which a conversation is kept, and the changes from one to another.

use std::path::PathBuf;
use std::sync::Arc;

use super::changes::BackingChanges;
use super::followed::FollowedTranscript;
use super::message_reader::MessageReader;
use super::stored_log::StoredLog;
use crate::agents::Transcript;
use crate::clock;
use crate::conversation::{Conversation, EntryBatch, FileIdMap, LogEntry, MessageId, OriginalMessage, overlay};
use crate::error::{Error, Result};
use crate::store::{ConversationKey, Store, StoreError, Transaction};

pub enum Backing {
    /// The messages and all other entries are in the store.
    Stored(Box<StoredLog>),
    /// The messages are in a file that we never write. Our entries are in the store.
    Followed(Box<FollowedTranscript>),
    /// A file as it was when it was opened. Our entries stay in memory.
    Ephemeral(Box<FollowedTranscript>),
}

impl Backing {
    pub fn new(key: ConversationKey) -> Self {
        Self::Stored(Box::new(StoredLog::new(key)))
    }

    /// What requests act on. For a followed conversation this includes the pending fork.
    pub fn conversation(&self) -> &Conversation {
        self.file().map_or(self.log().state(), FollowedTranscript::with_fork)
    }

    /// What the agent really has, if a fork is pending.
    pub fn without_pending_fork(&self) -> Option<&Conversation> {
        self.file()?.without_fork()
    }

    pub fn transcript(&self) -> Option<&Transcript> {
        self.file()?.transcript()
    }

    /// The ids of the messages in the transcript, if there is one.
    pub fn file_ids(&self) -> Option<&FileIdMap> {
        self.transcript().and(self.file()).map(FollowedTranscript::ids)
    }

    /// How many of the rewrites in force belong to the past that a fork has inherited.
    pub fn inherited_rewrites(&self) -> usize {
        self.log().state().rewrites.authors().len()
    }

    pub fn is_followed(&self) -> bool {
        self.file().is_some()
    }

    pub fn exists(&self) -> bool {
        match self {
            Self::Stored(log) => log.row().is_some(),
            Self::Followed(file) | Self::Ephemeral(file) => file.with_fork().format.is_some(),
        }
    }

    pub fn last_active_us(&self) -> i64 {
        self.file().map_or(self.log().written_us(), FollowedTranscript::last_active_us)
    }

    pub fn log(&self) -> &StoredLog {
        match self {
            Self::Stored(log) => log,
            Self::Followed(file) | Self::Ephemeral(file) => file.log(),
        }
    }

    pub fn message_reader(&self, store: &Arc<Store>) -> MessageReader {
        let cache = Arc::clone(self.file().map_or(self.log().cache(), FollowedTranscript::cache));
        MessageReader::new(Arc::clone(store), self.log().row(), self.conversation().format.unwrap_or_default(), cache)
    }

    /// Keeps stored messages in memory, because a host asks for the context before every request.
    pub fn cache_messages(&mut self, originals: &[OriginalMessage]) {
        if let Self::Stored(log) = self {
            log.cache_messages(originals);
        }
    }

    /// Visits every entry of the log, which excludes the messages of a followed file.
    pub fn each_entry(&self, store: &Store, mut visit: impl FnMut(LogEntry)) -> Result<()> {
        self.log().each_entry_before_overlay(store, &mut visit)?;
        self.log().overlay().iter().cloned().for_each(visit);
        Ok(())
    }

    /// The log as it would be if the file's messages had been appended to it, with those messages.
    pub fn log_with_file_entries(&self, store: &Store) -> Result<EntryBatch> {
        let EntryBatch { entries: file_entries, originals } =
            self.file().map(FollowedTranscript::file_entries).unwrap_or_default();
        let mut entries = Vec::new();
        self.log().each_entry_before_overlay(store, |entry| entries.push(entry))?;
        entries.extend(file_entries);
        entries.extend(overlay::entries_in_force(self.log().overlay(), self.is_edited()));
        Ok(EntryBatch { entries, originals })
    }

    pub fn take_changes(&mut self) -> BackingChanges {
        std::mem::take(self.log_mut().changes())
    }

    /// Takes in what other processes stored, and what the agent wrote. The file is read even if the store fails.
    pub fn catch_up(&mut self, store: &Store) -> Result<()> {
        if matches!(self, Self::Ephemeral(_)) {
            return Ok(());
        }
        let (mut log_read, had_transcript) = (self.read_log_of_file(store)?, self.transcript().is_some());
        self.match_kind_to_log();
        if let Self::Followed(file) = self {
            file.refresh_file()?;
            // An adapter may have begun the session's log in another workspace while the conversation was unloaded.
            if !had_transcript && file.log().row().is_none() {
                log_read = self.read_log_of_file(store)?;
            }
        }
        self.rebuild_derived();
        log_read
    }

    /// As [`Self::catch_up`], but no file is read.
    pub fn catch_up_with_store(&mut self, store: &Store) -> Result<()> {
        self.read_log(store)?;
        self.rebuild_derived();
        Ok(())
    }

    /// Memory changes only after the commit, so a write that fails changes nothing.
    pub fn write<T>(&mut self, store: &Store, plan: impl FnOnce(&Self) -> Result<(EntryBatch, T)>) -> Result<T> {
        self.write_along_with(store, |_| Ok(()), plan)
    }

    /// As [`Self::write`], in one transaction with a change to `other` conversations.
    pub fn write_along_with<T>(
        &mut self,
        store: &Store,
        other: impl FnOnce(&Transaction) -> Result<(), StoreError>,
        plan: impl FnOnce(&Self) -> Result<(EntryBatch, T)>,
    ) -> Result<T> {
        let now = clock::now_us();
        let (row, (batch, result)) = match self {
            Self::Ephemeral(_) => (self.log().row(), self.run_plan(plan)?),
            Self::Stored(_) | Self::Followed(_) => store.write(|transaction| {
                self.log_mut().catch_up(transaction)?;
                self.rebuild_derived();
                self.reread_if_edited()?;
                let (batch, result) = self.run_plan(plan)?;
                other(transaction)?;
                let row =
                    if batch.entries.is_empty() { None } else { Some(self.log().store(transaction, now, &batch)?) };
                Ok((row, (batch, result)))
            })?,
        };
        if !batch.entries.is_empty() {
            if self.log_mut().extend(row, now, batch).is_break() {
                store.read(|transaction| self.log_mut().catch_up(transaction))?;
            }
            self.rebuild_derived();
        }
        Ok(result)
    }

    /// Takes the messages from `transcript` from now on. `log_key` says where our entries for it are. If the store
    /// fails, this returns its error, and the file is followed all the same.
    pub fn follow(&mut self, store: &Store, transcript: Transcript, log_key: ConversationKey) -> Result<()> {
        if *self.log().key() != log_key {
            *self.log_mut() = StoredLog::new(log_key);
        }
        let log_read = self.read_log_of_file(store)?;
        if self.log().followed_path().is_none() && self.log().state().format.is_some() {
            return Err(already_has_messages());
        }
        *self = Self::Followed(Box::new(FollowedTranscript::new(self.take_log(), Some(transcript))));
        self.log_mut().changes().newsworthy = true;
        self.rebuild_derived();
        self.reread_if_edited().and(log_read)
    }

    /// Stores what the ids of a followed file stand for, as any write does, and nothing else.
    pub fn note_messages_of_file(&mut self, store: &Store) -> Result<()> {
        let Some(path) = self.transcript().and_then(Transcript::path).map(PathBuf::from) else { return Ok(()) };
        self.write(store, |_| Ok((LogEntry::Followed { path }.into(), ())))
    }

    /// Whether a message of the file was removed or rewritten since the last write.
    pub fn is_edited(&self) -> bool {
        self.file_ids().is_some_and(FileIdMap::is_edited)
    }

    /// Records that the messages are in the file at `path`, without reading it.
    pub fn follow_unread(&mut self, store: &Store, path: PathBuf) -> Result<()> {
        self.catch_up_with_store(store)?;
        if self.log().followed_path() == Some(&path) {
            return Ok(());
        }
        self.write(store, |_| Ok((LogEntry::Followed { path }.into(), ())))
    }

    /// Frees the messages and the state. The next catch-up reads them again.
    pub fn unload(&mut self) {
        match self {
            Self::Stored(log) => log.reset(),
            Self::Followed(file) => file.unload(),
            Self::Ephemeral(_) => {}
        }
    }

    /// From now on nothing is stored, and the file is seen without a fork that an editor left pending.
    pub fn make_ephemeral(&mut self) {
        *self = match std::mem::replace(self, Self::new(self.log().key().clone())) {
            Self::Followed(mut file) => {
                file.hide_pending_fork();
                Self::Ephemeral(file)
            }
            other => other,
        };
    }

    /// Forgets what was done while the conversation was ephemeral. The file is not read again.
    pub fn end_ephemeral(&mut self, store: &Store) -> Result<()> {
        *self = match std::mem::replace(self, Self::new(self.log().key().clone())) {
            Self::Ephemeral(file) => Self::Followed(file),
            other => other,
        };
        self.forget_log();
        self.catch_up_with_store(store)
    }

    /// The agent's own ids of the records of each of these messages.
    pub fn record_ids(&self, messages: &[MessageId]) -> Vec<Vec<String>> {
        let records = self.transcript().map(|transcript| transcript.session().records());
        let of_message = |id: &MessageId| Some(records.as_ref()?.of_message(self.file_ids()?.file_id(*id)?));
        messages.iter().map(|id| of_message(id).into_iter().flatten().map(str::to_owned).collect()).collect()
    }

    /// The next catch-up then replays the log.
    pub fn forget_log(&mut self) {
        match self {
            Self::Stored(log) => log.reset(),
            Self::Followed(file) | Self::Ephemeral(file) => file.forget_log(),
        }
    }

    fn file(&self) -> Option<&FollowedTranscript> {
        match self {
            Self::Stored(_) => None,
            Self::Followed(file) | Self::Ephemeral(file) => Some(file),
        }
    }

    fn log_mut(&mut self) -> &mut StoredLog {
        match self {
            Self::Stored(log) => log,
            Self::Followed(file) | Self::Ephemeral(file) => file.log_mut(),
        }
    }

    fn take_log(&mut self) -> StoredLog {
        let empty = StoredLog::new(self.log().key().clone());
        std::mem::replace(self.log_mut(), empty)
    }

    fn read_log(&mut self, store: &Store) -> Result<()> {
        let found = self.find_log_of_session(store);
        self.log_mut().read(store).and(found)
    }

    /// The inner error is a failure of the store, which the caller reports only after it has read the file.
    fn read_log_of_file(&mut self, store: &Store) -> Result<Result<()>> {
        match self.read_log(store) {
            Err(error) if !error.is_store_failure() => Err(error),
            result => Ok(result),
        }
    }

    /// Another process may have noted messages that the agent wrote after we read the file. They only seem to be missing.
    fn reread_if_edited(&mut self) -> Result<()> {
        if let Self::Followed(file) = self
            && file.ids().is_edited()
        {
            file.refresh_file()?;
            self.rebuild_derived();
        }
        Ok(())
    }

    /// An adapter stores a session under the folder in which it runs, which an editor that follows it may not have open.
    fn find_log_of_session(&mut self, store: &Store) -> Result<()> {
        let key = self.log().key();
        let session_name =
            |transcript: &Transcript| Some(transcript.source().conversation_name(transcript.session_id()?));
        if self.log().row().is_none()
            && self.transcript().and_then(session_name).is_some_and(|name| name == key.name)
            && let Some(workspace) = store.workspaces_with(&key.name)?.into_iter().next()
            && workspace != key.workspace
        {
            *self.log_mut() = StoredLog::new(ConversationKey { workspace, name: key.name.clone() });
        }
        Ok(())
    }

    /// A conversation is followed while it has a transcript, or while its log names one.
    fn match_kind_to_log(&mut self) {
        let has_file = self.file().is_some_and(FollowedTranscript::has_file) || self.log().followed_path().is_some();
        match self {
            Self::Stored(_) if has_file => {
                *self = Self::Followed(Box::new(FollowedTranscript::new(self.take_log(), None)))
            }
            Self::Followed(_) if !has_file => *self = Self::Stored(Box::new(self.take_log())),
            _ => {}
        }
    }

    fn rebuild_derived(&mut self) {
        self.match_kind_to_log();
        if let Self::Followed(file) | Self::Ephemeral(file) = self {
            file.rebuild_derived();
        }
    }

    /// A batch for a followed file begins by naming that file and its messages, as far as the log does not yet.
    fn run_plan<T>(&self, plan: impl FnOnce(&Self) -> Result<(EntryBatch, T)>) -> Result<(EntryBatch, T)> {
        let (mut batch, result) = plan(self)?;
        if let Some(transcript) = self.transcript()
            && !batch.entries.is_empty()
        {
            // What stays in memory needs no ids for later, but it must not count as older than an edit.
            if !matches!(self, Self::Ephemeral(_)) || self.is_edited() {
                let update = self.log().numbering().update_for(&transcript.messages(&transcript.branch()));
                batch.entries.splice(..0, update.map(|update| LogEntry::Numbered(Arc::new(update))));
            }
            let path = transcript.path().map(PathBuf::from).unwrap_or_default();
            if self.log().followed_path() != Some(&path) {
                batch.entries.insert(0, LogEntry::Followed { path });
            }
        }
        Ok((batch, result))
    }
}

pub fn already_has_messages() -> Error {
    Error::invalid("conversation", "it already has messages; name another, or delete this one first")
}
