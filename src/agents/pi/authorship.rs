//! Decides what the user wrote in a message of the role `user`.
//!
//! pi gives its own messages other roles. But it expands skills and attached files in place, and an extension can
//! send a user message that nothing marks.

use serde_json::Value;

use crate::format::wrappers::{self, Provenance, text_blocks};

pub fn user_words(content: &Value) -> String {
    match text_blocks(content).find_map(skill_command) {
        Some(command) => command,
        None => wrappers::user_words(text_blocks(content).map(after_attached_files), Provenance::Unmarked),
    }
}

/// The command that pi replaced by the skill's text.
fn skill_command(block: &str) -> Option<String> {
    let (name, rest) = block.strip_prefix("<skill name=\"")?.split_once('"')?;
    let (_, arguments) = rest.rsplit_once("\n</skill>")?;
    Some(format!("/skill:{name} {}", arguments.trim()).trim_end().to_owned())
}

/// `pi @FILE` puts each file before the prompt.
fn after_attached_files(mut block: &str) -> &str {
    while block.starts_with("<file name=\"")
        && let Some((_, rest)) = block.split_once("</file>\n")
    {
        block = rest;
    }
    block
}
