//! Reads an agent's own settings, from which the meter takes its window.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::file;

const LARGEST_FILE_BYTES: u64 = 16 << 20;

/// `None` if the file is missing or broken. The agent then runs with its defaults, and reports the fault itself.
pub fn read_text(path: &Path) -> Option<String> {
    // Unit tests run with the developer's own home. The tests of the binary have a scratch home, and cover this.
    if cfg!(test) {
        return None;
    }
    // A workspace can put a pipe or a device in this place, and reading one would never end.
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > LARGEST_FILE_BYTES {
        return None;
    }
    file::read_text(path).ok()
}

/// Reads JSON as people write it, with comments and trailing commas.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    jsonc_parser::parse_to_serde_value(&read_text(path)?, &jsonc_parser::ParseOptions::default()).ok()
}
