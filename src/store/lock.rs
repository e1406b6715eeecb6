//! One compaction of a conversation at a time, across processes. The system frees the lock of a
//! process that dies.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_128;

use super::{ConversationKey, Store};
use crate::error::Result;
use crate::private;

/// A look at the lock holds it for an instant, which must not turn a compaction away.
const TRIES: u32 = 4;
const PAUSE: Duration = Duration::from_millis(3);

#[derive(Debug)]
pub struct CompactionLock {
    _file: File,
}

impl Store {
    /// `None` while another process compacts the conversation.
    pub fn lock(&self, key: &ConversationKey) -> Result<Option<CompactionLock>> {
        let file = private::open(&self.lock_path(key)).map_err(|error| self.cannot_write(&error))?;
        for _ in 0..TRIES {
            match file.try_lock() {
                Ok(()) => return Ok(Some(CompactionLock { _file: file })),
                Err(TryLockError::WouldBlock) => std::thread::sleep(PAUSE),
                Err(TryLockError::Error(error)) => return Err(self.cannot_write(&error)),
            }
        }
        Ok(None)
    }

    pub fn is_locked(&self, key: &ConversationKey) -> bool {
        File::open(self.lock_path(key))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn lock_path(&self, key: &ConversationKey) -> PathBuf {
        let hash = xxh3_128(format!("{}\0{}", key.workspace, key.name).as_bytes());
        self.folder.join("locks").join(format!("{hash:032x}"))
    }
}
