//! Removes forks that no agent has used.

use super::writer;
use crate::agents::{Transcript, fork_file};
use crate::conversation::{WrittenForkKind, WrittenForkRecord};
use crate::engine::backing::Backing;
use crate::engine::services::Services;
use crate::error::Result;
use crate::store::SessionFileStem;
use crate::workspace;

/// Whether an agent has written to this fork of the session, or may have it open.
pub fn is_in_use(backing: &Backing, services: &Services, file: &WrittenForkRecord) -> bool {
    let folder = workspace::to_path(&backing.log().key().workspace);
    let cwd = backing.transcript().and_then(Transcript::cwd).or(folder.as_deref());
    let session = SessionFileStem::new(backing.conversation().source.name(), &file.conversation);
    !writer::is_unchanged(file)
        || fork_file::imported(&file.conversation).is_some()
        || !services.listeners.of_session(&session).is_empty()
        || fork_file::may_be_open(&file.conversation, cwd, file.written_ms)
}

/// Removes the file and its past, and returns whether it could. The caller holds the lock of the session's forks.
pub fn remove_if_unused(backing: &mut Backing, services: &Services, file: &WrittenForkRecord) -> Result<bool> {
    if file.kind == WrittenForkKind::Named || is_in_use(backing, services, file) {
        return Ok(false);
    }
    // The file goes first, since a fork must never be resumed without its past.
    fork_file::remove(&file.conversation, &file.path)?;
    writer::forget(backing, services, &file.conversation)?;
    services.store.erase_deleted_text(false)?;
    Ok(true)
}
