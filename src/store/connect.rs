//! Opens the database. Nothing is written before it is known to be ours, whole and of a version that we know.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};
use url::Url;

use super::StoreError;
use super::version::FORMAT_VERSION;
use crate::private;

/// The letters "CMPL", which mark the database as ours.
const APPLICATION_ID: i64 = 0x434d_504c;
/// Another process may be importing a large file.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
/// A check reads the whole file. Damage in a larger one shows when a request meets it.
const LARGEST_CHECKED_BYTES: u64 = 32 << 20;
const FEWEST_PAGES_TO_FREE: i64 = 16;

pub fn open(path: &Path, check: bool) -> Result<Connection, StoreError> {
    if !path.exists() {
        // SQLite gives its other files the permissions of this one.
        private::open(path)?;
    }
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // Otherwise a query with a range is planned again whenever its values change.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    if is_blank(&connection)? {
        create(&connection, path)?;
    } else if check && path.metadata()?.len() <= LARGEST_CHECKED_BYTES {
        let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(StoreError::Damaged);
        }
    }
    // With NORMAL, a commit reaches the operating system before it is acknowledged, so it survives a kill.
    connection
        .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8388608")?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    Ok(connection)
}

/// Opens the database without SQLite's working files, which cannot be made on a full disk or in a
/// read-only folder, as in an agent's sandbox. Returns `None` for a blank database.
pub fn open_immutable(path: &Path) -> Result<Option<Connection>, StoreError> {
    let uri = Url::from_file_path(path).map_err(|()| StoreError::Io(std::io::ErrorKind::InvalidFilename.into()))?;
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(format!("{uri}?immutable=1"), flags)?;
    Ok((!is_blank(&connection)?).then_some(connection))
}

/// Moves the write-ahead log into the database, and cuts it to nothing.
pub fn truncate_write_ahead_log(connection: &Connection) -> Result<(), StoreError> {
    retry_while_busy(|| match connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
        false => Ok(()),
        true => Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_BUSY), None)),
    })
}

/// Whether so much of the file is unused that it is worth writing it anew.
pub fn has_much_free_space(connection: &Connection) -> Result<bool, StoreError> {
    let pages = |pragma: &str| connection.pragma_query_value(None, pragma, |row| row.get::<_, i64>(0));
    let free = pages("freelist_count")?;
    Ok(free >= FEWEST_PAGES_TO_FREE && free * 4 > pages("page_count")?)
}

/// A few statements ignore SQLite's busy timeout, so we wait for other processes ourselves.
fn retry_while_busy(attempt: impl Fn() -> rusqlite::Result<()>) -> Result<(), StoreError> {
    let started = Instant::now();
    while let Err(error) = attempt() {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || started.elapsed() > BUSY_TIMEOUT {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

/// Fails for a database that is neither blank nor ours.
fn is_blank(connection: &Connection) -> Result<bool, StoreError> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| Ok((row.get(0)?, row.get(1)?, row.get::<_, i64>(2)?)))? {
        (0, 0, 0) => Ok(true),
        (APPLICATION_ID, 1..=FORMAT_VERSION, _) => Ok(false),
        (_, version, _) if version > FORMAT_VERSION => Err(StoreError::NewerVersion(version)),
        _ => Err(StoreError::Damaged),
    }
}

fn create(connection: &Connection, path: &Path) -> Result<(), StoreError> {
    // SQLite does not wait for others when it switches to WAL, so creators take turns.
    let turn = private::open(&path.with_file_name("locks").join("create"))?;
    turn.lock()?;
    if is_blank(connection)? {
        let schema = concat!(include_str!("schema.sql"), include_str!("version_2.sql"));
        retry_while_busy(|| connection.execute_batch("PRAGMA journal_mode = WAL"))?;
        connection.execute_batch(&format!(
            "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE; {schema}
             PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
        ))?;
    }
    Ok(())
}
