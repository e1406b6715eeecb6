//! Messages of the pi agent. They carry their own time and usage.

use serde_json::Value;

use super::{Format, MessageView, Problem, Role, ToolCall, UsageReport, content, openai};
use crate::json;

const FORMAT: Format = Format::Pi;

pub fn is_own(message: &Value) -> bool {
    let role = message["role"].as_str().unwrap_or_default();
    matches!(role, "toolResult" | "bashExecution" | "compactionSummary" | "branchSummary")
        || (role == "assistant" && message["stopReason"].is_string())
        || content::has_block(message, &["toolCall"])
}

pub fn view(message: &Value) -> Result<MessageView, Problem> {
    if openai::uses_tools(message) {
        return Err(content::foreign(FORMAT, Format::Openai));
    }
    let mut view = MessageView::of(Role::User);
    let text = |field: &str| message[field].as_str().unwrap_or_default();
    match content::string(message, "role")?.as_str() {
        "user" | "system" => {
            view.role = content::role(message, FORMAT)?;
            content::read_plain(&mut view, &message["content"], FORMAT)?;
            // A system message holds the prompt in named sections, and declares the tools.
            for declared in ["sections", "toolsAdded"] {
                content::read_unknown(&mut view, &message[declared]);
            }
        }
        "assistant" => view = reply(message)?,
        "toolResult" => {
            let call_id = content::string(message, "toolCallId")?;
            view.role = Role::Tool;
            view.results.push(content::result(call_id, &message["content"], message["isError"] == true, FORMAT)?);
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

fn reply(message: &Value) -> Result<MessageView, Problem> {
    let mut view = MessageView::of(Role::Assistant);
    content::read(&mut view, &message["content"], FORMAT, |view, block| {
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
    // Behind the Responses API a thinking block holds the reasoning item that its calls need.
    view.signed_thinking &= !message["api"].as_str().is_some_and(|api| api.contains("responses"));
    view.unsent = matches!(message["stopReason"].as_str(), Some("aborted" | "error"));
    view.model = message["model"].as_str().map(str::to_owned);
    view.report = UsageReport::read(&message["usage"]).filter(|_| !view.unsent);
    Ok(view)
}
