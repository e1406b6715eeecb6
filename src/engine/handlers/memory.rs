//! Reads a workspace's memory notes.

use crate::api::results::MemoryResult;
use crate::engine::{Engine, OpenConversation};
use crate::error::Result;
use crate::store::MemoryNotes;

pub fn notes_of_workspace(engine: &Engine, workspace: &str) -> Result<MemoryResult> {
    read(&engine.services().memory_notes, workspace)
}

pub fn notes_of_conversation(open: &OpenConversation) -> Result<MemoryResult> {
    read(&open.services().memory_notes, &open.key().workspace)
}

fn read(notes: &MemoryNotes, workspace: &str) -> Result<MemoryResult> {
    Ok(MemoryResult { path: notes.path(workspace), text: notes.read(workspace)? })
}
