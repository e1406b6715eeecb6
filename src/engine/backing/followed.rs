//! A conversation whose messages are in a file, and whose pins and compactions are in our log.

use super::message_reader::{MessageCache, add_to_cache};
use super::stored_log::StoredLog;
use crate::agents::{Change, Transcript};
use crate::clock;
use crate::conversation::{Conversation, EntryBatch, LogEntry, plan_branch};
use crate::error::{Error, ErrorKind, Result};
use crate::store::ConversationRow;

pub struct FollowedTranscript {
    log: StoredLog,
    /// `None` while the file does not exist.
    transcript: Option<Transcript>,
    /// This only grows, so that a branch which the agent has left can still be recalled.
    cache: MessageCache,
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
            cache: MessageCache::default(),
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

    pub(super) fn with_fork(&self) -> &Conversation {
        &self.with_fork
    }

    pub(super) fn without_fork(&self) -> Option<&Conversation> {
        self.without_fork.as_ref()
    }

    pub(super) fn last_active_us(&self) -> i64 {
        self.last_active_us
    }

    /// Reads what the agent has written, or opens the file that the log names.
    pub(super) fn refresh_file(&mut self) -> Result<()> {
        if let Some(transcript) = &mut self.transcript {
            match transcript.refresh() {
                Ok(Change::None) => return Ok(()),
                Ok(Change::Grew) => {}
                Ok(Change::Replaced) => self.cache = MessageCache::default(),
                Err(error) if is_gone(&error) => (self.transcript, self.cache) = (None, MessageCache::default()),
                Err(error) => return Err(error),
            }
            self.log.changes().newsworthy = true;
        } else if let Some(path) = self.log.followed_path() {
            match Transcript::open(path, None) {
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
        if self.log.overlay().iter().any(LogEntry::is_rewrite) {
            self.log.hide_pending_fork();
            self.built_from = None;
            self.rebuild_derived();
        }
    }

    /// The entries that the file's messages would make if they were appended to the log.
    pub(super) fn file_entries(&self) -> EntryBatch {
        match &self.transcript {
            Some(transcript) => plan_branch(self.log.state(), &transcript.branch(), self.log.fork_ids()),
            None => EntryBatch::default(),
        }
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
        let mut state = self.log.state().clone();
        if let Some(transcript) = &self.transcript {
            let branch = transcript.branch();
            let batch = plan_branch(&state, &branch, self.log.fork_ids());
            add_to_cache(&mut self.cache, batch.originals);
            for entry in batch.entries {
                state.apply(entry);
            }
            if self.log.fork_ids().has_grown(&branch) {
                self.last_active_us = transcript.path().and_then(clock::modified_us).unwrap_or_else(clock::now_us);
            }
        }

        let overlay = self.log.overlay();
        let before_overlay = overlay.iter().any(LogEntry::changes_context).then(|| state.clone());
        for entry in overlay {
            state.apply(entry.clone());
        }
        if let Some(mut without_fork) = before_overlay
            && !state.rewrites.undoable().is_empty()
        {
            for entry in overlay.iter().filter(|entry| !entry.changes_context()) {
                without_fork.apply(entry.clone());
            }
            self.without_fork = Some(without_fork);
        }
        self.with_fork = state;
    }
}

fn is_gone(error: &Error) -> bool {
    matches!(error, Error::Failed { kind: ErrorKind::NotFound | ErrorKind::Unreadable, .. })
}
