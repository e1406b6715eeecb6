//! A conversation whose messages are in a file, and whose pins and compactions are in our log.

use super::message_reader::{MessageCache, add_to_cache};
use super::stored_log::StoredLog;
use crate::agents::{self, Change, ClosedTranscript, Transcript, fork_file};
use crate::conversation::{
    ActiveBranch, AddedMessages, Conversation, EntryBatch, FileIdMap, IncrementalBranchReader, LogEntry, overlay,
    plan_branch,
};
use crate::error::{Error, ErrorKind, Result};
use crate::store::ConversationRow;
use crate::{clock, file};

pub struct FollowedTranscript {
    log: StoredLog,
    /// `None` while the file does not exist.
    transcript: Option<Transcript>,
    /// Set in its place while the conversation is unloaded.
    closed: Option<ClosedTranscript>,
    /// This only grows, so that a branch which the agent has left can still be recalled.
    cache: MessageCache,
    ids: FileIdMap,
    branch_reader: IncrementalBranchReader,
    /// The state with our compactions, which is what a fork would hold.
    with_fork: Conversation,
    /// The state that the agent really has. `None` if we have not compacted.
    without_fork: Option<Conversation>,
    /// 0 for a fork that no agent has resumed.
    last_active_us: i64,
    /// The position of the log that the states were built from. `None` if the file has changed since.
    built_from: Option<(Option<ConversationRow>, i64)>,
}

impl FollowedTranscript {
    pub(super) fn new(log: StoredLog, transcript: Option<Transcript>) -> Self {
        Self {
            log,
            transcript,
            closed: None,
            cache: MessageCache::default(),
            ids: FileIdMap::default(),
            branch_reader: IncrementalBranchReader::default(),
            with_fork: Conversation::default(),
            without_fork: None,
            last_active_us: 0,
            built_from: None,
        }
    }

    pub(super) fn log(&self) -> &StoredLog {
        &self.log
    }

    pub(super) fn log_mut(&mut self) -> &mut StoredLog {
        &mut self.log
    }

    pub(super) fn transcript(&self) -> Option<&Transcript> {
        self.transcript.as_ref()
    }

    pub(super) fn cache(&self) -> &MessageCache {
        &self.cache
    }

    pub(super) fn ids(&self) -> &FileIdMap {
        &self.ids
    }

    pub(super) fn with_fork(&self) -> &Conversation {
        &self.with_fork
    }

    pub(super) fn without_fork(&self) -> Option<&Conversation> {
        self.without_fork.as_ref()
    }

    pub(super) fn last_active_us(&self) -> i64 {
        self.last_active_us
    }

    pub(super) fn has_file(&self) -> bool {
        self.transcript.is_some() || self.closed.is_some()
    }

    /// Frees all but what is needed to read the log and the file again.
    pub(super) fn unload(&mut self) {
        let closed = self.transcript.take().and_then(Transcript::close).or(self.closed.take());
        *self = Self { closed, ..Self::new(StoredLog::new(self.log.key().clone()), None) };
    }

    /// Reads what the agent has written, or opens the file that the log names.
    pub(super) fn refresh_file(&mut self) -> Result<()> {
        if let Some(transcript) = &mut self.transcript {
            match transcript.refresh() {
                Ok(Change::None) => return Ok(()),
                Ok(Change::Extended { unchanged_steps }) => {
                    if self.extend_derived(unchanged_steps).is_some() {
                        self.log.changes().newsworthy = true;
                        return Ok(());
                    }
                }
                Ok(Change::Grew) => {}
                Ok(Change::Replaced) => self.cache = MessageCache::default(),
                Err(error) if is_gone(&error) => (self.transcript, self.cache) = (None, MessageCache::default()),
                Err(error) => return Err(error),
            }
            self.log.changes().newsworthy = true;
        } else if let Some(ClosedTranscript { path, format }) = &self.closed {
            match Transcript::open(path, *format) {
                Err(error) if is_gone(&error) => {}
                opened => self.transcript = Some(opened?),
            }
            self.closed = None;
        } else if let Some(path) = self.log.followed_path() {
            let imported = self.log.state().origin.as_ref().and_then(|_| fork_file::imported(&self.log.key().name));
            match Transcript::open(imported.as_deref().unwrap_or(path), None) {
                Err(error) if is_gone(&error) => return Ok(()),
                opened => self.transcript = Some(opened?),
            }
        }
        self.built_from = None;
        Ok(())
    }

