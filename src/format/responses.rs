//! Items of Responses API `input`.

use serde_json::{Value, json};

use super::content::{self, ContentReader};
use super::interface::{MessageFormat, Problem};
use super::link::LinkKind;
use super::media::PictureFormula;
use super::view::{InstructionScope, MessageView, Role, ToolCall};
use crate::json;

const READER: ContentReader = ContentReader { format: "responses", pictures: PictureFormula::Openai };
/// Encrypted reasoning is base64 of about four bytes a token, in an envelope of fixed size.
const ENVELOPE_BYTES: usize = 650;

/// Items that change the tools or the settings for all later responses.
const SETTING_ITEMS: &[&str] = &["additional_tools", "configuration_update"];
/// The other items that have no role and are not the model's.
const HOST_ITEMS: &[&str] =
    &["compaction_trigger", "current_time_reminder", "mcp_approval_response", "reasoning_deadline"];

pub struct ResponsesItems;

impl MessageFormat for ResponsesItems {
    fn name(&self) -> &'static str {
        READER.format
    }

    fn recognises(&self, item: &Value) -> bool {
        let kind = json::kind(item);
        matches!(kind, "reasoning" | "item_reference" | "program" | "mcp_approval_request")
            || SETTING_ITEMS.contains(&kind)
            || kind.ends_with("_call")
            || kind.ends_with("_call_output")
            || content::has_block(item, &["input_text", "output_text", "input_image"])
    }

    fn view(&self, item: &Value) -> Result<MessageView, Problem> {
        let mut view = MessageView::of(Role::Assistant);
        match json::kind(item) {
            "" if is_reference(item) => {}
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
                // An output needs no call: a host may hand the model one that it did not ask for.
                let call_id = item["call_id"].as_str().or(item["id"].as_str()).unwrap_or_default().to_owned();
                let output = item.get("output").unwrap_or(item);
                let mut result = READER.result(call_id, output, item["status"] == "failed")?;
                result.clearable = output.is_string() || (output.is_array() && kind != "shell_call_output");
                result.shortenable = result.clearable || (kind == "shell_call_output" && output[0].is_object());
                view.role = Role::Tool;
                view.results.push(result);
            }
            _ => content::read_unknown(&mut view, item),
        }
        let kind = json::kind(item);
        if SETTING_ITEMS.contains(&kind) {
            view.scope = Some(InstructionScope::Conversation);
        }
        view.from_host = view.scope.is_some() || HOST_ITEMS.contains(&kind);
        read_links(&mut view, item);
        Ok(view)
    }

    fn user_message(&self, text: &str, _time: i64) -> Value {
        json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]})
    }

    fn tool_definition(&self, name: &str, description: &str, schema: &Value) -> Value {
        json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": false})
    }

    fn replace_result(&self, message: &mut Value, _index: usize, text: &str) {
        message["output"] = match message["output"].as_array().and_then(|commands| commands.last()) {
            Some(last) if json::kind(message) == "shell_call_output" => {
                json!([{"stdout": text, "stderr": "", "outcome": last["outcome"]}])
            }
            _ => text.into(),
        };
    }
}

/// A reference to an item that the provider has stored. Its `type` is optional.
fn is_reference(item: &Value) -> bool {
    matches!(json::kind(item), "" | "item_reference")
        && item["id"].is_string()
        && item["role"].is_null()
        && item["content"].is_null()
}

fn read_links(view: &mut MessageView, item: &Value) {
    match json::kind(item) {
        "program" => view.link(&item["call_id"], LinkKind::Opens),
        "mcp_approval_request" => view.link(&item["id"], LinkKind::Opens),
        "mcp_approval_response" if item["approve"] == true => {
            view.link(&item["approval_request_id"], LinkKind::Continues)
        }
        "mcp_approval_response" | "mcp_call" => view.link(&item["approval_request_id"], LinkKind::Closes),
        "tool_search_call" => view.binds_next = view.calls.is_empty(),
        _ if item["async"] == true => view.link(&item["call_id"], LinkKind::OpensInBackground),
        // It may stand for reasoning or for a call.
        _ => view.binds_next = is_reference(item),
    }
    view.link(&item["caller"]["caller_id"], LinkKind::Continues);
}

fn encrypted_tokens(item: &Value) -> u64 {
    let bytes = item["encrypted_content"].as_str().map_or(0, str::len) * 3 / 4;
    (bytes.saturating_sub(ENVELOPE_BYTES) / 4) as u64
}
