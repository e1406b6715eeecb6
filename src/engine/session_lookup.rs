//! Connects the name of a conversation with the transcript of its session.

use std::path::Path;

use super::backing::Backing;
use crate::agents::{Transcript, session_choice};
use crate::error::Result;
use crate::store::{ConversationKey, Store};
use crate::workspace;

/// The name under which every process knows a file.
pub fn conversation_name(transcript: &Transcript) -> String {
    match (transcript.session_id(), transcript.path()) {
        (Some(session), _) if transcript.source().is_agent() => transcript.source().conversation_name(session),
        (_, Some(path)) => format!("file:{}", canonical(path)),
        _ => "file:-".to_owned(),
    }
}

fn canonical(path: &Path) -> String {
    dunce::canonicalize(path).as_deref().unwrap_or(path).display().to_string()
}

pub fn follow(backing: &mut Backing, store: &Store, transcript: Transcript) -> Result<()> {
    let mut log_key = backing.log().key().clone();
    // A session's id is unique, so what is stored for it counts from whichever workspace. A store that fails
    // here also fails below.
    if backing.log().row().is_none()
        && log_key.name == conversation_name(&transcript)
        && let Some(workspace) = store.workspaces_with(&log_key.name).into_iter().flatten().next()
    {
        log_key.workspace = workspace;
    }
    backing.follow(store, transcript, log_key)
}

/// Only a workspace's recent sessions are followed from the start. Any other is looked for when a request names it.
pub fn load_if_missing(backing: &mut Backing, store: &Store, key: &ConversationKey) -> Result<()> {
    let has_own_messages = !backing.is_followed() && backing.conversation().format.is_some();
    if backing.transcript().is_some() || has_own_messages {
        return Ok(());
    }
    let Some(folder) = workspace::to_path(&key.workspace) else { return Ok(()) };
    let mut candidates = session_choice::candidates_for(&folder, &key.name).into_iter();
    match candidates.find_map(|path| Transcript::open(&path, None).ok().filter(|it| conversation_name(it) == key.name))
    {
        Some(transcript) => follow(backing, store, transcript),
        None => Ok(()),
    }
}
