//! A workspace is known by the URI of its canonical path.

use std::path::{Path, PathBuf};

use url::Url;

use crate::error::{Error, Result};
use crate::file;

/// The workspace of a client that has no folder open.
pub const GLOBAL: &str = "compaction:global";

pub fn from_path(path: &Path) -> String {
    canonical(path).and_then(|path| Url::from_file_path(path).ok()).map_or_else(|| GLOBAL.to_owned(), String::from)
}

/// Resolves the part of the path that exists, so that a folder keeps its name after it has been deleted.
fn canonical(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let resolve = |above: &Path| Some(dunce::canonicalize(above).ok()?.join(path.strip_prefix(above).ok()?));
    Some(path.ancestors().find_map(resolve).as_ref().unwrap_or(&path).components().collect())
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

/// A relative path starts from the workspace, since the client cannot know our working folder.
pub fn resolve(workspace: &str, path: &Path) -> PathBuf {
    let from_uri = path.to_str().and_then(to_path);
    file::absolute(&from_uri.unwrap_or_else(|| to_path(workspace).unwrap_or_default().join(path)))
}
