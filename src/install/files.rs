//! Reads and replaces files in the agents' folders.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, ErrorKind, Result};
use crate::private;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn failure(action: &str, path: &Path, cause: impl Display) -> Error {
    ErrorKind::Storage.error(format!("Cannot {action} {}: {cause}.", path.display()))
}

/// `None` for a missing file.
pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(failure("read", path, error)),
    }
}

/// The text that `edit` makes of a file of the user's, or `None` if it changes nothing. `edit` sees neither a byte
/// order mark nor CRLF line ends, and the result has them again.
pub fn edited(path: &Path, edit: impl FnOnce(&str) -> Result<String, String>) -> Result<Option<String>> {
    let saved = read(path)?.unwrap_or_default();
    let before = saved.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
    let mut after = edit(&before).map_err(|cause| failure("understand", path, cause))?;
    if after == before {
        return Ok(None);
    }
    if saved.contains("\r\n") {
        after = after.replace('\n', "\r\n");
    }
    if saved.starts_with(BYTE_ORDER_MARK) {
        after.insert_str(0, BYTE_ORDER_MARK);
    }
    Ok(Some(after))
}

/// Replaces a file at once, so that an agent never reads half of it. Its permissions stay, and so does a link to
/// it, as from a repository of dotfiles.
pub fn replace(path: &Path, content: &str) -> Result<()> {
    let real_path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let write = || -> io::Result<()> {
        let folder = real_path.parent().ok_or(io::ErrorKind::InvalidFilename)?;
        private::create_folder(folder)?;
        let mut staged = NamedTempFile::new_in(folder)?;
        staged.write_all(content.as_bytes())?;
        if let Ok(metadata) = real_path.metadata() {
            staged.as_file().set_permissions(metadata.permissions())?;
        }
        staged.persist(&real_path)?;
        Ok(())
    };
    write().map_err(|error| failure("write", path, error))
}

pub fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path).map_err(|error| failure("remove", path, error))
}

/// The file and the folders above it, as far as they do not exist yet.
pub fn missing_paths(file: &Path) -> impl Iterator<Item = PathBuf> {
    file.ancestors().take_while(|path| path.symlink_metadata().is_err()).map(Path::to_owned)
}
