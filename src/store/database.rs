//! The logs of all conversations, in one SQLite file that several processes share.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode};

use super::version::{self, FORMAT_VERSION};
use super::{StoreError, Transaction, cannot_write, connect};
use crate::error::{Error, ErrorKind, Result};

/// Nothing is opened before it is needed, and nothing is created by reading.
pub struct Store {
    folder: PathBuf,
    path: PathBuf,
    /// There is one connection for writing, because threads wait for a mutex more fairly than for SQLite's lock.
    writer: Mutex<Option<Connection>>,
    readers: Mutex<Vec<Connection>>,
    /// Whether the file has been checked for damage. This mutex is also held while connecting. The thread
    /// that creates the file closes it again, and on Unix that would release the locks of other threads.
    checked: Mutex<bool>,
    damaged: AtomicBool,
    has_written: AtomicBool,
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
            has_written: AtomicBool::new(false),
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
            Err(error) if error.is_unwritable() && self.is_checkpointed() => {
                let read = |opened: Option<Connection>| opened.map(|it| transact(&it, Access::Read, read)).transpose();
                return connect::open_immutable(&self.path).and_then(read).map_err(|error| self.explain(error));
            }
            opened => opened.map_err(|error| self.explain(error))?,
        };
        let result = transact(&connection, Access::Read, read);
        self.readers.lock().push(connection);
        result.map(Some).map_err(|error| self.explain(error))
    }

    /// As [`Self::read`], for a few rows. It uses the writer's connection if that is free, because each
    /// commit empties the page cache of every other connection.
    pub fn read_quickly<T>(&self, read: impl FnOnce(&Transaction) -> Result<T, StoreError>) -> Result<Option<T>> {
        if let Some(Some(connection)) = self.writer.try_lock().as_deref() {
            return transact(connection, Access::Read, read).map(Some).map_err(|error| self.explain(error));
        }
        self.read(read)
    }

    /// The workspaces that store a conversation of this name.
    pub fn workspaces_with(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.read(|transaction| transaction.workspaces_with(name))?.unwrap_or_default())
    }

    /// Runs `write` while no other process writes, and stores all of it or nothing.
    pub fn write<T>(&self, write: impl FnOnce(&Transaction) -> Result<T, StoreError>) -> Result<T> {
        let result = self.with_writer(|connection| transact(connection, Access::Write, write))?;
        // A migration frees much of the file, and SQLite cannot give that back inside a transaction. Every process
        // looks once, because the one that migrated may have been killed before it got here.
        if !self.has_written.swap(true, Ordering::Relaxed)
            && self.with_writer(connect::has_much_free_space).unwrap_or(false)
            && let Err(error) = self.erase_deleted_text(true)
        {
            tracing::warn!("cannot shrink the store: {error}");
        }
        Ok(result)
    }

    /// Removes deleted text from the write-ahead log too. With `shrink`, the file also gives its space back.
    pub fn erase_deleted_text(&self, shrink: bool) -> Result<()> {
        self.with_writer(|connection| {
            if shrink {
                connection.execute_batch("VACUUM")?;
            }
            connect::truncate_write_ahead_log(connection)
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
        connection.and_then(|connection| work(writer.insert(connection))).map_err(|error| self.explain(error))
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

    fn explain(&self, error: StoreError) -> Error {
        let path = self.path.display();
        let message = match error {
            StoreError::Caller(error) => return error,
            StoreError::UnknownValue => {
                return ErrorKind::StoredByNewerRelease.error(format!(
                    "This conversation holds a value that this compaction-ls does not know, probably from a newer release. \
                     It was left as it is in {path}, and other conversations are not affected. Upgrade compaction-ls."
                ));
            }
            StoreError::NewerVersion(version) => format!(
                "The store {path} has format version {version}, from a newer compaction-ls; this one reads version \
                 {FORMAT_VERSION}. It was left as it is. Upgrade compaction-ls."
            ),
            _ if error.is_damage() => {
                self.damaged.store(true, Ordering::Relaxed);
                format!(
                    "The store {path} is damaged, and was left as it is. Restore it from a backup or move it away, then restart."
                )
            }
            _ => match error.sqlite_code() {
                Some(ErrorCode::DatabaseBusy) => format!("Another process keeps the store {path} locked. Try again."),
                Some(ErrorCode::DiskFull) => {
                    format!("The disk of {path} is full, and nothing was stored. Free some space and try again.")
                }
                _ => return cannot_write(&self.folder, &error),
            },
        };
        ErrorKind::Storage.error(message)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
}

/// Rolls back a transaction that is still open after an error or a panic.
struct RollbackGuard<'a>(&'a Connection);

impl Drop for RollbackGuard<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            let _ = self.0.execute_batch("ROLLBACK");
        }
    }
}

fn transact<T>(
    connection: &Connection,
    access: Access,
    work: impl FnOnce(&Transaction) -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    connection.prepare_cached(if access == Access::Write { "BEGIN IMMEDIATE" } else { "BEGIN" })?.execute([])?;
    let _guard = RollbackGuard(connection);
    let is_current = version::check(connection)? == FORMAT_VERSION;
    if !is_current && access == Access::Write {
        version::migrate(connection)?;
    }
    let result = work(&Transaction { connection, shares_rows: is_current || access == Access::Write })?;
    connection.prepare_cached("COMMIT")?.execute([])?;
    Ok(result)
}
