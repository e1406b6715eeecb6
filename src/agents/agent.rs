//! What the rest of the program asks of a coding agent.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::adapter::Adapter;
use super::databases::SessionDatabases;
use super::files::folders::{SessionFolder, is_in_workspace, search_first_records};
use super::files::input::TranscriptFile;
use super::files::record_session::RecordSession;
use super::hook_protocol::{DefaultHookProtocol, HookProtocol};
use crate::actions::Toolset;
use crate::conversation::ConversationSource;

pub trait Agent: Sync {
    /// The name in the protocol and in the store.
    fn source(&self) -> ConversationSource;

    /// The name that users know.
    fn display_name(&self) -> &'static str;

    /// The names of its tools, and the wrappers around their results.
    fn toolset(&self) -> &'static dyn Toolset;

    /// What `install` puts into the agent.
    fn adapter(&self) -> Option<&'static dyn Adapter> {
        None
    }

    /// Whether the agent wrote this record, which is one of the first in a file.
    fn recognises(&self, record: &Value) -> bool;

    /// A session without records, which is then given those of `file`.
    fn empty_session(&self, file: Option<Arc<TranscriptFile>>) -> Box<dyn RecordSession>;

    /// For an agent whose folders hold databases of many sessions, and not a file for each.
    fn databases(&self) -> Option<&'static dyn SessionDatabases> {
        None
    }

    /// The folders in which the agent may keep sessions of `workspace`.
    fn session_folders(&self, workspace: &Path) -> Vec<SessionFolder>;

    /// Whether a file in one of those folders, or a session in a database, is a session of the user's in `workspace`.
    fn sessions_in(&self, file: &Path, workspace: &Path) -> SessionsInFile;

    fn hook_protocol(&self) -> &'static dyn HookProtocol {
        &DefaultHookProtocol
    }

    /// The folder in which a session began.
    fn working_folder(&self, session: &Path) -> Option<PathBuf> {
        search_first_records(session, |record| record["cwd"].as_str().map(PathBuf::from))
    }

    /// The session whose shell started this process, as the agent's environment variables name it.
    fn calling_session(&self) -> Option<SessionReference> {
        None
    }

    fn new_session_id(&self) -> String;

    /// A path at which the agent finds a new session, or `None` if the home folder is unknown.
    ///
    /// The agent may run with other environment variables than we do. So if the `parent` session lies in a
    /// proper place, the fork goes there too.
    fn fork_path(&self, session_id: &str, cwd: &Path, parent: Option<&Path>) -> Option<PathBuf>;

    /// The command that resumes the session at `path`. `at_fork_path` tells whether `fork_path` chose that place.
    fn resume_command(&self, session_id: &str, path: &Path, at_fork_path: bool) -> Option<Vec<String>>;

    /// What the user can type into the running agent to go over to a session at its `fork_path`.
    fn resume_input(&self, _session_id: &str) -> Option<String> {
        None
    }

    /// The name of the agent's process, if the agent opens a session without writing to its file.
    fn silent_process_name(&self) -> Option<&'static str> {
        None
    }

    /// The folder in which the agent keeps state of the session at `path`, which a fork takes along.
    fn state_folder(&self, _session_id: &str, _path: &Path) -> Option<PathBuf> {
        None
    }
}

pub enum SessionReference {
    Path(PathBuf),
    Id(String),
}

impl SessionReference {
    pub fn from_id_variable(name: &str) -> Option<Self> {
        match std::env::var(name) {
            Ok(id) if !id.is_empty() => Some(Self::Id(id)),
            _ => None,
        }
    }
}

pub enum SessionsInFile {
    /// The file is one session of the workspace.
    Own,
    /// The file is a session of another folder, or of a subagent.
    Foreign,
    /// A new file does not name its folder yet.
    Undecided,
}

impl SessionsInFile {
    /// The answer for a file of one session, which ran in `cwd`.
    pub fn by_working_folder(cwd: &Path, workspace: &Path) -> Self {
        if is_in_workspace(cwd, workspace) { Self::Own } else { Self::Foreign }
    }
}
