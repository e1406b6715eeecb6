//! Keeps the meters true when an adapter starts, ends or is installed, and when another process makes a request.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::services::{Services, blocking};
use crate::engine::{Engine, agent_presence};
use crate::install::{self, SetupState};
use crate::store::{Listener, SessionFileStem};

/// No watcher of files tells when a process dies and its lock is freed, so this polls.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default, PartialEq)]
struct AdapterSnapshot {
    listeners: Vec<Listener>,
    sessions_with_request: Vec<SessionFileStem>,
    setup: Vec<SetupState>,
}

impl AdapterSnapshot {
    fn read(services: &Services) -> Self {
        let listeners = services.listeners.alive();
        let sessions = listeners.iter().map(|listener| listener.session.clone());
        let agents = install::installable_agent_names();
        Self {
            sessions_with_request: sessions.filter(|session| services.listeners.signalled(session).is_some()).collect(),
            setup: agents.iter().map(|agent| install::setup_state(&services.paths.data, agent)).collect(),
            listeners,
        }
    }

    /// Those whose adapter has started or ended, and those with a request. A signal comes just before its request is
    /// stored, so the log is read for as long as the signal stands, and once more after that.
    fn sessions_to_read(&self, earlier: &Self) -> Vec<SessionFileStem> {
        let all = self.listeners.iter().chain(&earlier.listeners);
        let changed = all.filter(|listener| self.listeners.contains(listener) != earlier.listeners.contains(listener));
        let with_request = self.sessions_with_request.iter().chain(&earlier.sessions_with_request);
        changed.map(|listener| &listener.session).chain(with_request).cloned().collect()
    }
}

/// Runs until the server stops.
pub async fn watch_adapters(engine: Arc<Engine>) {
    let mut known = AdapterSnapshot::default();
    while engine.services().stopping.run_until_cancelled(tokio::time::sleep(POLL_INTERVAL)).await.is_some() {
        let services = Arc::clone(engine.services());
        let Ok(current) = blocking(move || Ok(AdapterSnapshot::read(&services))).await else { continue };
        let to_read: Arc<[SessionFileStem]> = current.sessions_to_read(&known).into();
        if current != known || !to_read.is_empty() {
            for (_, queue) in engine.open_conversations() {
                let to_read = Arc::clone(&to_read);
                queue.post(move |open| {
                    if to_read.contains(&agent_presence::session_file_stem(open.backing())) {
                        // The next request of the client reports an error.
                        let _ = open.catch_up();
                    }
                    if open.backing().is_followed() {
                        open.publish_usage();
                    }
                });
            }
        }
        known = current;
    }
}