    /// A log that is replayed can reach the same position with other entries.
    pub(super) fn forget_log(&mut self) {
        self.log.reset();
        self.built_from = None;
    }

    pub(super) fn hide_pending_fork(&mut self) {
        if self.log.overlay().iter().any(LogEntry::changes_context) {
            self.log.hide_pending_fork();
            self.built_from = None;
            self.rebuild_derived();
        }
    }

    /// The entries that the file's messages would make if they were appended to the log.
    pub(super) fn file_entries(&self) -> EntryBatch {
        match &self.transcript {
            Some(transcript) => plan_branch(self.log.state(), &transcript.branch(), &self.ids),
            None => EntryBatch::default(),
        }
    }

    /// Takes the branch's steps from `first_step` on into both states. If that gives `None`, they must be built anew.
    fn extend_derived(&mut self, first_step: usize) -> Option<()> {
        if self.built_from != Some(self.log.position()) {
            return None;
        }
        let branch = self.transcript.as_ref()?.session().branch_from(first_step);
        let states = match &mut self.without_fork {
            Some(without_fork) => (without_fork, Some(&mut self.with_fork)),
            None => (&mut self.with_fork, None),
        };
        let AddedMessages { first_position, originals } =
            self.branch_reader.advance(states, first_step, &branch, &self.ids)?;
        add_to_cache(&mut self.cache, originals);
        self.note_activity(&branch);
        let renewed_from = &mut self.log.changes().renewed_from;
        *renewed_from = Some(first_position.min(renewed_from.unwrap_or(usize::MAX)));
        Some(())
    }

    /// Builds both states anew if the log or the file has changed. Messages keep their token counts,
    /// so this reads no text.
    pub(super) fn rebuild_derived(&mut self) {
        if self.built_from.replace(self.log.position()) == Some(self.log.position()) {
            return;
        }
        self.log.changes().rewritten = true;
        // The old states are dropped first, so that a long conversation is not in memory twice.
        (self.with_fork, self.without_fork, self.last_active_us) = Default::default();
        let (mut state, mut branch) = (self.log.state().clone(), ActiveBranch::default());
        if let Some(transcript) = &self.transcript {
            branch = transcript.branch();
            let numbering = self.log.numbering();
            self.ids =
                numbering.ids_by_position(&branch).unwrap_or_else(|| numbering.ids_of(&transcript.messages(&branch)));
            let batch = plan_branch(&state, &branch, &self.ids);
            add_to_cache(&mut self.cache, batch.originals);
            for entry in batch.entries {
                state.apply(entry);
            }
            self.note_activity(&branch);
        } else if let (Some(origin), Some(path)) = (&state.origin, self.log.followed_path())
            && file::size(path) != Some(origin.bytes)
        {
            self.last_active_us = agents::modified_us(path).unwrap_or(0);
        }

        let overlay = overlay::entries_in_force(self.log.overlay(), self.ids.is_edited());
        self.branch_reader = IncrementalBranchReader::new(branch, &state, overlay.clone());
        let before_overlay = overlay.clone().any(|entry| entry.changes_context()).then(|| state.clone());
        for entry in overlay.clone() {
            state.apply(entry);
        }
        if let Some(mut without_fork) = before_overlay
            && state.rewrites.are_pending()
        {
            for entry in overlay.filter(|entry| !entry.changes_context()) {
                without_fork.apply(entry);
            }
            self.branch_reader.set_meter_of(&mut without_fork);
            self.without_fork = Some(without_fork);
        }
        self.branch_reader.set_meter_of(&mut state);
        self.with_fork = state;
    }

    fn note_activity(&mut self, branch: &ActiveBranch) {
        if let Some(transcript) = &self.transcript
            && !self.is_unused_fork(transcript, branch)
        {
            self.last_active_us = transcript.path().and_then(agents::modified_us).unwrap_or_else(clock::now_us);
        }
    }

    fn is_unused_fork(&self, transcript: &Transcript, branch: &ActiveBranch) -> bool {
        match &self.log.state().origin {
            Some(origin) => transcript.path().and_then(file::size) == Some(origin.bytes),
            None => (1..=self.ids.written().len()).contains(&(branch.last_id.0 as usize)),
        }
    }
}

fn is_gone(error: &Error) -> bool {
    matches!(error, Error::Failed { kind: ErrorKind::NotFound | ErrorKind::Unreadable, .. })
}
