//! The command `list`.

use std::sync::Arc;

use serde::Serialize;

use crate::agents::Transcript;
use crate::agents::session_choice::{self, FoundSession};
use crate::api::params::ListParams;
use crate::api::results::ListResult;
use crate::cli::invocation::Invocation;
use crate::cli::render::listing::{self as render, SessionRow};
use crate::cli::reply::Reply;
use crate::cli::target::parse_workspace;
use crate::cli::terminal;
use crate::engine::Engine;
use crate::engine::handlers::import::{self, Persistence};
use crate::engine::handlers::listing;
use crate::error::Result;

#[derive(Serialize)]
struct Listing {
    #[serde(flatten)]
    stored: ListResult,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sessions: Vec<SessionRow>,
}

pub async fn list(
    workspace: Option<String>,
    limit: usize,
    include_forks: bool,
    invocation: &Invocation,
) -> Result<Reply> {
    let engine = &invocation.engine;
    let workspace = workspace.as_deref().map(parse_workspace).transpose()?;
    // The store comes first, since the engine would list the sessions that it has open along with it.
    let stored =
        listing::list(Arc::clone(engine), workspace.clone(), ListParams { include_forks: Some(include_forks) }).await?;

    let workspace = match workspace {
        Some(workspace) => workspace,
        None => parse_workspace(".")?,
    };
    let folder = crate::workspace::to_path(&workspace);
    let found = folder.iter().flat_map(|folder| session_choice::project_sessions(folder));
    let mut found = found.filter(|session| include_forks || !listing::is_unused_fork(engine, session));
    for error in folder.iter().flat_map(|folder| session_choice::unreadable_databases(folder)) {
        terminal::warn(&error.to_string());
    }
    let mut sessions = Vec::new();
    while sessions.len() < limit
        && let Some(session) = found.next()
    {
        match session_row(&session, engine, workspace.clone()).await {
            Ok(row) => sessions.push(row),
            Err(error) => terminal::warn(&format!("session {} is left out: {error}", session.short_id())),
        }
        if !include_forks {
            listing::fold_chains(&mut sessions, |row| &row.usage);
        }
    }

    let mut text = String::new();
    if !sessions.is_empty() {
        text = render::sessions(&sessions, found.next().is_some()) + "\n\n";
    }
    text.push_str(&render::stored(&stored));
    Ok(Reply::new(&Listing { stored, sessions }, text))
}

async fn session_row(session: &FoundSession, engine: &Engine, workspace: String) -> Result<SessionRow> {
    let transcript = Transcript::open(&session.path, None)?;
    let queue = import::open_transcript(engine, transcript, workspace, Persistence::Ephemeral).await?;
    let usage = queue.call(|open| Ok(open.usage())).await?;
    Ok(SessionRow { id: session.short_id(), agent_name: session.agent_name(), usage })
}
