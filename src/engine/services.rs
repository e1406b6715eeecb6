//! What all open conversations share.

use std::sync::Arc;

use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::api::events::Event;
use crate::error::{Error, Result};
use crate::settings::AppPaths;
use crate::store::{CompactionLocks, Listeners, MemoryNotes, RecalledFiles, Store};
use crate::summary::model::Model;

/// Gives the client's model of that name, or its usual one.
pub type EditorModels = Box<dyn Fn(Option<String>) -> Box<dyn Model> + Send + Sync>;

pub enum EngineMode {
    /// A client is connected. It is told of changes, and compaction starts by itself.
    Server { events: UnboundedSender<Event>, editor_models: EditorModels },
    /// Only what is asked for happens, and nobody is notified.
    Command,
}

pub struct Services {
    pub mode: EngineMode,
    pub paths: AppPaths,
    pub store: Arc<Store>,
    pub listeners: Listeners,
    pub locks: CompactionLocks,
    pub memory_notes: MemoryNotes,
    pub recalled_files: RecalledFiles,
    /// Cancelled when the process is about to end, so that no job goes on waiting for a model.
    pub stopping: CancellationToken,
    pub runtime: tokio::runtime::Handle,
    jobs: TaskTracker,
}

impl Services {
    /// Must be called inside the runtime.
    pub fn new(paths: &AppPaths, mode: EngineMode) -> Self {
        Self {
            mode,
            store: Arc::new(Store::new(&paths.data)),
            paths: paths.clone(),
            listeners: Listeners::new(&paths.data),
            locks: CompactionLocks::new(&paths.data),
            memory_notes: MemoryNotes::new(&paths.data),
            recalled_files: RecalledFiles::new(&paths.data),
            stopping: CancellationToken::new(),
            runtime: tokio::runtime::Handle::current(),
            jobs: TaskTracker::new(),
        }
    }

    pub fn is_server(&self) -> bool {
        matches!(self.mode, EngineMode::Server { .. })
    }

    pub fn emit(&self, event: Event) {
        if let EngineMode::Server { events, .. } = &self.mode {
            // The receiver is gone only while the server ends.
            let _ = events.send(event);
        }
    }

    /// Starts background work that [`Self::close`] waits for.
    pub fn spawn_job(&self, job: impl Future<Output = ()> + Send + 'static) {
        self.jobs.spawn_on(job, &self.runtime);
    }

    pub async fn close(&self) {
        self.jobs.close();
        self.jobs.wait().await;
        self.store.close();
    }
}

/// Runs slow or blocking work off the runtime's thread.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or(Err(Error::Internal))
}
