//! A conversation whose messages are in a file, with our entries laid over them.

use std::path::{Path, PathBuf};

use super::replica::StoredLog;
use super::shelf::{self, Texts};
use crate::agents::Transcript;
use crate::conversation::{Conversation, LogEntry};

#[derive(Default)]
pub struct FollowedTranscript {
    /// Gone where the file has been deleted.
    pub transcript: Option<Transcript>,
    /// With our compactions: what a fork would hold.
    pub state: Conversation,
    /// Without them, if there are any: what the agent really has.
    pub actual: Option<Conversation>,
    /// Grows only, so that a branch which the agent leaves can still be recalled.
    pub texts: Texts,
    /// 0 for a fork that no agent has resumed.
    pub active_us: i64,
}

impl FollowedTranscript {
    pub fn path(&self) -> Option<PathBuf> {
        self.transcript.as_ref()?.path().map(Path::to_owned)
    }

    /// Builds the state anew. Counts are cached with the messages, so this reads no text.
    pub fn rebuild(&mut self, replica: &StoredLog) {
        let mut state = replica.state.clone();
        // Dropped first, so that a long conversation is not in memory twice.
        (self.state, self.actual, self.active_us) = Default::default();
        if let Some(transcript) = &self.transcript {
            let thread = transcript.branch();
            let batch = crate::conversation::plan_branch(&state, &thread, &replica.fork_ids);
            shelf::keep(&mut self.texts, batch.originals);
            batch.entries.into_iter().for_each(|entry| state.apply(entry));
            if replica.fork_ids.has_grown(&thread) {
                let modified = transcript.path().and_then(crate::clock::modified_us);
                self.active_us = modified.unwrap_or_else(crate::clock::now_us);
            }
        }
        let actual = replica.overlay.iter().any(LogEntry::changes_context).then(|| state.clone());
        replica.overlay.iter().for_each(|entry| state.apply(entry.clone()));
        self.actual = actual.filter(|_| !state.rewrites.undoable().is_empty()).map(|mut actual| {
            replica
                .overlay
                .iter()
                .filter(|entry| !entry.changes_context())
                .for_each(|entry| actual.apply(entry.clone()));
            actual
        });
        self.state = state;
    }
}
