//! Finds the session that is meant when nobody names a file.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use uuid::Uuid;

use super::agent::{Agent, SessionReference, SessionsInFile};
use super::files::folders::{SessionFolder, children, is_in_workspace};
use super::registry::{AGENTS, agent_and_session, agent_names};
use super::transcript::modified_us;
use crate::error::{Error, ErrorKind, Result};

const SHORT_ID_CHARACTERS: usize = 8;
const UUID_CHARACTERS: usize = 36;

pub struct FoundSession {
    agent: &'static dyn Agent,
    pub path: PathBuf,
    modified_us: i64,
}

impl FoundSession {
    pub(super) fn new(agent: &'static dyn Agent, path: PathBuf) -> Self {
        Self { agent, modified_us: modified_us(&path).unwrap_or(0), path }
    }

    pub fn agent_name(&self) -> &'static str {
        self.agent.display_name()
    }

    /// The end of the id. Its beginning is often the time, which sessions of the same minute share.
    pub fn short_id(&self) -> String {
        last_characters(&self.name(), SHORT_ID_CHARACTERS).to_owned()
    }

    /// The name of its conversation, if it lies in a database or its file's name ends with a UUID, as every fork's does.
    pub fn conversation_name(&self) -> String {
        if self.agent.databases().is_some() {
            return self.agent.source().conversation_name(&self.path.file_name().unwrap_or_default().to_string_lossy());
        }
        self.agent.source().conversation_name(last_characters(&self.name(), UUID_CHARACTERS))
    }

    /// The file's name without its extensions. Agents let it end with the session's id.
    fn name(&self) -> String {
        self.path.file_prefix().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    fn has_id(&self, id: &str) -> bool {
        let (name, id) = (self.name(), id.trim().to_lowercase());
        let uuid = last_characters(&name, UUID_CHARACTERS);
        let own_id = if Uuid::try_parse(uuid).is_ok() { uuid } else { &name };
        !id.is_empty() && (name.ends_with(&id) || own_id.starts_with(&id))
    }
}

pub fn latest_session(folder: &Path, is_wanted: impl Fn(&FoundSession) -> bool) -> Result<FoundSession> {
    project_sessions(folder).find(is_wanted).ok_or_else(|| {
        let causes: String = unreadable_databases(folder).iter().map(|error| format!("\n{error}")).collect();
        ErrorKind::NotFound.error(format!(
            "There is no session of {} in {}. Go to a project's folder, or name a transcript.{causes}",
            agent_names(),
            folder.display()
        ))
    })
}

/// `id` is a session's id, its beginning or its end. The sessions of `folder` go before those of other projects.
pub fn find_session_by_id(folder: &Path, id: &str) -> Result<FoundSession> {
    let mut found: Vec<FoundSession> = project_sessions(folder).filter(|session| session.has_id(id)).collect();
    if found.is_empty() {
        found = session_files(&project_folders(folder), None);
        found.retain(|session| session.has_id(id));
    }
    let problem = match found.len() {
        1 => return Ok(found.remove(0)),
        0 => "No session has this id".to_owned(),
        count => format!("{count} sessions have such an id, so give more of it"),
    };
    Err(ErrorKind::NotFound.error(format!("{problem}. `compaction-ls list` shows the folder's sessions.")))
}

/// The files of `folder` that are named after the session of this conversation.
pub fn candidates_for(folder: &Path, conversation: &str) -> Vec<PathBuf> {
    let Some((agent, id)) = agent_and_session(conversation) else { return Vec::new() };
    let sessions = project_sessions(folder).filter(|session| session.agent.source() == agent.source());
    sessions.filter(|session| session.has_id(id)).map(|session| session.path).collect()
}

/// The names of the conversations of all sessions in the agents' folders, of whichever project.
pub fn all_conversation_names() -> FxHashSet<String> {
    let sessions = session_files(&[env::home_dir().unwrap_or_default()], None);
    sessions.iter().map(FoundSession::conversation_name).collect()
}

pub fn is_called_by_agent() -> bool {
    AGENTS.iter().any(|agent| agent.calling_session().is_some())
}

