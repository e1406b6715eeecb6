//! The neutral view of a message, and its size.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::link::{Link, LinkKind};
use super::maker::ModelMaker;
use super::media::MediaCost;
use super::report::UsageReport;
use crate::{json, tokens};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    #[default]
    User,
    Assistant,
    /// Results, and no words of the user.
    Tool,
}

/// How long an instruction of the host holds, where its format says so.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InstructionScope {
    /// Until the next user message.
    Turn,
    /// It changes the tools or the settings for the rest of the conversation.
    Conversation,
}

#[derive(Debug, Default)]
pub struct MessageView {
    pub role: Role,
    /// The author's own words.
    pub text: String,
    /// What else the model reads: reminders that a host added, documents, blocks unknown to us.
    pub aside: String,
    pub thinking: String,
    /// Claude's thinking, which Anthropic ties to everything before it.
    pub signed_thinking: bool,
    pub maker: ModelMaker,
    /// A reasoning item, which stays or goes with the items after it.
    pub leads_reply: bool,
    /// The items after it may belong to it, though no id says so.
    pub binds_next: bool,
    /// The host wrote it, though its role is the assistant's. The role is part of the stored
    /// fingerprint, so it cannot be corrected.
    pub from_host: bool,
    pub scope: Option<InstructionScope>,
    pub links: Vec<Link>,
    pub calls: Vec<ToolCall>,
    pub results: Vec<ToolResult>,
    /// Tokens of what is no text: pictures, files, encrypted reasoning.
    pub opaque_tokens: u64,
    pub media: Vec<MediaCost>,
    /// Identifies pictures and files, so that a changed one is seen as an edit.
    pub opaque_hash: u64,
    /// The host keeps it but does not send it, as with an aborted reply.
    pub unsent: bool,
    /// The host marks it as a summary of earlier history.
    pub summary: bool,
    pub cache_hint: bool,
    pub time: Option<i64>,
    pub model: Option<String>,
    pub provider: Option<String>,
    pub report: Option<UsageReport>,
}

#[derive(Debug)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// An object, or a string where the tool takes free text.
    pub arguments: Value,
}

#[derive(Debug, Default)]
pub struct ToolResult {
    pub call_id: String,
    pub text: String,
    pub failed: bool,
    pub opaque_tokens: u64,
    pub media: Vec<MediaCost>,
    /// False where the provider demands a shape that no placeholder has.
    pub clearable: bool,
    /// The format can put a shorter text in its place.
    pub shortenable: bool,
}

/// Tokens by kind of content, before calibration.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TokenCost {
    pub text: u64,
    pub thinking: u64,
    pub calls: u64,
    pub results: Vec<u64>,
    /// The pictures and files that `text` and `results` include.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub media: Vec<MediaCost>,
}

impl TokenCost {
    pub fn total(&self) -> u64 {
        self.text + self.thinking + self.calls + self.results.iter().sum::<u64>()
    }
}

impl MessageView {
    pub(super) fn of(role: Role) -> Self {
        Self { role, ..Self::default() }
    }

    /// Adds a link, if `id` is a string.
    pub(super) fn link(&mut self, id: &Value, kind: LinkKind) {
        if let Some(id) = id.as_str() {
            self.links.push(Link { id: id.to_owned(), kind });
        }
    }

    /// Records who wrote the reply. Only Claude's thinking is tied to what precedes it, and other makers
    /// require theirs back. `serves_claude` decides where the model's name does not.
    pub(super) fn set_maker(&mut self, maker: ModelMaker, serves_claude: bool) {
        self.maker = maker;
        self.signed_thinking &= maker == ModelMaker::Anthropic || (maker == ModelMaker::Unknown && serves_claude);
    }

    /// True for a system message, and for an item that changes tools or settings.
    pub fn is_instruction(&self) -> bool {
        self.role == Role::System || self.scope == Some(InstructionScope::Conversation)
    }

    /// True if nothing would remain without the thinking.
    pub fn only_thinks(&self) -> bool {
        self.signed_thinking
            && self.text.trim().is_empty()
            && self.aside.is_empty()
            && self.calls.is_empty()
            && self.opaque_tokens == 0
    }

    /// Everything in the message that can be read, as plain text.
    pub fn full_text(&self) -> String {
        self.text_with_calls(|_| true)
    }

    /// As [`Self::full_text`], with only some of the calls.
    pub fn text_with_calls(&self, is_wanted: impl Fn(&ToolCall) -> bool) -> String {
        let calls: Vec<String> = self.calls.iter().filter(|call| is_wanted(call)).map(ToolCall::text).collect();
        let results = self.results.iter().map(|result| &result.text);
        let parts = [&self.thinking].into_iter().chain(results).chain([&self.text, &self.aside]).chain(&calls);
        let parts: Vec<&str> = parts.map(String::as_str).filter(|part| !part.is_empty()).collect();
        parts.join("\n")
    }

    pub(super) fn cost(&self) -> TokenCost {
        if self.unsent {
            return TokenCost { results: vec![0; self.results.len()], ..TokenCost::default() };
        }
        let opaque = |total: u64, media: &[MediaCost]| {
            media.iter().fold(total, |total, media| total + media.tokens - media.opaque_tokens)
        };
        let result = |result: &ToolResult| tokens::count(&result.text) + opaque(result.opaque_tokens, &result.media);
        let in_results = self.results.iter().enumerate().flat_map(|(index, result)| {
            result.media.iter().map(move |media| MediaCost { result: Some(index), ..*media })
        });
        TokenCost {
            text: tokens::count(&self.text) + tokens::count(&self.aside) + opaque(self.opaque_tokens, &self.media),
            thinking: tokens::count(&self.thinking),
            calls: self.calls.iter().map(|call| tokens::count(&call.text())).sum(),
            results: self.results.iter().map(result).collect(),
            media: self.media.iter().copied().chain(in_results).collect(),
        }
    }
}

impl ToolCall {
    /// The name, then one argument a line, with strings unescaped.
    pub fn text(&self) -> String {
        let mut text = self.name.clone();
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match &self.arguments {
            Value::Null => {}
            Value::Object(fields) => {
                text.extend(fields.iter().map(|(key, value)| format!("\n{key}: {}", plain(value))));
            }
            other => text.extend(["\n".to_owned(), plain(other)]),
        }
        text
    }

    /// Arguments that a provider sends as JSON inside a string. Models do write invalid ones.
    pub(super) fn decode(arguments: &Value) -> Value {
        let decoded = arguments.as_str().and_then(|text| json::parse(text.as_bytes()).ok());
        decoded.unwrap_or_else(|| arguments.clone())
    }
}
