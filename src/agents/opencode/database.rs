//! The queries on opencode's database. It also holds the user's credentials, so we ask only for the tables of sessions.

use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde_json::Value;
use url::Url;

use crate::agents::databases::{DatabaseSession, log_of};
use crate::error::{Error, ErrorKind, Result};
use crate::json;

/// A writer never makes a reader wait. Only the recovery of the log after a crash does.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);

/// One consistent view of the database. It is short-lived, so that opencode can empty its log.
pub struct Database {
    connection: Connection,
    path: PathBuf,
}

pub struct SessionRow {
    pub directory: String,
    pub title: String,
    pub is_subagent: bool,
    /// The first message that the user has undone. opencode deletes it and the later ones with the next prompt.
    pub reverted_from: Option<String>,
}

/// A message's id, and a number that changes with the message and with each of its parts.
pub type MessageVersion = (String, u64);

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let real_path = dunce::canonicalize(path).ok().filter(|path| path.is_file());
        let Some((mut uri, real_path)) = real_path.and_then(|path| Some((Url::from_file_path(&path).ok()?, path)))
        else {
            return Err(ErrorKind::NotFound.error(format!("{} does not exist", path.display())));
        };
        // Without a log opencode is not running. An ordinary reader would then make a log and leave it behind.
        if !log_of(&real_path).exists() {
            uri.set_query(Some("immutable=1"));
        }
        let connect = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
            let connection = Connection::open_with_flags(uri.as_str(), flags)?;
            connection.busy_timeout(BUSY_TIMEOUT)?;
            connection.execute_batch("BEGIN")?;
            Ok(connection)
        };
        Ok(Self { connection: connect().map_err(|error| failure(path, &error))?, path: path.to_owned() })
    }

    /// The user's own sessions whose working folder `is_wanted` accepts.
    pub fn sessions(&self, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Vec<DatabaseSession>> {
        // A database that opencode has only just made has no tables yet.
        if self.row("SELECT 1 FROM sqlite_schema LIMIT 1", [], |_| Ok(()))?.is_none() {
            return Ok(Vec::new());
        }
        // This names the columns that we need, so a database without them is refused even if no session is wanted.
        self.activity("")?;
        let query = "SELECT id, directory FROM session WHERE parent_id IS NULL";
        let rows: Vec<(String, String)> = self.rows(query, [], |row| row.try_into())?;
        let (mut sessions, mut verdicts) = (Vec::new(), FxHashMap::default());
        for (id, directory) in &rows {
            if *verdicts.entry(directory).or_insert_with(|| is_wanted(Path::new(directory))) {
                sessions.extend(self.activity(id)?);
            }
        }
        Ok(sessions)
    }

    /// It reads only the session's last message. `None` for a session without messages.
    pub fn activity(&self, session_id: &str) -> Result<Option<DatabaseSession>> {
        let query =
            "SELECT directory, max(session.time_updated, last.time_updated, coalesce(max(part.time_updated), 0)),
                    last.id, octet_length(last.data) + total(octet_length(part.data))
             FROM session
             JOIN message AS last ON last.id =
                (SELECT id FROM message WHERE session_id = ?1 ORDER BY time_created DESC, id DESC LIMIT 1)
             LEFT JOIN part ON part.message_id = last.id
             WHERE session.id = ?1 GROUP BY last.id";
        let row: Option<(String, i64, String, f64)> = self.row(query, [session_id], |row| row.try_into())?;
        let Some((directory, modified_ms, last_id, bytes)) = row else { return Ok(None) };
        Ok(Some(DatabaseSession {
            path: self.path.join(session_id),
            cwd: directory.into(),
            modified_us: modified_ms.saturating_mul(1000),
            version: hash((modified_ms, last_id, bytes.to_bits(), self.event_count(session_id))),
        }))
    }

    /// It grows with every change that opencode makes to the session. Older versions keep no such count.
    pub fn event_count(&self, session_id: &str) -> Option<i64> {
        let query = "SELECT seq FROM event_sequence WHERE aggregate_id = ?";
        self.row(query, [session_id], |row| row.get(0)).ok()?
    }

    pub fn session(&self, session_id: &str) -> Result<Option<SessionRow>> {
        self.row(
            "SELECT directory, title, parent_id IS NOT NULL, revert FROM session WHERE id = ?",
            [session_id],
            |row| {
                let reverted_from = parsed(row, 3).ok().and_then(|revert| reverted_from(&revert));
                Ok(SessionRow { directory: row.get(0)?, title: row.get(1)?, is_subagent: row.get(2)?, reverted_from })
            },
        )
    }

    /// In opencode's order. SQLite knows the lengths without reading the texts.
    pub fn message_versions(&self, session_id: &str) -> Result<Vec<MessageVersion>> {
        let query = "SELECT message.id, message.time_updated, octet_length(message.data),
                    total(part.time_updated), total(octet_length(part.data))
             FROM message LEFT JOIN part ON part.message_id = message.id
             WHERE message.session_id = ? GROUP BY message.time_created, message.id
             ORDER BY message.time_created, message.id";
        self.rows(query, [session_id], |row| {
            let (id, updated, bytes, parts_updated, parts_bytes): (String, i64, i64, f64, f64) = row.try_into()?;
            Ok((id, hash((updated, bytes, parts_updated.to_bits(), parts_bytes.to_bits()))))
        })
    }

    /// The message's own fields and its parts. A text that is not JSON gives null.
    pub fn message(&self, message_id: &str) -> Result<(Value, Vec<Value>)> {
        let data = |row: &Row| Ok(parsed(row, 0).unwrap_or_default());
        let info = self.row("SELECT data FROM message WHERE id = ?", [message_id], data)?;
        let parts = self.rows("SELECT data FROM part WHERE message_id = ? ORDER BY id", [message_id], data)?;
        Ok((info.unwrap_or_default(), parts))
    }

    fn row<T>(
        &self,
        query: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let row = self.connection.prepare_cached(query).and_then(|mut query| query.query_row(params, read).optional());
        row.map_err(|error| failure(&self.path, &error))
    }

    fn rows<T>(
        &self,
        query: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows = self.connection.prepare_cached(query).and_then(|mut query| query.query_map(params, read)?.collect());
        rows.map_err(|error| failure(&self.path, &error))
    }
}

/// Where only the last parts of a message are undone, we count it as whole.
pub fn reverted_from(revert: &Value) -> Option<String> {
    revert["messageID"].as_str().map(str::to_owned)
}

fn parsed(row: &Row, column: usize) -> Result<Value, ()> {
    json::parse(row.get_ref(column).map_err(drop)?.as_bytes().map_err(drop)?).map_err(drop)
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn failure(path: &Path, error: &rusqlite::Error) -> Error {
    let path = path.display();
    let unknown_layout = |cause: &dyn std::fmt::Display| {
        ErrorKind::Unreadable.error(format!(
            "{path} does not have the tables of opencode that this release knows ({cause}). Upgrade compaction-ls, \
             or give it the output of `opencode export`."
        ))
    };
    match (error, error.sqlite_error_code()) {
        // The full message would hold the whole query.
        (rusqlite::Error::SqlInputError { msg, .. }, _) => unknown_layout(msg),
        (_, Some(ErrorCode::Unknown) | None) => unknown_layout(error),
        (_, Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)) => {
            ErrorKind::Busy.error(format!("{path} is locked by another program. Try again."))
        }
        _ => ErrorKind::Unreadable.error(format!("cannot read {path}: {error}")),
    }
}
