//! One compaction of a conversation at a time, across processes. The system frees the lock of a
//! process that dies.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_128;

use super::{ConversationKey, cannot_write};
use crate::error::Result;
use crate::private;

/// Testing a lock takes it for an instant. We try several times, so that such a test cannot make a compaction fail.
const TRIES: u32 = 4;
const PAUSE: Duration = Duration::from_millis(3);

#[derive(Debug)]
pub struct CompactionLock {
    _file: File,
}

pub struct CompactionLocks {
    data_folder: PathBuf,
}

impl CompactionLocks {
    pub fn new(data_folder: &Path) -> Self {
        Self { data_folder: data_folder.to_owned() }
    }

    /// `None` while another process compacts the conversation.
    pub fn acquire(&self, key: &ConversationKey) -> Result<Option<CompactionLock>> {
        let file = private::open(&self.lock_path(key)).map_err(|error| cannot_write(&self.data_folder, &error))?;
        for _ in 0..TRIES {
            match file.try_lock() {
                Ok(()) => return Ok(Some(CompactionLock { _file: file })),
                Err(TryLockError::WouldBlock) => std::thread::sleep(PAUSE),
                Err(TryLockError::Error(error)) => return Err(cannot_write(&self.data_folder, &error)),
            }
        }
        Ok(None)
    }

    pub fn is_held(&self, key: &ConversationKey) -> bool {
        File::open(self.lock_path(key))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn lock_path(&self, key: &ConversationKey) -> PathBuf {
        let hash = xxh3_128(format!("{}\0{}", key.workspace, key.name).as_bytes());
        self.data_folder.join("locks").join(format!("{hash:032x}"))
    }
}
