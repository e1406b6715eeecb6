//! A workspace is known by the URI of its canonical path.

use std::path::{Path, PathBuf};

use url::Url;

use crate::error::{Error, Result};

/// The workspace of a client that has no folder open.
pub const GLOBAL: &str = "compaction:global";

pub fn from_path(path: &Path) -> String {
    let canonical = dunce::canonicalize(path).or_else(|_| std::path::absolute(path));
    let tidy = canonical.map(|path| path.components().collect::<PathBuf>());
    tidy.ok().and_then(|path| Url::from_file_path(path).ok()).map_or_else(|| GLOBAL.to_owned(), String::from)
}

/// A URI that is no local folder, as of a remote workspace, stands for itself.
pub fn from_uri(uri: &str) -> Result<String> {
    if Path::new(uri).is_absolute() {
        return Ok(from_path(Path::new(uri)));
    }
    let url = Url::parse(uri)
        .map_err(|_| Error::invalid("workspace", "expected a folder URI, such as file:///home/me/project"))?;
    Ok(to_path(uri).map_or_else(|| url.into(), |path| from_path(&path)))
}

pub fn to_path(workspace: &str) -> Option<PathBuf> {
    Url::parse(workspace).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}
