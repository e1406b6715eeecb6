//! How Codex names, finds and resumes its sessions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use super::actions::CodexTools;
use super::adapter::{CodexAdapter, CodexHooks};
use super::folders::{FILE_ENDINGS, sessions_folder};
use super::read::SOURCE;
use super::session::CodexSession;
use crate::actions::Toolset;
use crate::agents::adapter::Adapter;
use crate::agents::agent::{Agent, SessionReference, SessionsInFile};
use crate::agents::files::folders::{FolderLayout, SessionFolder, search_first_records};
use crate::agents::files::input::TranscriptFile;
use crate::agents::files::record_session::RecordSession;
use crate::agents::hook_protocol::HookProtocol;
use crate::conversation::ConversationSource;
use crate::json;

pub struct Codex;

impl Agent for Codex {
    fn source(&self) -> ConversationSource {
        SOURCE
    }

    fn display_name(&self) -> &'static str {
        "Codex"
    }

    fn toolset(&self) -> &'static dyn Toolset {
        &CodexTools
    }

    fn recognises(&self, record: &Value) -> bool {
        !json::kind(record).is_empty() && record["payload"].is_object()
    }

    fn empty_session(&self, file: Option<Arc<TranscriptFile>>) -> Box<dyn RecordSession> {
        Box::new(CodexSession::new(file))
    }

    fn session_folders(&self, _workspace: &Path) -> Vec<SessionFolder> {
        let folder = |path| SessionFolder { path, layout: FolderLayout::ByDate, file_endings: FILE_ENDINGS };
        Vec::from_iter(sessions_folder(None).map(folder))
    }

    fn sessions_in(&self, file: &Path, workspace: &Path) -> SessionsInFile {
        let found = search_first_records(file, |record| {
            let header = &record["payload"];
            let cwd = Path::new(header["cwd"].as_str()?);
            match header["source"].get("subagent") {
                Some(_) => Some(SessionsInFile::Foreign),
                None => Some(SessionsInFile::by_working_folder(cwd, workspace)),
            }
        });
        found.unwrap_or(SessionsInFile::Undecided)
    }

    fn working_folder(&self, session: &Path) -> Option<PathBuf> {
        search_first_records(session, |record| record["payload"]["cwd"].as_str().map(PathBuf::from))
    }

    /// The thread's id is the one in the file's name. A subagent's `CODEX_SESSION_ID` may be its parent's.
    fn calling_session(&self) -> Option<SessionReference> {
        SessionReference::from_id_variable("CODEX_THREAD_ID")
    }

    fn adapter(&self) -> Option<&'static dyn Adapter> {
        Some(&CodexAdapter)
    }

    fn hook_protocol(&self) -> &'static dyn HookProtocol {
        &CodexHooks
    }

    fn new_session_id(&self) -> String {
        Uuid::now_v7().to_string()
    }

    fn fork_path(&self, session_id: &str, _cwd: &Path, parent: Option<&Path>) -> Option<PathBuf> {
        let now = Timestamp::now();
        let day = ["%Y", "%m", "%d"].map(|part| now.strftime(part).to_string());
        let file = format!("rollout-{}-{session_id}.jsonl", now.strftime("%Y-%m-%dT%H-%M-%S"));
        Some(sessions_folder(parent)?.join(PathBuf::from_iter(day)).join(file))
    }

    fn resume_command(&self, session_id: &str, _path: &Path, at_fork_path: bool) -> Option<Vec<String>> {
        // Codex finds sessions only in its own folder.
        if at_fork_path { Some(vec!["codex".into(), "resume".into(), session_id.into()]) } else { None }
    }
}
