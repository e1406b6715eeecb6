//! Codex's own forks hold no copy of their history. They point into their parent's file.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::folders::sessions_folder;
use crate::json;

/// The records that `base`, a header's `history_base`, stands for. `None` if their file is gone.
pub fn records(base: &Value, fork: Option<&Path>) -> Option<impl Iterator<Item = Value> + use<>> {
    let ending = format!("{}.jsonl", base["thread_id"].as_str()?);
    let sessions = sessions_folder(fork)?;
    let places = [fork.and_then(Path::parent).map(|folder| (folder.to_owned(), 0)), Some((sessions.clone(), 3))];
    let mut places = places.into_iter().flatten().chain([(sessions.with_file_name("archived_sessions"), 0)]);
    let path = places.find_map(|(folder, depth)| find(&folder, &ending, depth))?;
    let start = File::open(path).ok()?.take(base["end_byte_offset"].as_u64()?);
    Some(BufReader::new(start).split(b'\n').map_while(Result::ok).filter_map(|line| json::parse(&line).ok()))
}

fn find(folder: &Path, ending: &str, depth: usize) -> Option<PathBuf> {
    fs::read_dir(folder).ok()?.flatten().find_map(|entry| {
        let path = entry.path();
        if entry.file_name().to_string_lossy().ends_with(ending) && path.is_file() {
            return Some(path);
        }
        find(&path, ending, depth.checked_sub(1)?)
    })
}
