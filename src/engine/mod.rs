//! Live conversations, their background work and their events: what both front ends call.

mod announcement;
mod attached;
mod automatic;
mod commit;
mod export;
mod follow;
mod handle;
mod import;
mod listing;
mod live;
mod memory;
mod messages;
mod microcompact;
mod prefire;
mod reading;
mod recall;
mod replica;
mod run;
mod shelf;
mod snapshot;
mod summarise;
mod undo;
mod usage;
mod workflow;

use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use parking_lot::{Mutex, RwLock};
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::api::results::Event;
pub use handle::ConversationQueue;
pub use live::OpenConversation;
pub use reading::EditorModels;
pub use run::RunControl;

use crate::settings::{AppPaths, Settings};
pub use crate::store::ConversationKey;
use crate::store::Store;

pub const DEFAULT_CONVERSATION: &str = "default";

pub struct Engine {
    store: Arc<Store>,
    settings: RwLock<Arc<Settings>>,
    conversations: DashMap<ConversationKey, Arc<ConversationQueue>>,
    /// Only a server has someone to tell, and only a server compacts by itself.
    events: Option<UnboundedSender<Event>>,
    /// Only a server has an editor to ask.
    pub editor: OnceLock<EditorModels>,
    watches: Mutex<follow::Watches>,
    runtime: tokio::runtime::Handle,
    /// Compactions, which end when `stopping` is cancelled.
    jobs: TaskTracker,
    stopping: CancellationToken,
}

impl Engine {
    /// Must be called inside the runtime.
    pub fn new(paths: &AppPaths, settings: Settings, events: Option<UnboundedSender<Event>>) -> Arc<Self> {
        Arc::new(Self {
            store: Arc::new(Store::new(&paths.data)),
            settings: RwLock::new(Arc::new(settings)),
            conversations: DashMap::new(),
            events,
            editor: OnceLock::new(),
            watches: Mutex::default(),
            runtime: tokio::runtime::Handle::current(),
            jobs: TaskTracker::new(),
            stopping: CancellationToken::new(),
        })
    }

    pub fn conversation(self: &Arc<Self>, key: ConversationKey) -> Arc<ConversationQueue> {
        Arc::clone(&self.conversations.entry(key.clone()).or_insert_with(|| ConversationQueue::new(self, key)))
    }

    pub fn settings(&self) -> Arc<Settings> {
        Arc::clone(&self.settings.read())
    }

    /// Each open conversation sees the change after the requests that it has already admitted.
    pub fn set_settings(&self, settings: Settings) {
        let settings = Arc::new(settings);
        *self.settings.write() = Arc::clone(&settings);
        for handle in self.open_conversations() {
            let settings = Arc::clone(&settings);
            handle.post(move |live| live.change_settings(settings));
        }
    }

    /// Cancels the work that waits for a model, now and from now on.
    pub fn stop_waiting(&self) {
        self.stopping.cancel();
    }

    /// Lets the running compactions end, then closes the store.
    pub async fn close(&self) {
        self.jobs.close();
        self.jobs.wait().await;
        self.store.close();
    }

    fn open_conversations(&self) -> Vec<Arc<ConversationQueue>> {
        self.conversations.iter().map(|entry| Arc::clone(entry.value())).collect()
    }

    fn emit(&self, event: Event) {
        if let Some(events) = &self.events {
            // The receiver is gone only while the server ends.
            let _ = events.send(event);
        }
    }
}

/// Runs slow or blocking work off the runtime's thread.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> crate::error::Result<T> + Send + 'static,
) -> crate::error::Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or(Err(crate::error::Error::Internal))
}
