//! Claude Code's transcripts: a tree of records, several of which make one message.

mod read;
mod turns;
mod write;

pub use read::Chain;
pub use write::records;
