//! How pi names, finds and resumes its sessions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use super::actions::PiTools;
use super::read::SOURCE;
use super::session::PiSession;
use crate::actions::Toolset;
use crate::agents::agent::{Agent, SessionsInFile};
use crate::agents::files::folders::{
    FolderLayout, SessionFolder, agent_home, parent_folder_named, path_variable, search_first_records,
};
use crate::agents::files::input::TranscriptFile;
use crate::agents::files::record_session::RecordSession;
use crate::conversation::ConversationSource;
use crate::json;

/// Names one folder for the sessions of all projects.
const SESSION_FOLDER_VARIABLE: &str = "PI_CODING_AGENT_SESSION_DIR";

pub struct Pi;

impl Agent for Pi {
    fn source(&self) -> ConversationSource {
        SOURCE
    }

    fn display_name(&self) -> &'static str {
        "pi"
    }

    fn toolset(&self) -> &'static dyn Toolset {
        &PiTools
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
        let folders = [
            (path_variable(SESSION_FOLDER_VARIABLE), FolderLayout::Flat),
            (default_sessions_folder(), FolderLayout::ByProject(vec![project_folder_name(workspace)])),
        ];
        let folder = |(path, layout): (Option<PathBuf>, _)| {
            Some(SessionFolder { path: path?, layout, file_endings: &[".jsonl"] })
        };
        folders.into_iter().filter_map(folder).collect()
    }

    fn sessions_in(&self, file: &Path, workspace: &Path) -> SessionsInFile {
        match search_first_records(file, |record| record["cwd"].as_str().map(PathBuf::from)) {
            Some(cwd) => SessionsInFile::by_working_folder(&cwd, workspace),
            None => SessionsInFile::SoFar(Vec::new()),
        }
    }

    fn new_session_id(&self) -> String {
        Uuid::now_v7().to_string()
    }

    fn fork_path(&self, session_id: &str, cwd: &Path, parent: Option<&Path>) -> Option<PathBuf> {
        let name = project_folder_name(cwd);
        let folder = parent_folder_named(parent, &name)
            .or_else(|| path_variable(SESSION_FOLDER_VARIABLE))
            .or_else(|| Some(default_sessions_folder()?.join(name)))?;
        Some(folder.join(format!("{}_{session_id}.jsonl", Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S-%3fZ"))))
    }

    fn resume_command(&self, _session_id: &str, path: &Path, _at_fork_path: bool) -> Option<Vec<String>> {
        Some(vec!["pi".into(), "--session".into(), path.to_string_lossy().into()])
    }
}

fn default_sessions_folder() -> Option<PathBuf> {
    Some(agent_home("PI_CODING_AGENT_DIR", &[".pi", "agent"])?.join("sessions"))
}

fn project_folder_name(cwd: &Path) -> String {
    let cwd = cwd.to_string_lossy();
    format!("--{}--", cwd.strip_prefix(['/', '\\']).unwrap_or(&cwd).replace(['/', '\\', ':'], "-"))
}
