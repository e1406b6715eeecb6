//! What all agents share that keep a session as a file of JSON records.

mod broken_line;
mod compression;
mod dispatch;
mod document;
mod early_count;
pub mod file_reader;
pub mod folders;
pub mod input;
mod lines;
pub mod record;
pub mod record_key;
pub mod record_session;
pub mod settings;
pub mod tracked_vec;
