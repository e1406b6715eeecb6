//! Decides when the fork of a session is written, refreshed and removed, and follows chains of forks.

pub mod chain;
pub mod content;
mod past;
pub mod removal;
pub mod stored_session;
pub mod upkeep;
pub mod writer;
