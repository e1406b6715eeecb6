//! Items of Responses API `input`.

use serde_json::{Value, json};

use super::content::{self, ContentReader};
use super::interface::{MessageFormat, Problem};
use super::media::PictureFormula;
use super::view::{MessageView, Role, ToolCall};
use crate::json;

const READER: ContentReader = ContentReader { format: "responses", pictures: PictureFormula::Openai };
/// Encrypted reasoning is base64 of about four bytes a token, in an envelope of fixed size.
const ENVELOPE_BYTES: usize = 650;

pub struct ResponsesItems;

impl MessageFormat for ResponsesItems {
    fn name(&self) -> &'static str {
        READER.format
    }

    fn recognises(&self, item: &Value) -> bool {
        let kind = json::kind(item);
        kind == "reasoning"
            || kind.ends_with("_call")
            || kind.ends_with("_call_output")
            || content::has_block(item, &["input_text", "output_text", "input_image"])
    }

    fn view(&self, item: &Value) -> Result<MessageView, Problem> {
        let mut view = MessageView::of(Role::Assistant);
        match json::kind(item) {
            "" | "message" => {
                READER.refuse_openai_tools(item)?;
                view.role = READER.role(item)?;
                READER.read_plain(&mut view, &item["content"])?;
            }
            "reasoning" => {
                view.leads_reply = true;
                view.opaque_tokens = encrypted_tokens(item);
                let parts = [&item["summary"], &item["content"]].into_iter().filter_map(Value::as_array).flatten();
                for text in parts.filter_map(|part| part["text"].as_str()) {
                    content::push_line(&mut view.thinking, text);
                }
            }
            "compaction" => {
                view.summary = true;
                view.opaque_tokens = encrypted_tokens(item);
            }
            kind @ ("function_call" | "custom_tool_call") => view.calls.push(ToolCall {
                id: content::string(item, "call_id")?,
                name: content::string(item, "name")?,
                arguments: match kind {
                    "function_call" => ToolCall::decode(&item["arguments"]),
                    _ => item["input"].clone(),
                },
            }),
            kind if kind.ends_with("_call") && item["call_id"].is_string() => view.calls.push(ToolCall {
                id: content::string(item, "call_id")?,
                name: kind.trim_end_matches("_call").to_owned(),
                arguments: ["action", "operation", "arguments"]
                    .iter()
                    .find_map(|field| item.get(field))
                    .cloned()
                    .unwrap_or_default(),
            }),
            kind if kind.ends_with("_call_output") || (kind.ends_with("_output") && item["call_id"].is_string()) => {
                let call_id = content::string(item, "call_id")
                    .or_else(|problem| content::string(item, "id").map_err(|_| problem))?;
                let output = item.get("output").unwrap_or(item);
                let mut result = READER.result(call_id, output, item["status"] == "failed")?;
                result.clearable = output.is_string() || (output.is_array() && kind != "shell_call_output");
                view.role = Role::Tool;
                view.results.push(result);
            }
            _ => content::read_unknown(&mut view, item),
        }
        Ok(view)
    }

    fn user_message(&self, text: &str, _time: i64) -> Value {
        json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]})
    }

    fn tool_definition(&self, name: &str, description: &str, schema: &Value) -> Value {
        json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": false})
    }

    fn replace_result(&self, message: &mut Value, _index: usize, text: &str) {
        message["output"] = text.into();
    }
}

fn encrypted_tokens(item: &Value) -> u64 {
    let bytes = item["encrypted_content"].as_str().map_or(0, str::len) * 3 / 4;
    (bytes.saturating_sub(ENVELOPE_BYTES) / 4) as u64
}
