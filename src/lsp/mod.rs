//! The LSP front end. No other module knows tower-lsp.

mod commands;
mod connection;
mod editor;
mod editor_model;
mod lifecycle;
mod notifier;
mod progress;
mod requests;
#[cfg(test)]
mod schema;
mod serve;
#[cfg(test)]
mod tests;
mod transport;

pub use serve::run;
