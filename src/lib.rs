//! A context manager for LLM conversations in editors.
//!
//! The interfaces are the protocol and the command line, both described under `docs/`. This
//! library only carries the binary.

mod cli;
mod compaction;
mod conversation;
mod error;
mod file;
mod format;
mod json;
mod pace;
mod private;
mod provider;
mod search;
mod server;
mod settings;
mod store;
mod text;
mod tokens;
mod transcript;
mod workspace;

pub use cli::main;
