//! Codex's own forks hold no copy of their history. They point into their parent's file.

use std::fs::{self, File};
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::folders::{FILE_ENDINGS, sessions_folder};
use crate::agents::files::input;
use crate::json;

/// The records that `base`, a header's `history_base`, stands for. `None` if their file is gone.
pub fn records(base: &Value, fork: Option<&Path>) -> Option<impl Iterator<Item = Value> + use<>> {
    let thread_id = base["thread_id"].as_str()?;
    let sessions = sessions_folder(fork)?;
    let places = [fork.and_then(Path::parent).map(|folder| (folder.to_owned(), 0)), Some((sessions.clone(), 3))];
    let mut places = places.into_iter().flatten().chain([(sessions.with_file_name("archived_sessions"), 0)]);
    let path = places.find_map(|(folder, depth)| find(&folder, thread_id, depth))?;
    let start = input::text(File::open(path).ok()?).ok()?.take(base["end_byte_offset"].as_u64()?);
    Some(start.split(b'\n').map_while(Result::ok).filter_map(|line| json::parse(&line).ok()))
}

fn find(folder: &Path, thread_id: &str, depth: usize) -> Option<PathBuf> {
    fs::read_dir(folder).ok()?.flatten().find_map(|entry| {
        let path = entry.path();
        let name = entry.file_name().to_string_lossy().into_owned();
        if FILE_ENDINGS.iter().filter_map(|ending| name.strip_suffix(ending)).any(|stem| stem.ends_with(thread_id))
            && path.is_file()
        {
            return Some(path);
        }
        find(&path, thread_id, depth.checked_sub(1)?)
    })
}
