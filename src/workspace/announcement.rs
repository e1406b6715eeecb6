//! The status of work that goes on outside a conversation's queue.

use std::sync::Arc;

use super::Hub;
use super::results::{Event, State, Status, Work};
use super::snapshot::Snapshot;

/// Announces the end when it is dropped: as cancelled, unless it was told otherwise.
pub(super) struct Announcement {
    hub: Arc<Hub>,
    status: Status,
}

impl Announcement {
    pub fn start(hub: &Arc<Hub>, snapshot: &Snapshot, kind: Work) -> Self {
        let (key, trigger) = (snapshot.key.clone(), snapshot.trigger);
        let status = Status { key, kind, trigger, state: State::Started, message: None };
        hub.emit(Event::Status(status.clone()));
        Self { hub: Arc::clone(hub), status: Status { state: State::Cancelled, ..status } }
    }

    pub fn end(mut self, state: State, message: Option<String>) {
        (self.status.state, self.status.message) = (state, message);
    }
}

impl Drop for Announcement {
    fn drop(&mut self) {
        self.hub.emit(Event::Status(self.status.clone()));
    }
}
