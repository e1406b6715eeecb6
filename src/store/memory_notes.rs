//! A workspace's memory notes, as a Markdown file that its user may edit.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, ErrorKind, Result};
use crate::private;

pub struct MemoryNotes {
    folder: PathBuf,
}

impl MemoryNotes {
    pub fn new(data_folder: &Path) -> Self {
        Self { folder: data_folder.join("memory") }
    }

    /// Named after the workspace's folder, so that people can find it.
    pub fn path(&self, workspace: &str) -> PathBuf {
        let last_segment = workspace.rsplit(['/', ':']).next().unwrap_or_default();
        let folder: String = url::form_urlencoded::parse(last_segment.as_bytes()).map(|(decoded, _)| decoded).collect();
        let name: String = folder.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).take(40).collect();
        self.folder.join(format!("{name}-{:016x}.md", xxh3_64(workspace.as_bytes())))
    }

    pub fn read(&self, workspace: &str) -> Result<String> {
        let path = self.path(workspace);
        match std::fs::read_to_string(&path) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                Ok(String::new())
            }
            Err(error) => Err(unusable(&path, &error)),
        }
    }

    /// Appends what `addition` makes of the saved text, while no other process does.
    pub fn append(&self, workspace: &str, addition: impl FnOnce(&str) -> String) -> Result<()> {
        let path = self.path(workspace);
        let extended = private::open(&path).and_then(|mut file| {
            file.lock()?;
            let mut saved = String::new();
            file.read_to_string(&mut saved)?;
            file.write_all(addition(&saved).as_bytes())
        });
        extended.map_err(|error| unusable(&path, &error))
    }
}

fn unusable(path: &Path, error: &io::Error) -> Error {
    let advice = match error.kind() {
        io::ErrorKind::InvalidData => "Save it as UTF-8",
        _ => "Check its folder's free space and permissions",
    };
    ErrorKind::Storage.error(format!("Cannot use the memory file {} ({error}). {advice}.", path.display()))
}
