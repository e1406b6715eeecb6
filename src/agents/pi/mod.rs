//! pi's sessions: a header, then a tree of entries.

mod read;
mod write;

pub use read::Entries;
pub use write::records;
