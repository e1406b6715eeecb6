//! Elements of Chat Completions `messages`.

use serde_json::{Value, json};

use super::content::{self, ContentReader};
use super::interface::{MessageFormat, Problem};
use super::maker::ModelMaker;
use super::media::PictureFormula;
use super::view::{MessageView, Role, ToolCall};

const READER: ContentReader = ContentReader { format: "openai", pictures: PictureFormula::Openai };

pub struct ChatCompletions;

impl MessageFormat for ChatCompletions {
    fn name(&self) -> &'static str {
        READER.format
    }

    fn recognises(&self, message: &Value) -> bool {
        content::uses_openai_tools(message) || content::has_block(message, &["image_url"])
    }

    fn view(&self, message: &Value) -> Result<MessageView, Problem> {
        let call_id = match message["role"].as_str() {
            Some("tool") => content::string(message, "tool_call_id")?,
            // The older function calls have no ids and pair by name.
            Some("function") => content::string(message, "name")?,
            _ => return view_without_result(message),
        };
        let results = vec![READER.result(call_id, &message["content"], false)?];
        Ok(MessageView { results, ..MessageView::of(Role::Tool) })
    }

    fn user_message(&self, text: &str, _time: i64) -> Value {
        json!({"role": "user", "content": text})
    }

    fn tool_definition(&self, name: &str, description: &str, schema: &Value) -> Value {
        json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
    }

    fn replace_result(&self, message: &mut Value, _index: usize, text: &str) {
        message["content"] = text.into();
    }
}

fn view_without_result(message: &Value) -> Result<MessageView, Problem> {
    let mut view = MessageView::of(READER.role(message)?);
    if view.role != Role::Assistant && message["content"].is_null() {
        return Err("`content` is missing".into());
    }
    READER.read_plain(&mut view, &message["content"])?;
    content::push_line(&mut view.thinking, message["reasoning_content"].as_str().unwrap_or_default());
    // A gateway passes Claude's blocks on with their signatures. Mistral's have none.
    let is_signed = content::blocks(message).iter().any(|block| block["signature"].is_string());
    view.set_maker(ModelMaker::Unknown, is_signed || content::has_block(message, &["redacted_thinking"]));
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
