//! Messages in each format, as their providers define them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Openai,
    Anthropic,
    Responses,
    Pi,
}

pub const FORMATS: [Format; 4] = [Format::Openai, Format::Anthropic, Format::Responses, Format::Pi];

/// One transparent pixel.
pub const PICTURE: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

/// A tool call, and what it will return.
#[derive(Debug, Clone)]
pub struct Call {
    pub id: String,
    pub tool: String,
    pub arguments: Value,
    pub output: String,
    pub failed: bool,
}

pub fn call(id: impl ToString, tool: &str, arguments: Value, output: &str) -> Call {
    Call { id: id.to_string(), tool: tool.to_owned(), arguments, output: output.to_owned(), failed: false }
}

impl Call {
    pub fn failing(self) -> Self {
        Self { failed: true, ..self }
    }
}

/// About `tokens` tokens of prose.
pub fn filler(tokens: usize) -> String {
    "the quick fox runs over one more long green hill ".repeat(tokens.div_ceil(10))
}

/// The header of a PNG, padded to `bytes`, in base64.
pub fn png(width: u32, height: u32, bytes: usize) -> String {
    let mut file =
        [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".as_slice(), &width.to_be_bytes(), &height.to_be_bytes(), b"\x08\x02\0\0\0"]
            .concat();
    file.resize(bytes, 7);
    STANDARD.encode(file)
}

pub fn system(text: &str) -> Value {
    json!({"role": "system", "content": text})
}

pub fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

pub fn assistant(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

/// One read of about `tokens` tokens, in the default format.
pub fn read(id: impl ToString, tokens: usize) -> Vec<Value> {
    Format::Openai.read(id, tokens)
}

impl Format {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn user(self, text: &str) -> Value {
        match self {
            Self::Responses => {
                json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]})
            }
            _ => json!({"role": "user", "content": [{"type": "text", "text": text}]}),
        }
    }

    /// One reply, which the Responses API splits into items.
    pub fn reply(self, thinking: Option<&str>, text: &str, calls: &[Call]) -> Vec<Value> {
        let blocks = |thought: fn(&str) -> Value, call: fn(&Call) -> Value| -> Vec<Value> {
            let text = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
            thinking.map(thought).into_iter().chain(text).chain(calls.iter().map(call)).collect()
        };
        match self {
            Self::Openai if calls.is_empty() => vec![assistant(text)],
            Self::Openai => {
                let calls = calls.iter().map(|call| {
                    json!({"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": call.arguments.to_string()}})
                });
                vec![json!({"role": "assistant", "content": text, "tool_calls": calls.collect::<Vec<_>>()})]
            }
            Self::Anthropic => {
                let content = blocks(
                    |thought| json!({"type": "thinking", "thinking": thought, "signature": "c2lnbmVk"}),
                    |call| json!({"type": "tool_use", "id": call.id, "name": call.tool, "input": call.arguments}),
                );
                vec![json!({"role": "assistant", "content": content})]
            }
            Self::Pi => {
                let content = blocks(
                    |thought| json!({"type": "thinking", "thinking": thought, "thinkingSignature": "c2lnbmVk"}),
                    |call| json!({"type": "toolCall", "id": call.id, "name": call.tool, "arguments": call.arguments}),
                );
                let stop = if calls.is_empty() { "stop" } else { "toolUse" };
                vec![json!({"role": "assistant", "content": content, "api": "anthropic-messages", "stopReason": stop})]
            }
            Self::Responses => {
                // `after` lets a test see which reasoning an item belongs to.
                let reasoning = thinking.map(|thought| json!({"type": "reasoning", "id": thought, "summary": []}));
                let message = (!text.is_empty()).then(|| {
                    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}], "after": thinking})
                });
                let calls = calls.iter().map(|call| {
                    json!({"type": "function_call", "call_id": call.id, "name": call.tool, "arguments": call.arguments.to_string(), "after": thinking})
                });
                reasoning.into_iter().chain(message).chain(calls).collect()
            }
        }
    }

    pub fn results(self, calls: &[Call]) -> Vec<Value> {
        let results = calls.iter().map(|call| match self {
            Self::Openai => json!({"role": "tool", "tool_call_id": call.id, "content": call.output}),
            Self::Anthropic => {
                json!({"type": "tool_result", "tool_use_id": call.id, "content": call.output, "is_error": call.failed})
            }
            Self::Responses => json!({"type": "function_call_output", "call_id": call.id, "output": call.output}),
            Self::Pi => json!({
                "role": "toolResult", "toolCallId": call.id, "toolName": call.tool,
                "content": [{"type": "text", "text": call.output}], "isError": call.failed,
            }),
        });
        match self {
            Self::Anthropic if !calls.is_empty() => {
                vec![json!({"role": "user", "content": results.collect::<Vec<_>>()})]
            }
            _ => results.collect(),
        }
    }

    /// A reply with calls, and their results.
    pub fn round(self, text: &str, calls: &[Call]) -> Vec<Value> {
        [self.reply(None, text, calls), self.results(calls)].concat()
    }

    pub fn read(self, id: impl ToString, tokens: usize) -> Vec<Value> {
        let id = id.to_string();
        self.round(
            "",
            &[call(format!("read-{id}"), "read", json!({"path": format!("src/part{id}.rs")}), &filler(tokens))],
        )
    }
}
