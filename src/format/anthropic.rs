//! Elements of Messages API `messages`. The system prompt comes as a message of role `system`.

use serde_json::Value;

use super::{Format, MessageView, Problem, Role, ToolCall, content, openai};
use crate::json;

const FORMAT: Format = Format::Anthropic;

pub fn is_own(message: &Value) -> bool {
    let mut blocks = content::blocks(message).iter();
    content::has_block(message, &["tool_use", "tool_result", "redacted_thinking"])
        || blocks.any(|block| block["source"].is_object() || block["signature"].is_string())
}

pub fn view(message: &Value) -> Result<MessageView, Problem> {
    if openai::uses_tools(message) {
        return Err(content::foreign(FORMAT, Format::Openai));
    }
    let mut view = MessageView::of(content::role(message, FORMAT)?);
    if message["content"].is_null() {
        return Err("`content` is missing".into());
    }
    content::read(&mut view, &message["content"], FORMAT, tool_block)?;
    if !view.results.is_empty() && view.text.trim().is_empty() {
        view.role = Role::Tool;
    }
    view.model = message["model"].as_str().map(str::to_owned);
    Ok(view)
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
            view.results.push(content::result(call_id, &block["content"], block["is_error"] == true, FORMAT)?);
        }
        _ => return Ok(false),
    }
    Ok(true)
}

pub fn clear_result(message: &mut Value, index: usize, placeholder: &str) {
    let blocks = message["content"].as_array_mut().into_iter().flatten();
    if let Some(result) = blocks.filter(|block| json::kind(block) == "tool_result").nth(index) {
        result["content"] = placeholder.into();
    }
}
