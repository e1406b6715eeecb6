//! Writes a fork as a new file, in its agent's format and place.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use uuid::Uuid;

use super::agent::Agent;
use super::files::record_session::FileShape;
use super::fork::Fork;
use super::message_list;
use super::registry::{agent_names, find_agent};
use super::transcript::Transcript;
use crate::conversation::ConversationSource;
use crate::error::{Error, ErrorKind, Result};
use crate::private;

pub struct WrittenFork {
    pub path: PathBuf,
    pub resume_command: Option<Vec<String>>,
    pub cwd: Option<PathBuf>,
}

pub fn new_session_id(source: &ConversationSource) -> String {
    find_agent(source).map_or_else(|| Uuid::new_v4().to_string(), |agent| agent.new_session_id())
}

pub fn render_fork(fork: &Fork, parent: Option<&Transcript>) -> Result<Vec<u8>> {
    let agent = agent_of(fork)?;
    let cwd = if agent.is_some() { working_folder(fork)? } else { PathBuf::new() };
    Ok(match (parent, agent) {
        (Some(parent), _) if parent.source() == fork.source => parent.session().render_fork(fork, &cwd),
        (_, Some(agent)) => agent.empty_session(None).render_fork(fork, &cwd),
        (_, None) => message_list::render_fork(fork, &FileShape::List),
    })
}

/// Writes the rendered fork to the absolute `path`, or else to where its agent looks for sessions.
pub fn write_fork(fork: &Fork, bytes: &[u8], parent: Option<&Transcript>, path: Option<&Path>) -> Result<WrittenFork> {
    let Some(agent) = agent_of(fork)? else {
        let path = path.ok_or_else(|| Error::invalid("path", "needed, since this conversation is no agent's"))?;
        write_new_file(path, bytes)?;
        return Ok(WrittenFork { path: path.to_owned(), resume_command: None, cwd: None });
    };
    let cwd = working_folder(fork)?;
    let at_fork_path = path.is_none();
    let path = match path {
        Some(path) => path.to_owned(),
        None => agent
            .fork_path(&fork.session_id, &cwd, parent.and_then(Transcript::path))
            .ok_or_else(|| Error::invalid("path", "needed, since the home folder is unknown"))?,
    };
    write_new_file(&path, bytes)?;
    let resume_command = agent.resume_command(&fork.session_id, &path, at_fork_path);
    Ok(WrittenFork { path, resume_command, cwd: Some(cwd) })
}

/// `None` for a host's own conversation. Releases share a store, so the agent may be one that we do not know.
fn agent_of(fork: &Fork) -> Result<Option<&'static dyn Agent>> {
    match find_agent(&fork.source) {
        None if fork.source.is_agent() => Err(ErrorKind::Unreadable.error(format!(
            "This conversation comes from `{}`, and this release can only export sessions of {}. Upgrade compaction-ls.",
            fork.source.name(),
            agent_names()
        ))),
        agent => Ok(agent),
    }
}

fn write_new_file(path: &Path, bytes: &[u8]) -> Result<()> {
    create(path, bytes).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            Error::invalid("path", format!("{} already exists, and is never overwritten", path.display()))
        }
        _ => ErrorKind::Storage.error(format!("cannot write {}: {error}", path.display())),
    })
}

fn working_folder(fork: &Fork) -> Result<PathBuf> {
    let folder = fork.cwd.clone().map_or_else(std::env::current_dir, Ok);
    folder.map_err(|error| ErrorKind::NotFound.error(format!("the transcript names no working folder: {error}")))
}

/// The file appears whole or not at all, and only its owner can read it.
fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    private::create_folder(folder).map_err(io::Error::other)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conversation_of_an_unknown_agent_is_not_exported() {
        let fork = Fork { source: ConversationSource::named("future-agent"), ..Fork::default() };
        let message = render_fork(&fork, None).unwrap_err().to_string();
        assert!(message.contains("`future-agent`") && message.contains("Upgrade"), "{message}");
    }
}
