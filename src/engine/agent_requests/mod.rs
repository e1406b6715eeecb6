//! Lets a client compact the session of a running agent, or take a compaction back there.
//!
//! A request is an entry of the conversation's log, so the store's transactions see to it that it is taken only once.
//! This module makes requests and follows them. `inside_agent/requests.rs` hands them to the adapter.

pub(super) mod lifecycle;
pub mod rewrites;
mod settlement;
pub(super) mod undo_in_place;
mod watch;
pub(super) mod wording;

pub use lifecycle::cancel;
pub use watch::watch_adapters;
