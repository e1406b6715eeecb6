//! Keeps the meters true when an adapter starts, ends or is installed, and when another process makes a request.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::services::{Services, blocking};
use crate::engine::{Engine, agent_presence};
use crate::install::{self, SetupState};
use crate::store::{Listener, SessionTag};

/// No watcher of files tells when a process dies and its lock is freed, so this polls.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default, PartialEq)]
struct Adapters {
    listeners: Vec<Listener>,
    sessions_with_request: Vec<SessionTag>,
    setup: Vec<SetupState>,
}

impl Adapters {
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
}

/// Runs until the server stops.
pub async fn watch_adapters(engine: Arc<Engine>) {
    let mut known = Adapters::default();
    while engine.services().stopping.run_until_cancelled(tokio::time::sleep(POLL_INTERVAL)).await.is_some() {
        let services = Arc::clone(engine.services());
        let Ok(current) = blocking(move || Ok(Adapters::read(&services))).await else { continue };
        // A signal comes just before its request is stored, so the log is read for as long as the signal stands.
        let with_request: Arc<[SessionTag]> =
            [&known.sessions_with_request[..], &current.sessions_with_request[..]].concat().into();
        if current != known || !with_request.is_empty() {
            for (_, queue) in engine.open_conversations() {
                let with_request = Arc::clone(&with_request);
                queue.post(move |open| {
                    if with_request.contains(&agent_presence::session_tag(open.backing())) {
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
