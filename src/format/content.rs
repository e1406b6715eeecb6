//! Content blocks, as far as the formats agree on them.

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::injected;
use super::interface::Problem;
use super::media::{self, MediaCost, PictureFormula};
use super::view::{MessageView, Role, ToolResult};
use crate::json::{self, kind};

pub const CACHE_HINT: &str = "cache_control";
/// A longer string without a space is encoded data, not text.
const LONGEST_WORD: usize = 1_000;

pub fn blocks(message: &Value) -> &[Value] {
    message["content"].as_array().map_or(&[], Vec::as_slice)
}

pub fn has_block(message: &Value, kinds: &[&str]) -> bool {
    blocks(message).iter().any(|block| kinds.contains(&kind(block)))
}

pub fn has_cache_hint(message: &Value) -> bool {
    blocks(message).iter().chain([message]).any(|part| part.get(CACHE_HINT).is_some())
}

pub fn is_thinking(block: &Value) -> bool {
    matches!(kind(block), "thinking" | "redacted_thinking")
}

pub fn string(object: &Value, field: &str) -> Result<String, Problem> {
    let found = object[field].as_str().map(str::to_owned);
    found.ok_or_else(|| format!("`{field}` must be a string"))
}

pub fn uses_openai_tools(message: &Value) -> bool {
    message["role"] == "tool" || message["tool_calls"].is_array()
}

/// Reads the roles and content blocks that all formats share.
pub struct ContentReader {
    /// The format's name, for error messages.
    pub format: &'static str,
    pub pictures: PictureFormula,
}

impl ContentReader {
    pub fn role(&self, message: &Value) -> Result<Role, Problem> {
        match message["role"].as_str() {
            Some("system" | "developer") => Ok(Role::System),
            Some("user") => Ok(Role::User),
            Some("assistant") => Ok(Role::Assistant),
            Some(_) => Err(format!("`role` is none of the {} format's roles", self.format)),
            None => Err("`role` must be a string".into()),
        }
    }

    /// Reads a string or a list of blocks. `own` takes the blocks that only its format has.
    pub fn read(
        &self,
        view: &mut MessageView,
        content: &Value,
        mut own: impl FnMut(&mut MessageView, &Value) -> Result<bool, Problem>,
    ) -> Result<(), Problem> {
        match content {
            Value::Null => {}
            Value::String(text) => add_text(view, text),
            Value::Array(blocks) => {
                for block in blocks {
                    if !own(view, block)? {
                        self.read_block(view, block)?;
                    }
                }
            }
            _ => return Err("`content` must be a string or a list of blocks".into()),
        }
        Ok(())
    }

    pub fn read_plain(&self, view: &mut MessageView, content: &Value) -> Result<(), Problem> {
        self.read(view, content, |_, _| Ok(false))
    }

    pub fn result(&self, call_id: String, content: &Value, failed: bool) -> Result<ToolResult, Problem> {
        let mut inner = MessageView::of(Role::Tool);
        match content {
            Value::Array(blocks) if blocks.iter().all(|block| block["type"].is_string()) => {
                self.read_plain(&mut inner, content)?;
            }
            Value::String(text) => inner.text.clone_from(text),
            other => read_unknown(&mut inner, other),
        }
        push_line(&mut inner.text, &inner.aside);
        Ok(ToolResult {
            call_id,
            text: inner.text,
            failed,
            opaque_tokens: inner.opaque_tokens,
            media: inner.media,
            clearable: true,
            shortenable: true,
        })
    }

    fn read_block(&self, view: &mut MessageView, block: &Value) -> Result<(), Problem> {
        match kind(block) {
            "" => return Err("each content block must be an object with a `type`".into()),
            "text" | "input_text" | "output_text" => add_text(view, &string(block, "text")?),
            "refusal" => add_text(view, &string(block, "refusal")?),
            kind if media::PICTURE_BLOCKS.contains(&kind) => {
                let source = media::picture_source(block);
                add_opaque(view, source, MediaCost::of_picture(source, self.pictures));
            }
            // Read as unknown blocks, these would be cut apart from their other halves.
            "tool_use" | "tool_result" => return Err(self.foreign("anthropic")),
            "toolCall" => return Err(self.foreign("pi")),
            _ if is_thinking(block) => {
                push_line(&mut view.thinking, block["thinking"].as_str().unwrap_or_default());
                view.signed_thinking = view.role == Role::Assistant;
            }
            _ => read_unknown(view, block),
        }
        Ok(())
    }

    /// Refuses a message in the shape of Chat Completions' calls and results, which would pass for plain text.
    pub fn refuse_openai_tools(&self, message: &Value) -> Result<(), Problem> {
        if uses_openai_tools(message) { Err(self.foreign("openai")) } else { Ok(()) }
    }

    fn foreign(&self, actual: &str) -> Problem {
        format!("this is no {} message; start the conversation with `format`: \"{actual}\"", self.format)
    }
}

/// Counts the text of a shape that we do not know.
pub fn read_unknown(view: &mut MessageView, value: &Value) {
    let parts: Vec<&Value> = match value {
        Value::Object(fields) => {
            let read = fields.iter().filter(|(key, _)| !matches!(key.as_str(), "type" | "id" | "cache_control"));
            read.map(|(_, value)| value).collect()
        }
        other => vec![other],
    };
    for text in parts.into_iter().flat_map(json::strings) {
        if text.len() > LONGEST_WORD && text.is_ascii() && !text.contains(' ') {
            add_opaque(view, text, MediaCost::of_file(text));
        } else {
            push_line(&mut view.aside, text);
        }
    }
}

fn add_opaque(view: &mut MessageView, data: &str, cost: MediaCost) {
    view.opaque_tokens += cost.opaque_tokens;
    view.media.push(cost);
    view.opaque_hash = xxh3_64_with_seed(data.as_bytes(), view.opaque_hash);
}

fn add_text(view: &mut MessageView, text: &str) {
    if view.role == Role::User {
        let (words, added) = injected::separate(text);
        push_line(&mut view.text, &words);
        push_line(&mut view.aside, &added);
    } else {
        push_line(&mut view.text, text);
    }
}

pub fn push_line(all: &mut String, text: &str) {
    if !all.is_empty() && !text.is_empty() {
        all.push('\n');
    }
    all.push_str(text);
}
