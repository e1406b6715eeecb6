//! Remembers which conversations were announced as due, so that a reload of the editor does not repeat the notice.
//!
//! The record is an empty file for each. It is not in the store, because the notice must also come while that is damaged.

use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use crate::private;
use crate::store::ConversationKey;

/// Most conversations end while they are due, and their files would stay for ever.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct AnnouncedDueCompactions {
    folder: PathBuf,
    /// Each kind of editor announces a conversation once.
    client_name: String,
}

impl AnnouncedDueCompactions {
    pub fn open(data: &Path, client_name: &str) -> Self {
        let folder = data.join("announced");
        for file in std::fs::read_dir(&folder).into_iter().flatten().flatten() {
            let age =
                file.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > LIFETIME) {
                let _ = std::fs::remove_file(file.path());
            }
        }
        Self { folder, client_name: client_name.to_owned() }
    }

    /// False if the conversation was recorded before. If the file cannot be written, a reload repeats the notice.
    pub fn add(&self, key: &ConversationKey) -> bool {
        let path = self.path(key);
        let is_new = !path.exists();
        let _ = private::open(&path);
        is_new
    }

    pub fn remove(&self, key: &ConversationKey) {
        let _ = std::fs::remove_file(self.path(key));
    }

    fn path(&self, key: &ConversationKey) -> PathBuf {
        let name = format!("{}\n{}\n{}", self.client_name, key.workspace, key.name);
        self.folder.join(format!("{:016x}", xxh3_64(name.as_bytes())))
    }
}
