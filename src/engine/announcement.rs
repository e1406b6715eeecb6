//! The status of work that goes on outside a conversation's queue.

use std::sync::Arc;

use super::Engine;
use super::snapshot::Snapshot;
use crate::api::results::{Event, JobKind, JobState, JobStatus};

/// Announces the end when it is dropped: as cancelled, unless it was told otherwise.
pub(super) struct JobStatusGuard {
    engine: Arc<Engine>,
    status: JobStatus,
}

impl JobStatusGuard {
    pub fn start(engine: &Arc<Engine>, snapshot: &Snapshot, kind: JobKind) -> Self {
        let (key, trigger) = (snapshot.key.clone(), snapshot.trigger);
        let status = JobStatus { key, kind, trigger, state: JobState::Started, message: None };
        engine.emit(Event::Status(status.clone()));
        Self { engine: Arc::clone(engine), status: JobStatus { state: JobState::Cancelled, ..status } }
    }

    pub fn end(mut self, state: JobState, message: Option<String>) {
        (self.status.state, self.status.message) = (state, message);
    }
}

impl Drop for JobStatusGuard {
    fn drop(&mut self) {
        self.engine.emit(Event::Status(self.status.clone()));
    }
}
