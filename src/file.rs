//! Files that a user names.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A path that cannot be made absolute stays, and fails with its own name where it is used.
pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

pub fn read_text(path: &Path) -> io::Result<String> {
    let mut text = String::new();
    encoding_rs_io::DecodeReaderBytes::new(std::fs::File::open(path)?).read_to_string(&mut text)?;
    Ok(text)
}

pub fn size(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| metadata.len())
}
