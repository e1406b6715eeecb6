//! Where Codex keeps its sessions.

use std::path::{Path, PathBuf};

use crate::agents::files::folders::{FolderLayout, agent_home};

/// Codex compresses the sessions that have not been used for a while.
pub const FILE_ENDINGS: &[&str] = &[".jsonl", ".jsonl.zst"];

/// The folder of sessions that holds `rollout`, or else the user's.
pub fn sessions_folder(rollout: Option<&Path>) -> Option<PathBuf> {
    match rollout.and_then(|path| path.ancestors().nth(FolderLayout::ByDate.depth() + 1)) {
        Some(folder) if folder.ends_with("sessions") => Some(folder.to_owned()),
        _ => Some(agent_home("CODEX_HOME", &[".codex"])?.join("sessions")),
    }
}
