//! Messages of the pi agent. They carry their own time and usage.

use serde_json::{Value, json};

use super::content::{self, ContentReader};
use super::interface::{MessageFormat, Problem};
use super::maker::ModelMaker;
use super::media::PictureFormula;
use super::report::UsageReport;
use super::view::{InstructionScope, MessageView, Role, ToolCall};
use crate::json;

const READER: ContentReader = ContentReader { format: "pi", pictures: PictureFormula::Anthropic };

pub struct PiMessages;

impl MessageFormat for PiMessages {
    fn name(&self) -> &'static str {
        READER.format
    }

    fn recognises(&self, message: &Value) -> bool {
        let role = message["role"].as_str().unwrap_or_default();
        matches!(role, "toolResult" | "bashExecution" | "compactionSummary" | "branchSummary")
            || (role == "assistant" && message["stopReason"].is_string())
            || content::has_block(message, &["toolCall"])
    }

    fn view(&self, message: &Value) -> Result<MessageView, Problem> {
        READER.refuse_openai_tools(message)?;
        let mut view = MessageView::of(Role::User);
        let text = |field: &str| message[field].as_str().unwrap_or_default();
        match content::string(message, "role")?.as_str() {
            "user" | "system" => {
                view.role = READER.role(message)?;
                READER.read_plain(&mut view, &message["content"])?;
                // A system message holds the prompt in named sections, and declares the tools.
                for declared in ["sections", "toolsAdded"] {
                    content::read_unknown(&mut view, &message[declared]);
                }
                let lists_tools = |field: &str| message[field].as_array().is_some_and(|tools| !tools.is_empty());
                if lists_tools("toolsAdded") || lists_tools("toolsRemoved") {
                    view.scope = Some(InstructionScope::Conversation);
                }
            }
            "assistant" => view = reply(message)?,
            "toolResult" => {
                let call_id = content::string(message, "toolCallId")?;
                view.role = Role::Tool;
                view.results.push(READER.result(call_id, &message["content"], message["isError"] == true)?);
            }
            "bashExecution" => {
                view.aside = format!("$ {}\n{}", text("command"), text("output"));
                view.unsent = message["excludeFromContext"] == true;
            }
            role @ ("compactionSummary" | "branchSummary") => {
                view.aside = text("summary").to_owned();
                view.summary = role == "compactionSummary";
            }
            // Extensions add roles of their own, which reach the model as user messages.
            _ => content::read_unknown(&mut view, message.get("content").unwrap_or(message)),
        }
        view.time = message["timestamp"].as_i64();
        Ok(view)
    }

    fn user_message(&self, text: &str, time: i64) -> Value {
        json!({"role": "user", "content": [{"type": "text", "text": text}], "timestamp": time})
    }

    fn tool_definition(&self, name: &str, description: &str, schema: &Value) -> Value {
        json!({"name": name, "description": description, "parameters": schema})
    }

    fn replace_result(&self, message: &mut Value, _index: usize, text: &str) {
        message["content"] = json!([{"type": "text", "text": text}]);
    }
}

fn reply(message: &Value) -> Result<MessageView, Problem> {
    let mut view = MessageView::of(Role::Assistant);
    READER.read(&mut view, &message["content"], |view, block| {
        let is_call = json::kind(block) == "toolCall";
        if is_call {
            view.calls.push(ToolCall {
                id: content::string(block, "id")?,
                name: content::string(block, "name")?,
                arguments: block["arguments"].clone(),
            });
        }
        Ok(is_call)
    })?;
    let text = |field: &str| message[field].as_str().unwrap_or_default();
    let maker = match ModelMaker::of(text("model")) {
        ModelMaker::Unknown => ModelMaker::of(text("provider")),
        known => known,
    };
    view.set_maker(maker, matches!(text("api"), "" | "anthropic-messages" | "bedrock-converse-stream"));
    // Behind the Responses API a thinking block holds the reasoning item that its calls need.
    view.signed_thinking &= !text("api").contains("responses");
    view.unsent = matches!(message["stopReason"].as_str(), Some("aborted" | "error"));
    view.provider = message["provider"].as_str().map(str::to_owned);
    view.model = message["model"].as_str().map(str::to_owned);
    view.report = UsageReport::read(&message["usage"]).filter(|_| !view.unsent);
    Ok(view)
}
