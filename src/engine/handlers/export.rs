//! Writes the context as a file, and gives the command that resumes it.

use std::path::{Path, PathBuf};

use crate::agents::fork_file::{self, IfFileExists};
use crate::agents::{self, Transcript};
use crate::api::params::ExportParams;
use crate::api::results::ExportResult;
use crate::conversation::{WrittenForkKind, WrittenForkRecord};
use crate::engine::OpenConversation;
use crate::engine::backing::Backing;
use crate::engine::forks::writer::{self, ForkDestination, WrittenFork};
use crate::engine::forks::{content, upkeep};
use crate::error::Result;
use crate::workspace;

pub fn export(open: &mut OpenConversation, params: ExportParams) -> Result<ExportResult> {
    let path = params.path.map(|path| workspace::resolve(&open.key().workspace, &path));
    if !open.conversation().source.is_agent() {
        return export_message_list(open, path);
    }
    let pending = match (&path, open.backing()) {
        (None, Backing::Followed(_)) => open.change_forks(upkeep::pending_file)?,
        _ => None,
    };
    let file = match pending {
        Some(file) => file,
        None => write_fork(open, path.map_or(ForkDestination::Finished, ForkDestination::Named))?.file,
    };
    Ok(exported(open, &file))
}

/// The bytes that an export would write.
pub fn export_bytes(open: &mut OpenConversation) -> Result<Vec<u8>> {
    if open.conversation().source.is_agent() {
        return Ok(write_fork(open, ForkDestination::StandardOutput)?.bytes);
    }
    render_message_list(open).map(|(_, bytes)| bytes)
}

/// What a fork of this conversation cannot take along.
pub fn losses(open: &OpenConversation) -> Vec<String> {
    open.backing().transcript().map(|transcript| transcript.session().fork_losses()).unwrap_or_default()
}

fn write_fork(open: &mut OpenConversation, place: ForkDestination) -> Result<WrittenFork> {
    open.change_forks(|backing, services| {
        let _lock = writer::lock(backing, services)?;
        writer::write(backing, services, place)
    })
}

pub(super) fn exported(open: &OpenConversation, file: &WrittenForkRecord) -> ExportResult {
    let at_fork_path = file.kind != WrittenForkKind::Named;
    let session = agents::agent_and_session(&file.conversation);
    let cwd = open.backing().transcript().and_then(Transcript::cwd).map(Path::to_owned);
    ExportResult {
        path: file.path.clone(),
        resume_command: session.and_then(|(agent, id)| agent.resume_command(id, &file.path, at_fork_path)),
        cwd: cwd.or_else(|| workspace::to_path(&open.key().workspace)).or_else(|| std::env::current_dir().ok()),
    }
}

/// A conversation that is no agent's needs no past, since nothing continues it.
fn export_message_list(open: &mut OpenConversation, path: Option<PathBuf>) -> Result<ExportResult> {
    let (id, bytes) = render_message_list(open)?;
    let path = path.unwrap_or_else(|| open.services().store.folder().join("exports").join(format!("{id}.json")));
    fork_file::stage(&path, &bytes, IfFileExists::Keep)?;
    fork_file::publish(&path, IfFileExists::Keep)?;
    Ok(ExportResult { path, resume_command: None, cwd: None })
}

fn render_message_list(open: &mut OpenConversation) -> Result<(String, Vec<u8>)> {
    let fork = open.change_forks(|backing, services| content::collect(backing, &services.store, None))?.fork;
    let bytes = agents::render_fork(&fork, open.backing().transcript())?;
    Ok((fork.session_id, bytes))
}
