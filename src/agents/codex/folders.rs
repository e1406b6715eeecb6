//! Where Codex keeps its settings and its sessions.

use std::path::{Path, PathBuf};

use crate::agents::files::folders::{FolderLayout, agent_home, children};

/// Codex compresses the sessions that have not been used for a while.
pub const FILE_ENDINGS: &[&str] = &[".jsonl", ".jsonl.zst"];

pub fn agent_folder() -> Option<PathBuf> {
    agent_home("CODEX_HOME", &[".codex"])
}

/// The folder of sessions that holds `rollout`, or else the user's.
pub fn sessions_folder(rollout: Option<&Path>) -> Option<PathBuf> {
    match rollout.and_then(|path| path.ancestors().nth(FolderLayout::ByDate.depth() + 1)) {
        Some(folder) if folder.ends_with("sessions") => Some(folder.to_owned()),
        _ => Some(agent_folder()?.join("sessions")),
    }
}

/// The file of a thread, which is looked for beside the `related` rollout first.
pub fn find_rollout(thread_id: &str, related: Option<&Path>) -> Option<PathBuf> {
    let sessions = sessions_folder(related)?;
    let beside = related.and_then(Path::parent).and_then(|folder| find_below(folder, thread_id, 0));
    beside
        .or_else(|| find_below(&sessions, thread_id, FolderLayout::ByDate.depth()))
        .or_else(|| find_below(&sessions.with_file_name("archived_sessions"), thread_id, 0))
}

fn find_below(folder: &Path, thread_id: &str, depth: usize) -> Option<PathBuf> {
    children(folder).find_map(|path| {
        if is_named_after(&path, thread_id) && path.is_file() {
            return Some(path);
        }
        find_below(&path, thread_id, depth.checked_sub(1)?)
    })
}

fn is_named_after(path: &Path, thread_id: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut starts = FILE_ENDINGS.iter().filter_map(|ending| name.strip_suffix(ending)?.strip_suffix(thread_id));
    starts.any(|start| start.is_empty() || start.ends_with('-'))
}
