//! The files in which recall gives back pictures and documents. They are only copies, and recall makes them again.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_128;

use super::cannot_write;
use crate::error::Result;
use crate::private;

const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

pub struct RecalledFiles {
    folder: PathBuf,
}

impl RecalledFiles {
    pub fn new(data_folder: &Path) -> Self {
        Self { folder: data_folder.join("recalled") }
    }

    /// Returns the path of a file with this content, which only its owner can read.
    pub fn save(&self, bytes: &[u8], extension: &str) -> Result<PathBuf> {
        self.remove_old_files();
        // An agent's sandbox lets its shell write to the temporary folder, but not to ours.
        let saved = self.save_in_data_folder(bytes, extension).or_else(|error| {
            let file = tempfile::Builder::new().prefix("recalled-").suffix(&format!(".{extension}")).tempfile();
            file.and_then(|mut file| file.write_all(bytes).and_then(|()| Ok(file.keep()?.1))).map_err(|_| error)
        });
        saved.map_err(|error| cannot_write(&self.folder, &error))
    }

    pub fn remove_all(&self) -> Result<()> {
        match fs::remove_dir_all(&self.folder) {
            Err(error) if self.folder.exists() => Err(cannot_write(&self.folder, &error)),
            _ => Ok(()),
        }
    }

    fn save_in_data_folder(&self, bytes: &[u8], extension: &str) -> io::Result<PathBuf> {
        private::create_folder(&self.folder)?;
        let path = self.folder.join(format!("{:032x}.{extension}", xxh3_128(bytes)));
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.persist(&path)?;
        Ok(path)
    }

    fn remove_old_files(&self) {
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let age =
                file.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
            if age > Some(KEPT_FOR) {
                // Another process may be removing it too.
                let _ = fs::remove_file(file.path());
            }
        }
    }
}
