//! Elements of Messages API `messages`. The system prompt comes as a message of role `system`.

use serde_json::{Value, json};

use super::content::{self, ContentReader};
use super::interface::{MessageFormat, Problem};
use super::link::LinkKind;
use super::maker::ModelMaker;
use super::media::PictureFormula;
use super::view::{InstructionScope, MessageView, Role, ToolCall};
use crate::json;

const READER: ContentReader = ContentReader { format: "anthropic", pictures: PictureFormula::Anthropic };

const TOOL_CHANGES: &[&str] = &["tool_addition", "tool_removal"];

pub struct AnthropicMessages;

impl MessageFormat for AnthropicMessages {
    fn name(&self) -> &'static str {
        READER.format
    }

    fn recognises(&self, message: &Value) -> bool {
        let mut blocks = content::blocks(message).iter();
        content::has_block(
            message,
            &["tool_use", "tool_result", "server_tool_use", "mcp_tool_use", "redacted_thinking"],
        ) || content::has_block(message, TOOL_CHANGES)
            || message["clear_at"].is_string()
            || message["output_config"].is_object()
            || blocks.any(|block| block["source"].is_object() || block["signature"].is_string())
    }

    fn view(&self, message: &Value) -> Result<MessageView, Problem> {
        READER.refuse_openai_tools(message)?;
        let mut view = MessageView::of(READER.role(message)?);
        let changes_settings = view.role == Role::System && message["output_config"].is_object();
        if message["content"].is_null() && !changes_settings {
            return Err("`content` is missing".into());
        }
        READER.read(&mut view, &message["content"], tool_block)?;
        if !view.results.is_empty() && view.text.trim().is_empty() {
            view.role = Role::Tool;
        }
        view.model = message["model"].as_str().map(str::to_owned);
        view.set_maker(view.model.as_deref().map_or(ModelMaker::Unknown, ModelMaker::of), true);
        if message["clear_at"] == "next_user_message" {
            view.scope = Some(InstructionScope::Turn);
        } else if changes_settings || (view.role == Role::System && content::has_block(message, TOOL_CHANGES)) {
            view.scope = Some(InstructionScope::Conversation);
        }
        Ok(view)
    }

    fn user_message(&self, text: &str, _time: i64) -> Value {
        json!({"role": "user", "content": text})
    }

    fn tool_definition(&self, name: &str, description: &str, schema: &Value) -> Value {
        json!({"name": name, "description": description, "input_schema": schema})
    }

    fn system_messages_follow_user(&self) -> bool {
        true
    }

    fn replace_result(&self, message: &mut Value, index: usize, text: &str) {
        let blocks = message["content"].as_array_mut().into_iter().flatten();
        if let Some(result) = blocks.filter(|block| json::kind(block) == "tool_result").nth(index) {
            result["content"] = text.into();
        }
    }
}

fn tool_block(view: &mut MessageView, block: &Value) -> Result<bool, Problem> {
    read_links(view, block);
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

fn read_links(view: &mut MessageView, block: &Value) {
    match json::kind(block) {
        "tool_result" if block["status"] == "running" => view.link(&block["tool_use_id"], LinkKind::OpensInBackground),
        // These are `server_tool_use`, `mcp_tool_use`, and the results of each kind of server tool.
        kind if kind.ends_with("_tool_use") => view.link(&block["id"], LinkKind::Opens),
        kind if kind.ends_with("_tool_result") => view.link(&block["tool_use_id"], LinkKind::Closes),
        _ => {}
    }
    view.link(&block["caller"]["tool_id"], LinkKind::Continues);
}
