//! Claude Code. A session is a tree of records, several of which make one message.

mod actions;
mod agent;
mod fork;
mod messages;
mod read;
mod session;
mod window;

pub use agent::ClaudeCode;
