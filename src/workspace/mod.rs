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
pub mod params;
pub mod place;
mod prefire;
mod reading;
mod recall;
mod replica;
pub mod results;
mod run;
mod shelf;
mod snapshot;
mod summarise;
mod undo;
mod usage;
mod workflow;

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{SystemTime, UNIX_EPOCH};

use dashmap::DashMap;
use parking_lot::{Mutex, RwLock};
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use handle::Handle;
pub use live::Live;
pub use reading::EditorModels;
use results::Event;
pub use run::Control;

use crate::settings::{Places, Settings};
pub use crate::store::Key;
use crate::store::Store;

pub const DEFAULT_CONVERSATION: &str = "default";

pub struct Hub {
    store: Arc<Store>,
    settings: RwLock<Arc<Settings>>,
    conversations: DashMap<Key, Arc<Handle>>,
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

impl Hub {
    /// Must be called inside the runtime.
    pub fn new(places: &Places, settings: Settings, events: Option<UnboundedSender<Event>>) -> Arc<Self> {
        Arc::new(Self {
            store: Arc::new(Store::new(&places.data)),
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

    pub fn conversation(self: &Arc<Self>, key: Key) -> Arc<Handle> {
        Arc::clone(&self.conversations.entry(key.clone()).or_insert_with(|| Handle::new(self, key)))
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

    fn open_conversations(&self) -> Vec<Arc<Handle>> {
        self.conversations.iter().map(|entry| Arc::clone(entry.value())).collect()
    }

    fn emit(&self, event: Event) {
        if let Some(events) = &self.events {
            // The receiver is gone only while the server ends.
            let _ = events.send(event);
        }
    }
}

fn micros(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_micros() as i64)
}

fn modified_us(path: &Path) -> Option<i64> {
    path.metadata().and_then(|metadata| metadata.modified()).ok().map(micros)
}

fn now_us() -> i64 {
    micros(SystemTime::now())
}

fn now_ms() -> i64 {
    now_us() / 1000
}

/// Runs slow or blocking work off the runtime's thread.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> crate::error::Result<T> + Send + 'static,
) -> crate::error::Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or(Err(crate::error::Error::Internal))
}
