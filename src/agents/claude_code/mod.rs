//! Claude Code. A session is a tree of records, several of which make one message.

mod actions;
mod adapter;
mod agent;
mod authorship;
mod branch;
mod copies;
mod fork;
mod growing_branch;
mod messages;
mod metadata;
mod path;
mod queue;
mod read;
mod rebuilt_rows;
mod session;
mod settings;
#[cfg(test)]
mod tests;
mod tree;
mod window;
mod without_new_summary;

pub use agent::ClaudeCode;
