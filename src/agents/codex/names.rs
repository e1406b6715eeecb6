//! The names that users give sessions. Codex lists them in one file, apart from the rollouts.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::folders::sessions_folder;
use crate::agents::files::record;
use crate::{file, json};

pub struct SessionNames {
    index: Option<PathBuf>,
    /// The size of the index when it was last read, and the name that it gave. Codex only appends to it.
    last_read: RefCell<(u64, Option<String>)>,
}

impl SessionNames {
    pub fn new(rollout: Option<&Path>) -> Self {
        let sessions = rollout.and_then(|rollout| sessions_folder(Some(rollout)));
        Self {
            index: sessions.map(|folder| folder.with_file_name("session_index.jsonl")),
            last_read: RefCell::default(),
        }
    }

    /// `session_id` is the same in every call.
    pub fn of(&self, session_id: &str) -> Option<String> {
        let index = self.index.as_deref()?;
        let (size, mut last_read) = (file::size(index)?, self.last_read.borrow_mut());
        if size != last_read.0 {
            let text = file::read_text(index).unwrap_or_default();
            let lines = text.lines().rev().filter(|line| line.contains(session_id));
            let latest = lines.filter_map(|line| json::parse(line.as_bytes()).ok()).find(|it| it["id"] == session_id);
            *last_read = (size, latest.and_then(|entry| record::text(&entry["thread_name"])));
        }
        last_read.1.clone()
    }
}
