//! Elements of Messages API `messages`. The system prompt comes as a message of role `system`.

use serde_json::{Value, json};

use super::content::{self, ContentReader};
use super::interface::{MessageFormat, Problem};
use super::media::PictureFormula;
use super::view::{MessageView, Role, ToolCall};
use crate::json;

const READER: ContentReader = ContentReader { format: "anthropic", pictures: PictureFormula::Anthropic };

pub struct AnthropicMessages;

impl MessageFormat for AnthropicMessages {
    fn name(&self) -> &'static str {
        READER.format
    }

    fn recognises(&self, message: &Value) -> bool {
        let mut blocks = content::blocks(message).iter();
        content::has_block(message, &["tool_use", "tool_result", "redacted_thinking"])
            || blocks.any(|block| block["source"].is_object() || block["signature"].is_string())
    }

    fn view(&self, message: &Value) -> Result<MessageView, Problem> {
        READER.refuse_openai_tools(message)?;
        let mut view = MessageView::of(READER.role(message)?);
        if message["content"].is_null() {
            return Err("`content` is missing".into());
        }
        READER.read(&mut view, &message["content"], tool_block)?;
        if !view.results.is_empty() && view.text.trim().is_empty() {
            view.role = Role::Tool;
        }
        view.model = message["model"].as_str().map(str::to_owned);
        Ok(view)
    }

    fn user_message(&self, text: &str, _time: i64) -> Value {
        json!({"role": "user", "content": text})
    }

    fn tool_definition(&self, name: &str, description: &str, schema: &Value) -> Value {
        json!({"name": name, "description": description, "input_schema": schema})
    }

    fn replace_result(&self, message: &mut Value, index: usize, text: &str) {
        let blocks = message["content"].as_array_mut().into_iter().flatten();
        if let Some(result) = blocks.filter(|block| json::kind(block) == "tool_result").nth(index) {
            result["content"] = text.into();
        }
    }
}

fn tool_block(view: &mut MessageView, block: &Value) -> Result<bool, Problem> {
    match json::kind(block) {
        "tool_use" => view.calls.push(ToolCall {
            id: content::string(block, "id")?,
            name: content::string(block, "name")?,
            arguments: block["input"].clone(),
        }),
        "tool_result" => {
            let call_id = content::string(block, "tool_use_id")?;
            view.results.push(READER.result(call_id, &block["content"], block["is_error"] == true)?);
        }
        _ => return Ok(false),
    }
    Ok(true)
}
