//! How pi names, finds and resumes its sessions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use super::actions::PiTools;
use super::folders::{chosen_session_folders, default_sessions_folder, project_folder_name};
use super::hooks::PiHooks;
use super::install::PiAdapter;
use super::read::SOURCE;
use super::session::PiSession;
use crate::actions::Toolset;
use crate::agents::adapter::Adapter;
use crate::agents::agent::{Agent, SessionReference, SessionsInFile};
use crate::agents::files::folders::{
    FolderLayout, SessionFolder, parent_folder_named, path_variable, search_first_records,
};
use crate::agents::files::input::TranscriptFile;
use crate::agents::files::record_session::RecordSession;
use crate::agents::hook_protocol::HookProtocol;
use crate::conversation::ConversationSource;
use crate::json;

pub struct Pi;

impl Agent for Pi {
    fn source(&self) -> ConversationSource {
        SOURCE
    }

    fn display_name(&self) -> &'static str {
        "pi"
    }

    fn hook_protocol(&self) -> &'static dyn HookProtocol {
        &PiHooks
    }

    fn toolset(&self) -> &'static dyn Toolset {
        &PiTools
    }

    fn adapter(&self) -> Option<&'static dyn Adapter> {
        Some(&PiAdapter)
    }

    fn recognises(&self, record: &Value) -> bool {
        match json::kind(record) {
            "session" => true,
            "message" if record["message"].is_object() => true,
            "" | "user" | "assistant" => false,
            _ => record.get("parentId").is_some() && record.get("parentUuid").is_none(),
        }
    }

    fn empty_session(&self, file: Option<Arc<TranscriptFile>>) -> Box<dyn RecordSession> {
        Box::new(PiSession::new(file))
    }

    fn session_folders(&self, workspace: &Path) -> Vec<SessionFolder> {
        let chosen = chosen_session_folders(workspace).into_iter().map(|path| (path, FolderLayout::Flat));
        let default = default_sessions_folder().map(|path| (path, FolderLayout::ByProject(project_folder_name)));
        chosen.chain(default).map(|(path, layout)| SessionFolder { path, layout, file_endings: &[".jsonl"] }).collect()
    }

    fn sessions_in(&self, file: &Path, workspace: &Path) -> SessionsInFile {
        match search_first_records(file, |record| record["cwd"].as_str().map(PathBuf::from)) {
            Some(cwd) => SessionsInFile::by_working_folder(&cwd, workspace),
            None => SessionsInFile::Undecided,
        }
    }

    fn calling_session(&self) -> Option<SessionReference> {
        // A session that pi does not save has only an id.
        let file = path_variable("PI_SESSION_FILE").map(SessionReference::Path);
        file.or_else(|| SessionReference::from_id_variable("PI_SESSION_ID"))
    }

    fn new_session_id(&self) -> String {
        Uuid::now_v7().to_string()
    }

    fn fork_path(&self, session_id: &str, cwd: &Path, parent: Option<&Path>) -> Option<PathBuf> {
        let name = project_folder_name(cwd);
        let folder = parent_folder_named(parent, &name)
            .or_else(|| chosen_session_folders(cwd).into_iter().next())
            .or_else(|| Some(default_sessions_folder()?.join(name)))?;
        Some(folder.join(format!("{}_{session_id}.jsonl", Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S-%3fZ"))))
    }

    fn silent_process_name(&self) -> Option<&'static str> {
        Some("pi")
    }

    fn resume_command(&self, _session_id: &str, path: &Path, _at_fork_path: bool) -> Option<Vec<String>> {
        Some(vec!["pi".into(), "--session".into(), path.to_string_lossy().into()])
    }
}
