//! How Claude Code names, finds and resumes its sessions.

use std::fs::File;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem::Finder;
use serde_json::Value;
use uuid::Uuid;

use super::actions::ClaudeCodeTools;
use super::adapter::{ClaudeCodeAdapter, ClaudeCodeHooks};
use super::metadata::relocated_cwd;
use super::read::SOURCE;
use super::session::ClaudeCodeSession;
use super::settings::config_folder;
use crate::actions::Toolset;
use crate::agents::adapter::Adapter;
use crate::agents::agent::{Agent, SessionReference, SessionsInFile};
use crate::agents::files::folders::{
    FolderLayout, SessionFolder, is_in_workspace, parent_folder_named, search_first_records,
};
use crate::agents::files::input::{self, TranscriptFile};
use crate::agents::files::record_session::RecordSession;
use crate::agents::hook_protocol::HookProtocol;
use crate::conversation::ConversationSource;
use crate::json;

/// Claude Code cuts a longer folder name here, and adds a hash.
const LONGEST_FOLDER_NAME: usize = 200;

pub struct ClaudeCode;

impl Agent for ClaudeCode {
    fn source(&self) -> ConversationSource {
        SOURCE
    }

    fn display_name(&self) -> &'static str {
        "Claude Code"
    }

    fn toolset(&self) -> &'static dyn Toolset {
        &ClaudeCodeTools
    }

    fn adapter(&self) -> Option<&'static dyn Adapter> {
        Some(&ClaudeCodeAdapter)
    }

    fn hook_protocol(&self) -> &'static dyn HookProtocol {
        &ClaudeCodeHooks
    }

    fn recognises(&self, record: &Value) -> bool {
        match json::kind(record) {
            "" => false,
            "user" | "assistant" if record["message"].is_object() => true,
            _ => record.get("parentUuid").is_some() || record.get("sessionId").is_some(),
        }
    }

    fn empty_session(&self, file: Option<Arc<TranscriptFile>>) -> Box<dyn RecordSession> {
        Box::new(ClaudeCodeSession::new(file))
    }

    fn session_folders(&self, _workspace: &Path) -> Vec<SessionFolder> {
        // The hash at the end of a long name differs between a workspace and the folders in it.
        let layout =
            FolderLayout::ByProject(|cwd| project_folder_name(cwd).chars().take(LONGEST_FOLDER_NAME).collect());
        Vec::from_iter(projects_folder().map(|path| SessionFolder { path, layout, file_endings: &[".jsonl"] }))
    }

    fn sessions_in(&self, file: &Path, workspace: &Path) -> SessionsInFile {
        let start = |record: &Value| Some((PathBuf::from(record["cwd"].as_str()?), record["isSidechain"] == true));
        let first_cwd = match search_first_records(file, start) {
            Some((_, true)) => return SessionsInFile::Foreign,
            Some((cwd, false)) => cwd,
            None => return SessionsInFile::Undecided,
        };
        let started_here = is_in_workspace(&first_cwd, workspace);
        if !started_here && parent_folder_named(Some(file), &project_folder_name(&first_cwd)).is_some() {
            return SessionsInFile::Foreign;
        }
        match last_relocation(file) {
            Some(cwd) if is_in_workspace(&cwd, workspace) => SessionsInFile::Own,
            None if started_here => SessionsInFile::Own,
            // The file may have been moved here before the record of that move was written.
            _ => SessionsInFile::Undecided,
        }
    }

    /// The shell gets the new id after `/clear`, but a server that Claude Code started keeps the old one.
    fn calling_session(&self) -> Option<SessionReference> {
        SessionReference::from_id_variable("CLAUDE_CODE_SESSION_ID")
    }

    fn new_session_id(&self) -> String {
        Uuid::new_v4().to_string()
    }

    fn fork_path(&self, session_id: &str, cwd: &Path, parent: Option<&Path>) -> Option<PathBuf> {
        let name = project_folder_name(cwd);
        let folder = parent_folder_named(parent, &name).or_else(|| Some(projects_folder()?.join(name)))?;
        Some(folder.join(format!("{session_id}.jsonl")))
    }

    fn resume_input(&self, session_id: &str) -> Option<String> {
        Some(format!("/resume {session_id}"))
    }

    /// The task list.
    fn state_folder(&self, session_id: &str, path: &Path) -> Option<PathBuf> {
        let projects = path.ancestors().nth(2).filter(|folder| folder.ends_with("projects")).map(Path::to_owned);
        // The id comes from a file, and must not lead out of that folder.
        let session_id = Uuid::try_parse(session_id).ok()?.to_string();
        Some(projects.or_else(projects_folder)?.with_file_name("tasks").join(session_id))
    }

    fn resume_command(&self, session_id: &str, path: &Path, at_fork_path: bool) -> Option<Vec<String>> {
        let session = if at_fork_path { session_id.into() } else { path.to_string_lossy().into() };
        Some(vec!["claude".into(), "--resume".into(), session])
    }
}

fn projects_folder() -> Option<PathBuf> {
    Some(config_folder()?.join("projects"))
}

/// The working folder to which the session last moved, by `/cd` or into a worktree.
fn last_relocation(file: &Path) -> Option<PathBuf> {
    let field = Finder::new("\"relocatedCwd\"");
    let lines = input::text(File::open(file).ok()?).ok()?.split(b'\n').map_while(Result::ok);
    let records = lines.filter(|line| field.find(line).is_some()).filter_map(|line| json::parse(&line).ok());
    records.filter_map(|record| relocated_cwd(&record)).last()
}

fn project_folder_name(cwd: &Path) -> String {
    let units: Vec<u16> = cwd.to_string_lossy().encode_utf16().collect();
    let letter = |unit: &u16| u8::try_from(*unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let name: String = units.iter().take(LONGEST_FOLDER_NAME).map(letter).collect();
    if units.len() <= LONGEST_FOLDER_NAME {
        return name;
    }
    let hash = units.iter().fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(i32::from(*unit)));
    let rests = std::iter::successors(Some(hash.unsigned_abs()), |rest| Some(rest / 36).filter(|rest| *rest > 0));
    let digits: Vec<char> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{name}-{}", String::from_iter(digits.iter().rev()))
}
