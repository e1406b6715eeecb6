//! Decides what the user wrote in an item of the role `user`. Codex puts much of its own text into those.

use serde_json::Value;

use crate::format::wrappers::{self, Provenance, leading_element_name, text_blocks};

/// The editor extension and the app put open files, selections and findings first, and then one of these lines.
const REQUEST_HEADINGS: &[&str] = &["\n## My request for Codex:", "\n## My request:"];
/// The starts of blocks that are not the user's. Some come the same way as what the user types, and are marked so.
const HOST_OPENINGS: &[&str] = &[
    "<codex_",
    "<heartbeat>",
    "<image name=",
    "<image>",
    "</image>",
    "<user_action>",
    "Continue working toward the active thread goal",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged",
];

/// `kinds` are Codex's marks, one for each block of `content`. Older versions have none, and log an event for what
/// the user typed. `has_event` tells whether that was seen.
pub fn user_words(content: &Value, kinds: &[&str], has_event: bool) -> String {
    let is_users = |kind: &&str| kind.starts_with("user.");
    let may_be_users = |kind: &&str| is_users(kind) || *kind == "unknown";
    let blocks: Vec<&str> = match content.as_array() {
        Some(blocks) if blocks.len() == kinds.len() => {
            let marked = blocks.iter().zip(kinds).filter(|(_, kind)| may_be_users(kind));
            marked.filter_map(|(block, _)| block["text"].as_str()).collect()
        }
        _ if kinds.is_empty() || kinds.iter().any(may_be_users) => text_blocks(content).collect(),
        _ => Vec::new(),
    };
    let provenance = if has_event || kinds.iter().any(is_users) { Provenance::Typed } else { Provenance::Unmarked };
    wrappers::user_words(blocks.into_iter().filter(|block| !is_hosts(block)).map(after_editor_context), provenance)
}

fn is_hosts(block: &str) -> bool {
    HOST_OPENINGS.iter().any(|opening| block.trim_start().starts_with(opening))
        || (leading_element_name(block).is_some()
            && wrappers::without_wrappers(block, Provenance::UnknownHost).is_empty())
}

fn after_editor_context(block: &str) -> &str {
    let ends = REQUEST_HEADINGS.iter().filter_map(|heading| Some(block.rfind(heading)? + heading.len()));
    match ends.max() {
        Some(end) if block.trim_start().starts_with(['#', '<']) => block[end..].trim(),
        _ => block,
    }
}

/// The text of an event that reports what the user typed.
pub fn typed_text(event: &Value) -> Option<&str> {
    match (event["type"].as_str()?, event["item"]["type"].as_str()) {
        ("user_message", _) => event["message"].as_str(),
        ("item_completed", Some("UserMessage")) => text_blocks(&event["item"]["content"]).next(),
        _ => None,
    }
}
