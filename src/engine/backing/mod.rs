//! Where an open conversation's messages and entries are kept.

mod changes;
pub mod context_messages;
mod followed;
mod kinds;
mod message_reader;
mod stored_log;

pub use kinds::{Backing, already_has_messages};
pub use message_reader::MessageReader;