/// The session whose shell started this process. If that session has no file, the answer is an error, since the
/// folder's latest would be somebody else's.
pub fn calling_session(folder: &Path) -> Result<Option<FoundSession>> {
    let mut callers = Vec::new();
    let mut agent_without_file = None;
    for &agent in AGENTS {
        let found = match agent.calling_session() {
            None => continue,
            Some(SessionReference::Path(path)) if modified_us(&path).is_some() => Some(FoundSession::new(agent, path)),
            Some(SessionReference::Path(_)) => None,
            // The shell may have left the session's folder, so all projects are searched.
            Some(SessionReference::Id(id)) => {
                session_files(&project_folders(folder), None).into_iter().find(|session| session.has_id(&id))
            }
        };
        match found {
            Some(session) => callers.push(session),
            None => agent_without_file = Some(agent.display_name()),
        }
    }
    // An agent that another one started inherits its variables. The inner one has just recorded our command.
    match (callers.into_iter().max_by_key(|session| session.modified_us), agent_without_file) {
        (None, Some(agent)) => Err(ErrorKind::NotFound.error(format!(
            "The session of {agent} that ran this command has no transcript. To use another, name its file or its id."
        ))),
        (caller, _) => Ok(caller),
    }
}

/// The sessions that began in `folder`, below it, or in the project's folders above it, latest first.
pub fn project_sessions(folder: &Path) -> impl Iterator<Item = FoundSession> + use<> {
    let folders = project_folders(folder);
    let (folder, top) = (folders[0].clone(), folders[folders.len() - 1].clone());
    let files = session_files(&folders, Some(&top));
    let sessions =
        files.into_iter().filter(move |file| matches!(file.agent.sessions_in(&file.path, &top), SessionsInFile::Own));
    sessions.filter(move |session| match session.agent.working_folder(&session.path) {
        Some(cwd) => is_in_workspace(&cwd, &folder) || folder.starts_with(real_path(&cwd)),
        None => false,
    })
}

/// `folder` and its ancestors, up to the root of its repository. The home folder and what lies above it belong to no
/// project, or a session that began there would count for every folder.
fn project_folders(folder: &Path) -> Vec<PathBuf> {
    let folder = real_path(folder);
    let home = real_path(&env::home_dir().unwrap_or_default());
    let mut folders = vec![folder.clone()];
    for (child, parent) in folder.ancestors().zip(folder.ancestors().skip(1)) {
        if child.join(".git").exists() || home.starts_with(parent) || parent.parent().is_none() {
            break;
        }
        folders.push(parent.to_owned());
    }
    folders
}

/// The files in the agents' folders, latest first. With a `workspace`, the folders of other projects are passed over.
fn session_files(project_folders: &[PathBuf], workspace: Option<&Path>) -> Vec<FoundSession> {
    let mut files = Vec::new();
    for &agent in AGENTS {
        let roots = project_folders.iter().flat_map(|folder| agent.session_folders(folder));
        let roots: BTreeMap<PathBuf, SessionFolder> = roots.map(|root| (root.path.clone(), root)).collect();
        for root in roots.values() {
            let mut folders = vec![root.path.clone()];
            while let Some(folder) = folders.pop() {
                for child in children(&folder) {
                    if root.may_hold(&child) {
                        files.extend(sessions_of_file(agent, child, workspace).unwrap_or_default());
                    } else if root.levels_left(&child).is_some()
                        && workspace.is_none_or(|workspace| root.concerns(&child, workspace) == Some(true))
                    {
                        folders.push(child);
                    }
                }
            }
        }
    }
    files.sort_by_key(|file| Reverse(file.modified_us));
    files
}

fn sessions_of_file(agent: &'static dyn Agent, file: PathBuf, workspace: Option<&Path>) -> Result<Vec<FoundSession>> {
    let Some(databases) = agent.databases() else { return Ok(vec![FoundSession::new(agent, file)]) };
    let sessions = databases.list(&file, &|cwd| workspace.is_none_or(|workspace| is_in_workspace(cwd, workspace)))?;
    Ok(sessions
        .into_iter()
        .map(|found| FoundSession { agent, path: found.path, modified_us: found.modified_us })
        .collect())
}

/// Why the sessions in some databases are left out of every search.
pub fn unreadable_databases(folder: &Path) -> Vec<Error> {
    let mut errors = Vec::new();
    for agent in AGENTS {
        let Some(databases) = agent.databases() else { continue };
        for root in agent.session_folders(folder) {
            let files = children(&root.path).filter(|file| root.may_hold(file));
            errors.extend(files.filter_map(|file| databases.list(&file, &|_| false).err()));
        }
    }
    errors
}

fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| crate::file::absolute(path))
}

fn last_characters(text: &str, count: usize) -> &str {
    let start = text.char_indices().rev().take(count).last().map_or(0, |(index, _)| index);
    &text[start..]
}
