//! What we keep in the data folder: the logs of all conversations, the compaction locks, the
//! memory notes and the adapters that are running.

mod connect;
mod database;
mod error;
mod key;
mod listeners;
mod lock;
mod memory_notes;
mod recalled_files;
mod sharing;
#[cfg(test)]
mod tests;
mod transaction;
mod version;

pub use database::Store;
pub use error::{StoreError, cannot_write};
pub use key::ConversationKey;
pub use listeners::{Listener, Listeners, SessionFileStem, adapter_tag};
pub use lock::{CompactionLock, CompactionLocks};
pub use memory_notes::MemoryNotes;
pub use recalled_files::RecalledFiles;
pub use transaction::{ConversationListing, ConversationRow, StoredEntry, Transaction};
pub use version::FORMAT_VERSION;
