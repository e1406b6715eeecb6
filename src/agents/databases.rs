//! What all agents share that keep many sessions in one SQLite database.
//!
//! Such a session has the path `DATABASE/SESSION_ID`. No file is there, so only this module and the agent can tell
//! whether it exists and when it changed.

use std::path::{Path, PathBuf};

use super::session::SessionReader;
use crate::error::Result;

/// SQLite writes to a log beside the database, whose name has this ending.
const LOG_ENDING: &str = "-wal";

pub trait SessionDatabases: Sync {
    /// The user's sessions in a file of the agent's folders, as far as `is_wanted` accepts their working folder.
    fn list(&self, database: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Vec<DatabaseSession>>;

    /// The path of the user's session with this id.
    fn path_of(&self, session_id: &str) -> Option<PathBuf>;

    /// `None` if `path` is no session of this agent.
    fn find(&self, path: &Path) -> Option<DatabaseSession>;

    /// `None` for a path that is not this agent's, which is then read as a file of records.
    fn open(&self, path: &Path) -> Option<Result<Box<dyn SessionReader>>>;
}

pub struct DatabaseSession {
    pub path: PathBuf,
    pub cwd: PathBuf,
    pub modified_us: i64,
    /// It is another number after each change to the session.
    pub version: u64,
}

/// The file that holds the session at `path`.
pub fn containing_file(path: &Path) -> &Path {
    match path.parent() {
        Some(database) if database.is_file() => database,
        _ => path,
    }
}

pub fn log_of(database: &Path) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(LOG_ENDING);
    path.into()
}

/// The database for its log, and any other file for itself.
pub fn changed_file(written: &Path) -> &Path {
    written.to_str().and_then(|path| path.strip_suffix(LOG_ENDING)).map_or(written, Path::new)
}
