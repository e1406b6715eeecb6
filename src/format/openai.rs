//! Elements of Chat Completions `messages`.

use serde_json::Value;

use super::{Format, MessageView, Problem, Role, ToolCall, content};

const FORMAT: Format = Format::Openai;

pub fn is_own(message: &Value) -> bool {
    uses_tools(message) || content::has_block(message, &["image_url"])
}

/// A call or a result, which another format would take for plain text.
pub fn uses_tools(message: &Value) -> bool {
    message["role"] == "tool" || message["tool_calls"].is_array()
}

pub fn view(message: &Value) -> Result<MessageView, Problem> {
    let call_id = match message["role"].as_str() {
        Some("tool") => content::string(message, "tool_call_id")?,
        // The older function calls have no ids and pair by name.
        Some("function") => content::string(message, "name")?,
        _ => return spoken(message),
    };
    let results = vec![content::result(call_id, &message["content"], false, FORMAT)?];
    Ok(MessageView { results, ..MessageView::of(Role::Tool) })
}

fn spoken(message: &Value) -> Result<MessageView, Problem> {
    let mut view = MessageView::of(content::role(message, FORMAT)?);
    if view.role != Role::Assistant && message["content"].is_null() {
        return Err("`content` is missing".into());
    }
    content::read_plain(&mut view, &message["content"], FORMAT)?;
    content::push_line(&mut view.thinking, message["reasoning_content"].as_str().unwrap_or_default());
    match &message["tool_calls"] {
        Value::Null => {}
        Value::Array(calls) => {
            for entry in calls {
                let function = entry.get("function").unwrap_or(&entry["custom"]);
                let read = content::string(entry, "id").and_then(|id| call(id, function));
                view.calls.push(read.map_err(|problem| format!("in `tool_calls`, {problem}"))?);
            }
        }
        _ => return Err("`tool_calls` must be a list".into()),
    }
    if let Some(name) = message["function_call"]["name"].as_str() {
        view.calls.push(call(name.to_owned(), &message["function_call"])?);
    }
    Ok(view)
}

fn call(id: String, function: &Value) -> Result<ToolCall, Problem> {
    let arguments = ToolCall::decode(function.get("arguments").unwrap_or(&function["input"]));
    Ok(ToolCall { id, name: content::string(function, "name")?, arguments })
}
