//! What a conversation remembers about its compaction work from one request to the next.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tokio_util::sync::CancellationToken;

use super::backoff::Backoff;
use super::first_pass::FirstPassAttempt;
use crate::conversation::{Conversation, Trigger};
use crate::settings::Settings;
use crate::store::CompactionLock;

#[derive(Default)]
pub struct Compactor {
    running: Option<RunningCompaction>,
    backoff: Option<Backoff>,
    first_pass: Option<FirstPassAttempt>,
    /// Whether memory notes have been saved since the last compaction. The job that saves them sets it.
    memory_flushed: Arc<AtomicBool>,
}

/// Dropping it cancels the job, wakes those who wait for it, and frees the lock.
pub struct RunningCompaction {
    pub is_preview: bool,
    pub trigger: Trigger,
    pub cancel: CancellationToken,
    /// Cancelled when the compaction is over, however it ended.
    pub ended: CancellationToken,
    pub _lock: Option<CompactionLock>,
}

impl Drop for RunningCompaction {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.ended.cancel();
    }
}

impl Compactor {
    pub fn running(&self) -> Option<&RunningCompaction> {
        self.running.as_ref()
    }

    pub(super) fn set_running(&mut self, running: RunningCompaction) {
        self.running = Some(running);
    }

    pub fn take_running(&mut self) -> Option<RunningCompaction> {
        self.running.take()
    }

    pub fn backoff(&self) -> Option<&Backoff> {
        self.backoff.as_ref()
    }

    pub fn set_backoff(&mut self, backoff: Option<Backoff>) {
        self.backoff = backoff;
    }

    pub(super) fn first_pass(&self) -> Option<&FirstPassAttempt> {
        self.first_pass.as_ref()
    }

    pub(super) fn set_first_pass(&mut self, attempt: FirstPassAttempt) {
        self.first_pass = Some(attempt);
    }

    pub fn drop_stale_first_pass(&mut self, conversation: &Conversation, settings: &Settings) {
        self.first_pass = self.first_pass.take().and_then(|attempt| attempt.revalidated(conversation, settings));
    }

    pub(super) fn memory_flushed(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.memory_flushed)
    }

    pub(super) fn allow_next_memory_flush(&mut self) {
        self.memory_flushed = Arc::default();
    }
}
