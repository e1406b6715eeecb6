//! Messages in their providers' own JSON.
//!
//! A format gives a neutral, read-only [`MessageView`] of a message and makes three edits: a summary
//! message, a cleared result, a message without its thinking. Nothing is translated.

mod anthropic;
mod content;
mod fingerprint;
mod image;
mod injected;
mod native;
mod openai;
mod pi;
mod report;
mod responses;
pub mod tools;
mod view;

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use fingerprint::Fingerprint;
use native::NativeJson;
pub use report::UsageReport;
pub use view::{MessageView, Role, TokenCost, ToolCall, ToolResult};

/// The first line of our summaries, by which we know one that comes back in a file.
pub const SUMMARY_TITLE: &str = "# Summary of the conversation so far";
const CACHE_HINT: &str = "cache_control";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Openai,
    Anthropic,
    Responses,
    Pi,
}

/// What is wrong with a message. It names fields and never quotes text.
pub type Problem = String;

/// A message's own JSON and what we read from it.
#[derive(Debug)]
pub struct Message {
    native: NativeJson,
    pub view: MessageView,
    cost: OnceLock<TokenCost>,
    fingerprint: OnceLock<Fingerprint>,
}

impl Message {
    pub fn new(format: Format, value: &Value) -> Result<Self, Problem> {
        let mut view = format.view(value)?;
        // A list starts with room for four, which adds up over a long file.
        view.calls.shrink_to_fit();
        view.results.shrink_to_fit();
        Ok(Self { native: NativeJson::new(value, &view), view, cost: OnceLock::new(), fingerprint: OnceLock::new() })
    }

    pub fn json(&self) -> Cow<'_, str> {
        self.native.json(&self.view)
    }

    pub fn value(&self) -> Value {
        // The text was written from a `Value`, so it always parses.
        serde_json::from_str(&self.json()).unwrap_or_default()
    }

    /// Counted on first use.
    pub fn cost(&self) -> &TokenCost {
        self.cost.get_or_init(|| self.view.cost())
    }

    pub fn fingerprint(&self) -> Fingerprint {
        *self.fingerprint.get_or_init(|| Fingerprint::of(&self.view))
    }
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Openai => "openai",
            Self::Anthropic => "anthropic",
            Self::Responses => "responses",
            Self::Pi => "pi",
        }
    }

    pub fn view(self, message: &Value) -> Result<MessageView, Problem> {
        if !message.is_object() {
            return Err("a message must be an object".into());
        }
        let mut view = match self {
            Self::Openai => openai::view(message),
            Self::Anthropic => anthropic::view(message),
            Self::Responses => responses::view(message),
            Self::Pi => pi::view(message),
        }?;
        view.summary |= view.role == Role::User && view.text.starts_with(SUMMARY_TITLE);
        view.cache_hint = content::blocks(message).iter().chain([message]).any(|part| part.get(CACHE_HINT).is_some());
        Ok(view)
    }

    /// The format that some message's shape gives away. Plain text messages fit all four.
    pub fn recognise(messages: &[Value]) -> Option<Self> {
        messages.iter().find_map(|message| {
            [
                (Self::Pi, pi::is_own(message)),
                (Self::Responses, responses::is_own(message)),
                (Self::Anthropic, anthropic::is_own(message)),
                (Self::Openai, openai::is_own(message)),
            ]
            .into_iter()
            .find_map(|(format, own)| own.then_some(format))
        })
    }

    /// A user message that holds `text`.
    pub fn user_message(self, text: &str, time: i64) -> Value {
        match self {
            Self::Openai | Self::Anthropic => json!({"role": "user", "content": text}),
            Self::Responses => json!({
                "type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]
            }),
            Self::Pi => json!({
                "role": "user", "content": [{"type": "text", "text": text}], "timestamp": time
            }),
        }
    }

    /// The definition of a tool whose arguments follow the JSON Schema `schema`.
    pub fn tool(self, name: &str, description: &str, schema: &Value) -> Value {
        let function = json!({"name": name, "description": description, "parameters": schema});
        match self {
            Self::Openai => json!({"type": "function", "function": function}),
            Self::Anthropic => json!({"name": name, "description": description, "input_schema": schema}),
            Self::Responses => {
                json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": false})
            }
            Self::Pi => function,
        }
    }

    /// Replaces the content of the message's `index`th result.
    pub fn clear_result(self, message: &mut Value, index: usize, placeholder: &str) {
        match self {
            Self::Openai => message["content"] = placeholder.into(),
            Self::Anthropic => anthropic::clear_result(message, index, placeholder),
            Self::Responses => message["output"] = placeholder.into(),
            Self::Pi => message["content"] = json!([{"type": "text", "text": placeholder}]),
        }
    }
}

/// Removes the thinking of a message whose view has `signed_thinking`.
pub fn drop_thinking(message: &mut Value) {
    if let Some(blocks) = message.get_mut("content").and_then(Value::as_array_mut) {
        blocks.retain(|block| !content::is_thinking(block));
    }
}

pub fn drop_cache_hints(message: &mut Value) {
    let remove = |part: &mut Value| {
        part.as_object_mut().map(|fields| fields.shift_remove(CACHE_HINT));
    };
    remove(message);
    message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten().for_each(remove);
}
