//! A context manager for LLM conversations in editors.
//!
//! The interfaces are the protocol and the command line, both described under `docs/`. This
//! library only carries the binary.

mod actions;
mod agents;
mod api;
mod catalogue;
mod cli;
mod clock;
mod compaction;
mod conversation;
mod engine;
mod error;
mod file;
mod format;
mod hooks;
mod install;
mod json;
mod lsp;
mod mcp;
mod private;
mod progress;
mod provider;
mod search;
mod secrets;
mod settings;
mod store;
mod summary;
mod text;
mod tokens;
mod unknown_fields;
mod workspace;

pub use cli::main;
