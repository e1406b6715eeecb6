//! The logs of all conversations, in one SQLite file that several processes share.

mod connect;
mod lock;
mod log;
mod memory;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode};

pub use lock::CompactionLock;
pub use log::{ConversationListing, ConversationRow, StoredEntry, Transaction};

use crate::error::{Error, ErrorKind, Result};

#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize)]
pub struct ConversationKey {
    /// The URI of the canonical path.
    pub workspace: String,
    #[serde(rename = "conversation")]
    pub name: String,
}

/// Nothing is opened before it is needed, and nothing is created by reading.
pub struct Store {
    folder: PathBuf,
    path: PathBuf,
    /// One writer: threads queue here more fairly than they would inside SQLite.
    writer: Mutex<Option<Connection>>,
    readers: Mutex<Vec<Connection>>,
    /// Whether the file has been checked. It is held while connecting: a thread that made the file
    /// closes it again, which would release the locks that another thread's SQLite has taken on it.
    checked: Mutex<bool>,
    damaged: AtomicBool,
}

/// What can go wrong inside a transaction.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("damaged")]
    Damaged,
    #[error("format version {0}")]
    Newer(i64),
    /// The caller's own error, which ends the transaction.
    #[error(transparent)]
    Refused(#[from] Error),
}

impl Store {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            path: folder.join("store.sqlite3"),
            writer: Mutex::default(),
            readers: Mutex::default(),
            checked: Mutex::new(false),
            damaged: AtomicBool::new(false),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Reads one consistent state. `None` where nothing was ever stored.
    pub fn read<T>(&self, read: impl FnOnce(&Transaction) -> Result<T, StoreError>) -> Result<Option<T>> {
        let pooled = self.readers.lock().pop();
        if pooled.is_none() && !self.path.exists() {
            return Ok(None);
        }
        let connection = match pooled.map_or_else(|| self.connect(), Ok) {
            Err(fault) if is_unwritable(&fault) && self.is_checkpointed() => {
                let read = |frozen: Option<Connection>| frozen.map(|it| transact(&it, "BEGIN", read)).transpose();
                return connect::open_frozen(&self.path).and_then(read).map_err(|fault| self.explain(fault));
            }
            opened => opened.map_err(|fault| self.explain(fault))?,
        };
        let result = transact(&connection, "BEGIN", read);
        self.readers.lock().push(connection);
        result.map(Some).map_err(|fault| self.explain(fault))
    }

    /// As [`Self::read`], for a short look. The writer's connection serves if it is free, since every
    /// commit empties the page caches of all others.
    pub fn glance<T>(&self, read: impl FnOnce(&Transaction) -> Result<T, StoreError>) -> Result<Option<T>> {
        if let Some(Some(connection)) = self.writer.try_lock().as_deref() {
            return transact(connection, "BEGIN", read).map(Some).map_err(|fault| self.explain(fault));
        }
        self.read(read)
    }

    /// Runs `write` while no other process writes, and stores all of it or nothing.
    pub fn write<T>(&self, write: impl FnOnce(&Transaction) -> Result<T, StoreError>) -> Result<T> {
        self.with_writer(|connection| transact(connection, "BEGIN IMMEDIATE", write))
    }

    /// Makes deleted text leave the write-ahead log, and with `shrink` gives its space back.
    pub fn scrub(&self, shrink: bool) -> Result<()> {
        self.with_writer(|connection| {
            if shrink {
                connection.execute_batch("VACUUM")?;
            }
            connect::empty_log(connection)
        })
    }

    /// Folds the write-ahead log into the database, if no other process has it open.
    pub fn close(&self) {
        if !self.damaged.load(Ordering::Relaxed) {
            self.readers.lock().clear();
            self.writer.lock().take();
        }
    }

    fn with_writer<T>(&self, work: impl FnOnce(&Connection) -> Result<T, StoreError>) -> Result<T> {
        let mut writer = self.writer.lock();
        let connection = match writer.take() {
            _ if self.damaged.load(Ordering::Relaxed) => Err(StoreError::Damaged),
            Some(connection) => Ok(connection),
            None => self.connect(),
        };
        connection.and_then(|connection| work(writer.insert(connection))).map_err(|fault| self.explain(fault))
    }

    fn connect(&self) -> Result<Connection, StoreError> {
        let mut checked = self.checked.lock();
        let connection = connect::open(&self.path, !*checked)?;
        *checked = true;
        Ok(connection)
    }

    /// True if the database file alone holds everything.
    fn is_checkpointed(&self) -> bool {
        !self.path.with_extension("sqlite3-wal").metadata().is_ok_and(|log| log.len() > 0)
    }

    fn explain(&self, fault: StoreError) -> Error {
        let path = self.path.display();
        let fault =
            if matches!(&fault, StoreError::Sqlite(error) if is_damage(error)) { StoreError::Damaged } else { fault };
        let code = match &fault {
            StoreError::Sqlite(error) => error.sqlite_error_code(),
            _ => None,
        };
        ErrorKind::Storage.error(match (fault, code) {
            (StoreError::Refused(error), _) => return error,
            (StoreError::Damaged, _) => {
                self.damaged.store(true, Ordering::Relaxed);
                format!("The store {path} is damaged, and was left as it is. Restore it from a backup or move it away, then restart.")
            }
            (StoreError::Newer(version), _) => format!(
                "The store {path} has format version {version}, from a newer compaction-ls; this one reads version {}. \
                 It was left as it is. Upgrade compaction-ls.",
                connect::FORMAT_VERSION
            ),
            (_, Some(ErrorCode::DatabaseBusy)) => format!("Another process keeps the store {path} locked. Try again."),
            (_, Some(ErrorCode::DiskFull)) => format!("The disk of {path} is full, and nothing was stored. Free some space and try again."),
            (fault, _) => return self.cannot_write(&fault),
        })
    }

    pub fn cannot_write(&self, cause: &impl Display) -> Error {
        ErrorKind::Storage.error(format!(
            "Cannot use the data folder {} ({cause}), and nothing was stored. Check its free space and permissions, or set \
             COMPACTION_LS_HOME.",
            self.folder.display()
        ))
    }
}

/// Our statements fit our schema, so a missing table or a value of another type is damage too.
fn is_damage(error: &rusqlite::Error) -> bool {
    use rusqlite::Error::{IntegralValueOutOfRange, InvalidColumnType, SqlInputError};
    matches!(error, SqlInputError { .. } | InvalidColumnType(..) | IntegralValueOutOfRange(..))
        || matches!(
            error.sqlite_error_code(),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
        )
}

fn is_unwritable(fault: &StoreError) -> bool {
    use ErrorCode::{CannotOpen, DiskFull, ReadOnly, SystemIoFailure};
    match fault {
        StoreError::Sqlite(error) => {
            matches!(error.sqlite_error_code(), Some(ReadOnly | CannotOpen | DiskFull | SystemIoFailure))
        }
        other => matches!(other, StoreError::Io(_)),
    }
}

fn transact<T>(
    connection: &Connection,
    begin: &str,
    work: impl FnOnce(&Transaction) -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    /// Rolls back whatever is still open, after an error or a panic.
    struct Open<'a>(&'a Connection);
    impl Drop for Open<'_> {
        fn drop(&mut self) {
            if !self.0.is_autocommit() {
                let _ = self.0.execute_batch("ROLLBACK");
            }
        }
    }
    connection.prepare_cached(begin)?.execute([])?;
    let _open = Open(connection);
    connect::check_version(connection)?;
    let result = work(&Transaction(connection))?;
    connection.prepare_cached("COMMIT")?.execute([])?;
    Ok(result)
}
