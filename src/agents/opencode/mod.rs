//! opencode. Its sessions are rows in one SQLite database, and `opencode export` writes one as a JSON file.
//!
//! A record is one of its messages with all its parts. It holds the tool calls together with their results, which no
//! provider's format does, so each record is read into messages of the format `anthropic`.

mod actions;
mod agent;
mod branch;
mod database;
mod database_reader;
mod folders;
mod fork;
mod hooks;
mod install;
mod record;
mod session;
mod window;

pub use agent::Opencode;
