//! Tells which sessions have changed when a database was written to.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::databases::{DatabaseSession, SessionDatabases};
use super::files::folders::is_in_workspace;

/// SQLite shows a commit only after it has written the log, and that last step raises no file event. So we look
/// this long after a write. It also limits how often we look while the agent is busy.
const SETTLE_TIME: Duration = Duration::from_millis(100);

pub struct DatabaseWatch {
    databases: &'static dyn SessionDatabases,
    path: PathBuf,
    versions: FxHashMap<PathBuf, u64>,
    last_write: Option<Instant>,
    next_look: Option<Instant>,
    is_unreadable: bool,
}

impl DatabaseWatch {
    pub fn new(databases: &'static dyn SessionDatabases, path: PathBuf) -> Self {
        let versions = FxHashMap::default();
        Self { databases, path, versions, last_write: None, next_look: None, is_unreadable: false }
    }

    pub fn note_write(&mut self) {
        self.last_write = Some(Instant::now());
        self.next_look.get_or_insert(Instant::now() + SETTLE_TIME);
    }

    pub fn next_look(&self) -> Option<Instant> {
        self.next_look
    }

    /// The sessions that are new or changed since the last look, oldest first, and the paths of those that are gone.
    pub fn look(&mut self, workspace: &Path) -> (Vec<DatabaseSession>, Vec<PathBuf>) {
        self.next_look = self.last_write.map(|time| time + SETTLE_TIME).filter(|time| *time > Instant::now());
        let mut sessions = match self.databases.list(&self.path, &|cwd| is_in_workspace(cwd, workspace)) {
            Ok(sessions) => sessions,
            Err(_) if !self.path.exists() => Vec::new(),
            Err(error) => {
                if !std::mem::replace(&mut self.is_unreadable, true) {
                    tracing::warn!("{error}");
                }
                return Default::default();
            }
        };
        self.is_unreadable = false;
        let versions = sessions.iter().map(|session| (session.path.clone(), session.version)).collect();
        let mut earlier = std::mem::replace(&mut self.versions, versions);
        sessions.retain(|session| earlier.remove(&session.path) != Some(session.version));
        sessions.sort_by_key(|session| session.modified_us);
        (sessions, earlier.into_keys().collect())
    }
}
