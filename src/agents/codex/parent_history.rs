//! Codex's own forks hold no copy of their history. They point into their parent's file.

use std::fs::File;
use std::io::{BufRead, Read};
use std::path::Path;

use serde_json::Value;

use super::folders::find_rollout;
use crate::agents::files::input;
use crate::json;

/// The records that `base`, a header's `history_base`, stands for. `None` if their file is gone.
pub fn records(base: &Value, fork: Option<&Path>) -> Option<impl Iterator<Item = Value> + use<>> {
    let path = find_rollout(base["thread_id"].as_str()?, fork)?;
    let start = input::text(File::open(path).ok()?).ok()?.take(base["end_byte_offset"].as_u64()?);
    Some(start.split(b'\n').map_while(Result::ok).filter_map(|line| json::parse(&line).ok()))
}
