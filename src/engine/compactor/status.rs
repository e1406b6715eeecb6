//! Announces the start and the end of a job that runs outside a conversation's queue.

use std::sync::Arc;

use super::snapshot::CompactionSnapshot;
use crate::api::events::{Event, JobKind, JobState, JobStatus};
use crate::engine::services::Services;

/// Announces the end when it is dropped. Unless [`Self::end`] was called, the job counts as cancelled.
pub struct JobStatusGuard {
    services: Arc<Services>,
    status: JobStatus,
}

impl JobStatusGuard {
    pub fn start(snapshot: &CompactionSnapshot, kind: JobKind) -> Self {
        let (key, trigger) = (snapshot.key.clone(), snapshot.trigger);
        let status = JobStatus { key, kind, trigger, state: JobState::Started, message: None };
        snapshot.services.emit(Event::Status(status.clone()));
        Self { services: Arc::clone(&snapshot.services), status: JobStatus { state: JobState::Cancelled, ..status } }
    }

    pub fn end(mut self, state: JobState, message: Option<String>) {
        (self.status.state, self.status.message) = (state, message);
    }
}

impl Drop for JobStatusGuard {
    fn drop(&mut self) {
        self.services.emit(Event::Status(self.status.clone()));
    }
}
