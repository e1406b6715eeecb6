//! One function for each request. The server reaches them through `engine/methods.rs`, and the
//! command line calls them directly.

pub mod compaction;
pub mod deletion;
pub mod export;
pub mod history;
pub mod import;
pub mod listing;
pub mod memory;
pub mod messages;
pub mod pending_fork;
pub mod pins;
pub mod recall;
mod recall_calls;
pub mod setup;
pub mod undo;
pub mod workflow;
