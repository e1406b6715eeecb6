//! What the user changed in previews. Every later summary keeps these changes.

use serde::{Deserialize, Serialize};

use super::MessageId;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UserEdits {
    /// The lines that the user wrote. A corrected line is one of these, and its earlier wording is a deletion.
    #[serde(rename = "carried")]
    pub added: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deletions: Vec<Deletion>,
}

/// What the user took out of one preview.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deletion {
    /// The last message that the preview covered. The same words about a later message are news, and stay.
    pub through: MessageId,
    /// The entries that went as a whole.
    pub entries: Vec<EntryName>,
    pub sentences: Vec<String>,
}

/// What stays the same of an entry of a summary while its wording and its length change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryName {
    pub section: usize,
    pub message: MessageId,
    /// The first command or path that it names, if any.
    pub subject: String,
}
