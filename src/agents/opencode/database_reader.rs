//! Finds sessions in opencode's database, and keeps one up to date by reading only the messages that changed.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::database::{Database, MessageVersion};
use super::folders::{DATABASE_ENDINGS, is_users_database, users_databases};
use super::record::Record;
use super::session::OpencodeSession;
use crate::agents::databases::{DatabaseSession, SessionDatabases, containing_file};
use crate::agents::session::{Change, Session, SessionInfo, SessionReader};
use crate::error::{ErrorKind, Result};
use crate::text::counted;

pub struct OpencodeDatabases;

impl SessionDatabases for OpencodeDatabases {
    fn list(&self, database: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Vec<DatabaseSession>> {
        if !is_users_database(database) {
            return Ok(Vec::new());
        }
        Database::open(database)?.sessions(is_wanted)
    }

    fn path_of(&self, session_id: &str) -> Option<PathBuf> {
        Some(locate(session_id).ok()??.0)
    }

    fn find(&self, path: &Path) -> Option<DatabaseSession> {
        let (database, session_id) = split(path)?;
        Database::open(database).ok()?.activity(session_id).ok()?
    }

    fn open(&self, path: &Path) -> Option<Result<Box<dyn SessionReader>>> {
        match split(path) {
            Some((database, session_id)) => Some(DatabaseReader::open(database, session_id)),
            None if is_database(path) => Some(Database::open(path).and_then(|opened| opened.sessions(&|_| false)).and(
                Err(ErrorKind::Unreadable.error(format!(
                    "{0} holds all sessions of opencode. Name one as {0}/SESSION_ID, or go to its project's folder.",
                    path.display()
                ))),
            )),
            None => None,
        }
    }
}

/// The path of the user's session with this id, and whether it is a subagent's.
pub fn locate(session_id: &str) -> Result<Option<(PathBuf, bool)>> {
    let mut outcome = Ok(None);
    for database in users_databases() {
        match Database::open(&database).and_then(|opened| opened.session(session_id)) {
            Ok(Some(row)) => return Ok(Some((database.join(session_id), row.is_subagent))),
            Ok(None) => {}
            Err(error) => outcome = Err(error),
        }
    }
    outcome
}

fn is_database(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    DATABASE_ENDINGS.iter().any(|ending| name.ends_with(ending)) && path.is_file()
}

fn split(path: &Path) -> Option<(&Path, &str)> {
    let (database, session_id) = (containing_file(path), path.file_name()?.to_str()?);
    if database != path && session_id.starts_with("ses") { Some((database, session_id)) } else { None }
}

struct DatabaseReader {
    database: PathBuf,
    session_id: String,
    session: OpencodeSession,
    /// One for each of the session's records.
    versions: Vec<MessageVersion>,
    event_count: Option<i64>,
}

impl DatabaseReader {
    fn open(database: &Path, session_id: &str) -> Result<Box<dyn SessionReader>> {
        let mut reader = Self {
            database: database.to_owned(),
            session_id: session_id.to_owned(),
            session: OpencodeSession::default(),
            versions: Vec::new(),
            event_count: None,
        };
        reader.refresh()?;
        if !reader.session.records.iter().any(Record::has_messages) {
            let cause = reader.warnings().pop().unwrap_or("It has no messages yet".to_owned());
            return Err(ErrorKind::Unreadable.error(format!("Session {session_id} holds no conversation. {cause}.")));
        }
        Ok(Box::new(reader))
    }
}

impl SessionReader for DatabaseReader {
    fn session(&self) -> &dyn Session {
        &self.session
    }

    /// opencode changes its last messages in place, so a change never counts as mere growth.
    fn refresh(&mut self) -> Result<Change> {
        let database = Database::open(&self.database)?;
        let event_count = database.event_count(&self.session_id);
        if event_count.is_some() && event_count == self.event_count {
            return Ok(Change::None);
        }
        let row = database.session(&self.session_id)?.ok_or_else(|| {
            ErrorKind::NotFound.error(format!("{} has no session {}", self.database.display(), self.session_id))
        })?;
        let versions = database.message_versions(&self.session_id)?;
        let session = &mut self.session;
        let is_same = versions == self.versions
            && row.reverted_from == session.reverted_from
            && Some(&row.title) == session.title.as_ref()
            && session.info.cwd.as_deref() == Some(Path::new(&row.directory));
        if !is_same {
            let known: FxHashMap<&MessageVersion, &Record> = self.versions.iter().zip(&session.records).collect();
            let read = |version: &MessageVersion| match known.get(version) {
                Some(record) => Ok(Record::clone(record)),
                None => database.message(&version.0).map(|(info, parts)| Record::read(&version.0, &info, &parts)),
            };
            session.records = versions.iter().map(read).collect::<Result<_>>()?;
            session.info = SessionInfo::default();
            session.info.fill_in(Some(&self.session_id), Some(&row.directory));
            (session.title, session.reverted_from) = (Some(row.title), row.reverted_from);
        }
        (self.versions, self.event_count) = (versions, event_count);
        Ok(if is_same { Change::None } else { Change::Replaced })
    }

    fn warnings(&self) -> Vec<String> {
        let mut problems =
            self.session.records.iter().filter_map(|record| Some((&record.id, record.problem.as_ref()?)));
        let Some((id, problem)) = problems.next() else { return Vec::new() };
        let count = counted(1 + problems.count(), "message");
        vec![format!("{count} could not be read in full. The first is {id}, where {problem}")]
    }
}
