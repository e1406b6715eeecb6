//! Gives a fork its agent's format and place.

use std::path::PathBuf;

use uuid::Uuid;

use super::agent::Agent;
use super::files::record_session::FileShape;
use super::fork::UnwrittenFork;
use super::message_list;
use super::registry::{agent_names, find_agent};
use super::transcript::Transcript;
use crate::conversation::ConversationSource;
use crate::error::{Error, ErrorKind, Result};

pub fn new_session_id(source: &ConversationSource) -> String {
    find_agent(source).map_or_else(|| Uuid::new_v4().to_string(), |agent| agent.new_session_id())
}

pub fn render_fork(fork: &UnwrittenFork, parent: Option<&Transcript>) -> Result<Vec<u8>> {
    let agent = agent_of(fork)?;
    let cwd = if agent.is_some() { working_folder(fork)? } else { PathBuf::new() };
    Ok(match (parent, agent) {
        (Some(parent), _) if parent.source() == fork.source => parent.session().render_fork(fork, &cwd),
        (_, Some(agent)) => agent.empty_session(None).render_fork(fork, &cwd),
        (_, None) => message_list::render_fork(fork, &FileShape::List),
    })
}

/// Where the agent will find the fork.
pub fn fork_path(fork: &UnwrittenFork, parent: Option<&Transcript>) -> Result<PathBuf> {
    let cwd = working_folder(fork)?;
    let path =
        agent_of(fork)?.and_then(|agent| agent.fork_path(&fork.session_id, &cwd, parent.and_then(Transcript::path)));
    path.ok_or_else(|| Error::invalid("path", "needed, since the home folder is unknown"))
}

/// `None` for a host's own conversation. Releases share a store, so the agent may be one that we do not know.
fn agent_of(fork: &UnwrittenFork) -> Result<Option<&'static dyn Agent>> {
    match find_agent(&fork.source) {
        None if fork.source.is_agent() => Err(ErrorKind::Unreadable.error(format!(
            "This conversation comes from `{}`, and this release can only export sessions of {}. Upgrade compaction-ls.",
            fork.source.name(),
            agent_names()
        ))),
        agent => Ok(agent),
    }
}

fn working_folder(fork: &UnwrittenFork) -> Result<PathBuf> {
    let folder = fork.cwd.clone().map_or_else(std::env::current_dir, Ok);
    folder.map_err(|error| ErrorKind::NotFound.error(format!("the transcript names no working folder: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conversation_of_an_unknown_agent_is_not_exported() {
        let fork = UnwrittenFork { source: ConversationSource::named("future-agent"), ..UnwrittenFork::default() };
        let message = render_fork(&fork, None).unwrap_err().to_string();
        assert!(message.contains("`future-agent`") && message.contains("Upgrade"), "{message}");
    }
}
