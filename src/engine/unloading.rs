//! Which conversations a server keeps in memory, and what it remembers of the others.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::backing::Backing;
use super::services::Services;
use super::{agent_presence, usage};
use crate::agents;
use crate::api::usage::Usage;
use crate::conversation::Conversation;
use crate::settings::Settings;
use crate::store::{ConversationRow, Store};

/// This many stay loaded however long they are idle. A workspace is followed with as many sessions at the start.
const ALWAYS_LOADED: usize = 8;
/// Further conversations that are in use stay loaded until they have been idle for this long.
pub const IDLE_TIME: Duration = Duration::from_secs(60);
/// One look at an old conversation is no sign that it is in use.
const RELOADS_IN_USE: usize = 2;

/// The queues of the conversations that were used last, oldest first.
pub struct RecentlyUsed<Q>(Mutex<VecDeque<Weak<Q>>>);

impl<Q> RecentlyUsed<Q> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::default()))
    }

    /// Returns the one that has dropped out to make room.
    pub fn note_use(&self, queue: &Weak<Q>) -> Option<Arc<Q>> {
        let mut queues = self.0.lock();
        queues.retain(|other| !other.ptr_eq(queue));
        queues.push_back(Weak::clone(queue));
        if queues.len() > ALWAYS_LOADED { queues.pop_front()?.upgrade() } else { None }
    }

    pub fn contains(&self, queue: &Weak<Q>) -> bool {
        self.0.lock().iter().any(|other| other.ptr_eq(queue))
    }
}

/// Tells a conversation that is in use from one that is idle. Without this, more than `ALWAYS_LOADED` conversations
/// that take turns would be read again for every request.
#[derive(Default)]
pub struct ActivityTracker {
    last_used: Option<Instant>,
    /// How often it was loaded again since it was last idle.
    reloads: usize,
}

impl ActivityTracker {
    pub fn note_use(&mut self, is_reload: bool) {
        self.reloads = if self.is_idle() { 0 } else { self.reloads + usize::from(is_reload) };
        self.last_used = Some(Instant::now());
    }

    pub fn is_in_use(&self) -> bool {
        self.reloads >= RELOADS_IN_USE && !self.is_idle()
    }

    fn is_idle(&self) -> bool {
        self.last_used.is_none_or(|time| time.elapsed() >= IDLE_TIME)
    }
}

/// Enough of an unloaded conversation to list it, and to keep its meter true when the settings change.
pub struct UnloadedConversation {
    /// `None` if the conversation does not exist.
    usage: Option<Usage>,
    pub last_active_us: i64,
    outline: Conversation,
    log_position: (Option<ConversationRow>, i64),
    /// Its transcript and its forks, each with the time of its last change.
    files: Vec<(PathBuf, Option<i64>)>,
}

impl UnloadedConversation {
    pub fn of(backing: &Backing, usage: Usage) -> Self {
        let transcript = usage.path.as_deref().or(backing.log().followed_path());
        let forks = backing.conversation().forks.newest_first().map(|fork| fork.path.as_path());
        Self {
            files: forks.chain(transcript).map(|path| (path.to_owned(), agents::modified_us(path))).collect(),
            usage: backing.exists().then_some(usage),
            last_active_us: backing.last_active_us(),
            outline: backing.conversation().outline(),
            log_position: backing.log().position(),
        }
    }

    pub fn usage(&self, backing: &Backing, settings: &Settings, services: &Services) -> Option<Usage> {
        let agent = agent_presence::agent_usage(services, backing, &self.outline);
        Some(Usage { agent, ..usage::with_present_limits(self.usage.clone()?, &self.outline, settings) })
    }

    /// False if the log or a file has changed since, or if the store has failed or recovered.
    pub fn is_current(&self, backing: &Backing, store: &Store) -> bool {
        let position = store.read(|transaction| transaction.log_position(backing.log().key()));
        let is_log_current = match (position, self.usage.as_ref().and_then(|usage| usage.store_error.as_ref())) {
            (Ok(position), None) => position.unwrap_or_default() == self.log_position,
            (Err(_), Some(_)) => true,
            (Ok(_), Some(_)) | (Err(_), None) => false,
        };
        is_log_current && self.files.iter().all(|(path, modified)| agents::modified_us(path) == *modified)
    }
}
