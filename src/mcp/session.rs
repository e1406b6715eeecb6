//! Decides which session a tool call is about.

use std::path::PathBuf;

use serde_json::Value;

use crate::agents::{AGENTS, session_choice};
use crate::engine::Engine;
use crate::engine::handlers::listing;
use crate::error::Result;

/// What the command line says about a call that names no session.
#[derive(Clone)]
pub struct DefaultSession {
    pub folder: PathBuf,
    /// A transcript's path, or a session's id.
    pub named: Option<String>,
}

pub struct ChosenSession {
    pub transcript: PathBuf,
    pub is_subagent: bool,
    /// Says which session it is, where we had to guess.
    pub label: Option<String>,
}

/// The choice is made for each call, since a client can start a new session while its server keeps running.
pub fn choose(engine: &Engine, client_name: &str, metadata: &Value, default: &DefaultSession) -> Result<ChosenSession> {
    let chosen = |transcript, label| ChosenSession { transcript, is_subagent: false, label };
    if let Some(caller) = AGENTS.iter().find_map(|agent| agent.hook_protocol().tool_caller(client_name, metadata)) {
        let caller = caller?;
        return Ok(ChosenSession { is_subagent: caller.is_subagent, ..chosen(caller.transcript, None) });
    }
    match &default.named {
        // An id has neither dots nor slashes, so a mistyped path is reported as a missing file.
        Some(path) if path.contains(['.', '/', '\\']) => Ok(chosen(path.into(), None)),
        Some(id) => Ok(chosen(session_choice::find_session_by_id(&default.folder, id)?.path, None)),
        None => {
            let session = listing::default_session(engine, &default.folder)?;
            let label = format!("[{} session {}]", session.agent_name(), session.short_id());
            Ok(chosen(session.path, Some(label)))
        }
    }
}
