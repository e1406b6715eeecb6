//! How opencode names, finds and resumes its sessions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::actions::OpencodeTools;
use super::branch::SOURCE;
use super::database_reader::{OpencodeDatabases, locate};
use super::hooks::OpencodeHooks;
use super::install::OpencodeAdapter;
use super::session::OpencodeSession;
use super::{folders, fork};
use crate::actions::Toolset;
use crate::agents::adapter::Adapter;
use crate::agents::agent::{Agent, SessionReference, SessionsInFile};
use crate::agents::databases::SessionDatabases;
use crate::agents::files::folders::{FolderLayout, SessionFolder};
use crate::agents::files::input::TranscriptFile;
use crate::agents::files::record_session::RecordSession;
use crate::agents::hook_protocol::HookProtocol;
use crate::conversation::ConversationSource;

pub struct Opencode;

impl Agent for Opencode {
    fn source(&self) -> ConversationSource {
        SOURCE
    }

    fn display_name(&self) -> &'static str {
        "opencode"
    }

    fn toolset(&self) -> &'static dyn Toolset {
        &OpencodeTools
    }

    fn adapter(&self) -> Option<&'static dyn Adapter> {
        Some(&OpencodeAdapter)
    }

    fn recognises(&self, record: &Value) -> bool {
        record["info"].is_object() && record.get("parts").is_some()
    }

    fn empty_session(&self, _file: Option<Arc<TranscriptFile>>) -> Box<dyn RecordSession> {
        Box::new(OpencodeSession::default())
    }

    fn databases(&self) -> Option<&'static dyn SessionDatabases> {
        Some(&OpencodeDatabases)
    }

    fn session_folders(&self, _workspace: &Path) -> Vec<SessionFolder> {
        let folder = |path| SessionFolder { path, layout: FolderLayout::Flat, file_endings: folders::DATABASE_ENDINGS };
        Vec::from_iter(folders::database_folder().map(folder))
    }

    fn sessions_in(&self, session: &Path, workspace: &Path) -> SessionsInFile {
        match self.working_folder(session) {
            Some(cwd) => SessionsInFile::by_working_folder(&cwd, workspace),
            None => SessionsInFile::Foreign,
        }
    }

    fn hook_protocol(&self) -> &'static dyn HookProtocol {
        &OpencodeHooks
    }

    fn working_folder(&self, session: &Path) -> Option<PathBuf> {
        Some(OpencodeDatabases.find(session)?.cwd)
    }

    /// Our plugin names the session. Without it the caller is the session that has just recorded our command.
    fn calling_session(&self) -> Option<SessionReference> {
        if let Some(SessionReference::Id(id)) = SessionReference::from_id_variable("OPENCODE_SESSION_ID") {
            return Some(match locate(&id) {
                Ok(Some((path, _))) => SessionReference::Path(path),
                _ => SessionReference::Id(id),
            });
        }
        std::env::var_os("OPENCODE_PID")?;
        let sessions = folders::users_databases().filter_map(|path| OpencodeDatabases.list(&path, &|_| true).ok());
        Some(SessionReference::Path(sessions.flatten().max_by_key(|session| session.modified_us)?.path))
    }

    fn new_session_id(&self) -> String {
        fork::new_session_id()
    }

    fn fork_path(&self, session_id: &str, _cwd: &Path, _parent: Option<&Path>) -> Option<PathBuf> {
        Some(folders::data_folder()?.join("compaction-ls-forks").join(format!("{session_id}.json")))
    }

    /// It takes two commands, and so a shell.
    fn resume_command(&self, session_id: &str, path: &Path, _at_fork_path: bool) -> Option<Vec<String>> {
        let path = path.to_string_lossy();
        let words: &[&str] = if cfg!(windows) {
            &["cmd", "/c", "opencode", "import", &path, "&&", "opencode", "--session", session_id]
        } else {
            &[
                "sh",
                "-c",
                r#"opencode import "$1" && shift && exec opencode "$@""#,
                "sh",
                &path,
                "--session",
                session_id,
            ]
        };
        Some(words.iter().map(|word| (*word).to_owned()).collect())
    }
}
