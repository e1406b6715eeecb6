//! Which sessions have an adapter that takes requests now, and the signal that wakes it.
//!
//! A listener is a process that an adapter keeps waiting. It holds the lock of an empty file in `running`, whose name
//! says all that is known of it. The system frees the lock of a process that dies. The request itself is in the store.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use super::cannot_write;
use crate::error::Result;
use crate::private;

/// A listener ends whenever it has an answer, and its adapter then starts the next one. Meanwhile its file counts
/// without a lock, which a time of modification in the future says.
const TIME_FOR_NEXT_LISTENER: Duration = Duration::from_secs(5);
const SIGNAL_EXTENSION: &str = "request";

/// A session as file names spell it: the agent's name, and a hash of the conversation's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SessionFileStem(String);

impl SessionFileStem {
    pub fn new(agent: &str, conversation: &str) -> Self {
        Self(format!("{agent}_{}", hash(conversation)))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listener {
    pub session: SessionFileStem,
    /// The same for all listeners of one adapter; see [`adapter_tag`].
    pub adapter: String,
    /// The agent's process.
    pub pid: Option<u32>,
}

impl Listener {
    fn from_path(path: &Path) -> Option<Self> {
        let parts: Vec<&str> = path.file_name()?.to_str()?.split('.').collect();
        let [session, adapter, pid, _unique] = parts[..] else { return None };
        Some(Self { session: SessionFileStem(session.to_owned()), adapter: adapter.to_owned(), pid: pid.parse().ok() })
    }

    fn new_file_name(&self) -> String {
        let pid = self.pid.map_or("unknown".to_owned(), |pid| pid.to_string());
        format!("{}.{}.{pid}.{}", self.session.0, self.adapter, uuid::Uuid::new_v4().simple())
    }
}

/// An adapter's id in a form that is safe in a file name.
pub fn adapter_tag(adapter_id: &str) -> String {
    hash(adapter_id)
}

fn hash(text: &str) -> String {
    format!("{:016x}", xxh3_64(text.as_bytes()))
}

pub struct Listeners {
    folder: PathBuf,
}

impl Listeners {
    pub fn new(data_folder: &Path) -> Self {
        Self { folder: data_folder.join("running") }
    }

    /// Takes the place of the adapter's earlier listener, and clears away those that have died.
    pub fn register(&self, listener: &Listener) -> Result<Registration> {
        let path = self.folder.join(listener.new_file_name());
        // The file gets its name only once it is locked, so that nobody takes it for a dead one.
        let create = || -> io::Result<File> {
            let file = self.unnamed_file()?;
            file.as_file().lock()?;
            Ok(file.persist(&path)?)
        };
        let file = create().map_err(|error| cannot_write(&self.folder, &error))?;
        for (other_path, other) in self.files() {
            if other_path != path && (other.adapter == listener.adapter || !is_alive(&other_path)) {
                let _ = fs::remove_file(other_path);
            }
        }
        Ok(Registration { file, path })
    }

    /// Sorted, with one for each adapter.
    pub fn alive(&self) -> Vec<Listener> {
        let mut alive: Vec<Listener> =
            self.files().filter(|(path, _)| is_alive(path)).map(|(_, listener)| listener).collect();
        alive.sort();
        alive.dedup();
        alive
    }

    pub fn of_session(&self, session: &SessionFileStem) -> Vec<Listener> {
        let files = self.files().filter(|(path, listener)| listener.session == *session && is_alive(path));
        files.map(|(_, listener)| listener).collect()
    }

    /// Makes all listeners of an agent end for good.
    pub fn dismiss(&self, agent: &str) {
        for (path, listener) in self.files() {
            if listener.session.0.rsplit_once('_').is_some_and(|(name, _)| name == agent) {
                let _ = fs::remove_file(path);
            }
        }
    }

    pub fn signal(&self, session: &SessionFileStem, request_id: &str) -> Result<()> {
        let write = || -> io::Result<()> {
            let mut file = self.unnamed_file()?;
            file.write_all(request_id.as_bytes())?;
            file.persist(self.signal_path(session))?;
            Ok(())
        };
        write().map_err(|error| cannot_write(&self.folder, &error))
    }

    /// The id of the session's request that has not ended yet.
    pub fn signalled(&self, session: &SessionFileStem) -> Option<String> {
        fs::read_to_string(self.signal_path(session)).ok()
    }

    /// A signal that stays only makes an adapter ask in vain, so an error is ignored.
    pub fn withdraw_signal(&self, session: &SessionFileStem, request_id: &str) {
        if self.signalled(session).as_deref() == Some(request_id) {
            let _ = fs::remove_file(self.signal_path(session));
        }
    }

    fn signal_path(&self, session: &SessionFileStem) -> PathBuf {
        self.folder.join(format!("{}.{SIGNAL_EXTENSION}", session.0))
    }

    fn unnamed_file(&self) -> io::Result<tempfile::NamedTempFile> {
        private::create_folder(&self.folder)?;
        tempfile::NamedTempFile::new_in(&self.folder)
    }

    fn files(&self) -> impl Iterator<Item = (PathBuf, Listener)> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter_map(|path| Listener::from_path(&path).map(|listener| (path, listener)))
    }
}

/// The lock is tested first, since a listener sets the time before it lets go of the lock.
fn is_alive(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| {
        matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
            || file.metadata().and_then(|metadata| metadata.modified()).is_ok_and(|time| time > SystemTime::now())
    })
}

/// This process counts as a listener for as long as it holds this.
pub struct Registration {
    file: File,
    path: PathBuf,
}

impl Registration {
    /// The adapter has started another listener, or was uninstalled.
    pub fn is_superseded(&self) -> bool {
        !self.path.exists()
    }

    /// Ends this listener, while the session goes on counting as running until the next one has started.
    pub fn expect_next_listener(self) {
        let _ = self.file.set_modified(SystemTime::now() + TIME_FOR_NEXT_LISTENER);
    }

    pub fn remove(self) {
        let _ = fs::remove_file(self.path);
    }
}
