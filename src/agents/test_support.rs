//! Helpers for the readers' tests.

use serde_json::Value;

use super::files::record::to_lines;
use super::transcript::Transcript;
use crate::conversation::{ActiveBranch, OriginalMessage};

pub fn read_branch(records: &[Value]) -> ActiveBranch {
    Transcript::from_reader(to_lines(records.iter().cloned()).as_slice(), None).unwrap().branch()
}

/// What the user wrote, message by message.
pub fn users_messages(records: &[Value]) -> Vec<String> {
    read_branch(records).originals().filter_map(OriginalMessage::user_words).map(str::to_owned).collect()
}
