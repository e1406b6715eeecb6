//! What the providers accept, written from their rules and apart from the product's code.

use serde_json::Value;

use super::messages::Format;

/// Panics unless the provider would take the list once its last calls are answered.
#[track_caller]
pub fn assert_valid(format: Format, messages: &[Value]) {
    let checked = match format {
        Format::Openai => {
            answered_in_turn(messages, |message| ids(&message["tool_calls"], "function", "id"), "tool", "tool_call_id")
        }
        Format::Pi => {
            let sent =
                messages.iter().filter(|message| !matches!(message["stopReason"].as_str(), Some("aborted" | "error")));
            // pi's system messages keep their text in `sections`.
            let sent: Vec<Value> = sent.filter(|message| message["role"] != "system").cloned().collect();
            answered_in_turn(&sent, |message| ids(&message["content"], "toolCall", "id"), "toolResult", "toolCallId")
                .and(no_empty_content(&sent))
        }
        Format::Anthropic => anthropic(messages)
            .and(anthropic_system_messages(messages))
            .and(anthropic_server_tools(messages))
            .and(no_empty_content(messages)),
        Format::Responses => responses(messages).and(responses_approvals(messages)),
    };
    if let Err(fault) = checked {
        panic!("not valid for {format:?}: {fault}");
    }
}

fn ids<'a>(list: &'a Value, kind: &str, field: &str) -> Vec<&'a Value> {
    list.as_array().into_iter().flatten().filter(|item| item["type"] == kind).map(|item| &item[field]).collect()
}

fn answer(open: &mut Vec<&Value>, id: &Value, index: usize) -> Result<(), String> {
    let place =
        open.iter().position(|open| *open == id).ok_or(format!("message {index} answers {id}, which is not open"))?;
    open.remove(place);
    Ok(())
}

fn answered_in_turn(
    messages: &[Value],
    calls: fn(&Value) -> Vec<&Value>,
    role: &str,
    field: &str,
) -> Result<(), String> {
    let mut open = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        if message["role"] == role {
            answer(&mut open, &message[field], index)?;
        } else if open.is_empty() {
            open = calls(message);
        } else {
            return Err(format!("message {index} comes before the results of {open:?}"));
        }
    }
    Ok(())
}

fn no_empty_content(messages: &[Value]) -> Result<(), String> {
    let is_empty =
        |message: &Value| message["content"] == "" || message["content"].as_array().is_some_and(Vec::is_empty);
    messages
        .iter()
        .position(|message| is_empty(message) && message["output_config"].is_null())
        .map_or(Ok(()), |index| Err(format!("message {index} is empty")))
}

fn anthropic(messages: &[Value]) -> Result<(), String> {
    if messages.iter().find(|message| message["role"] != "system").is_some_and(|first| first["role"] != "user") {
        return Err("the first message is not the user's".into());
    }
    let (mut open, mut running) = (Vec::new(), Vec::new());
    for (index, message) in messages.iter().enumerate() {
        let results = ids(&message["content"], "tool_result", "tool_use_id");
        if (0..results.len()).any(|place| message["content"][place]["type"] != "tool_result") {
            return Err(format!("the results of message {index} are not at its start"));
        }
        for (place, id) in results.into_iter().enumerate() {
            answer(&mut open, id, index).or_else(|_| answer(&mut running, id, index))?;
            if message["content"][place]["status"] == "running" {
                running.push(id);
            }
        }
        if !open.is_empty() {
            return Err(format!("message {index} lacks the results of {open:?}"));
        }
        open = ids(&message["content"], "tool_use", "id");
    }
    Ok(())
}

/// The first messages of role `system` stand for the request's `system` field, which takes only text.
fn anthropic_system_messages(messages: &[Value]) -> Result<(), String> {
    let is_system = |message: &&Value| message["role"] == "system";
    for (index, message) in messages.iter().enumerate().filter(|(_, message)| is_system(message)) {
        let before = messages[..index].iter().rfind(|message| !is_system(message));
        let after = messages[index..].iter().find(|message| !is_system(message));
        let changes_tools =
            ["tool_addition", "tool_removal"].iter().any(|kind| !ids(&message["content"], kind, "tool").is_empty());
        let is_placed = match before {
            _ if message["content"].is_null() || message["content"].as_array().is_some_and(Vec::is_empty) => true,
            None => !changes_tools && message["clear_at"].is_null(),
            Some(before) => before["role"] == "user" && after.is_none_or(|after| after["role"] == "assistant"),
        };
        if !is_placed {
            return Err(format!("system message {index} is not between a user's message and a reply"));
        }
    }
    Ok(())
}

fn anthropic_server_tools(messages: &[Value]) -> Result<(), String> {
    let mut open = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        for block in message["content"].as_array().into_iter().flatten() {
            if block["caller"]["tool_id"].is_string() && !open.contains(&&block["caller"]["tool_id"]) {
                return Err(format!("message {index} has lost the code that made its call"));
            }
            if block["type"] == "server_tool_use" || block["type"] == "mcp_tool_use" {
                open.push(&block["id"]);
            } else if block["type"] != "tool_result" && block["tool_use_id"].is_string() {
                answer(&mut open, &block["tool_use_id"], index)?;
            }
        }
    }
    Ok(())
}

fn responses_approvals(items: &[Value]) -> Result<(), String> {
    for (index, item) in items.iter().enumerate().filter(|(_, item)| item["approval_request_id"].is_string()) {
        if !items[..index].iter().any(|earlier| earlier["id"] == item["approval_request_id"]) {
            return Err(format!("item {index} has lost its request for approval"));
        }
    }
    Ok(())
}

fn responses(items: &[Value]) -> Result<(), String> {
    let (mut open, mut asynchronous) = (Vec::new(), Vec::new());
    for (index, item) in items.iter().enumerate() {
        let kind = item["type"].as_str().unwrap_or_default();
        if item["caller"]["caller_id"].is_string() && !open.contains(&&item["caller"]["caller_id"]) {
            return Err(format!("item {index} has lost its program"));
        }
        if (kind.ends_with("_call_output") && item["call_id"].is_string()) || kind == "program_output" {
            answer(&mut open, &item["call_id"], index)
                .or_else(|_| answer(&mut asynchronous, &item["call_id"], index))?;
        } else if item["async"] == true {
            asynchronous.push(&item["call_id"]);
        } else if item["stands_for_call"].is_string() {
            // Tests put this field on a reference, to say which stored call it means.
            open.push(&item["stands_for_call"]);
        } else if (kind.ends_with("_call") && item["call_id"].is_string()) || kind == "program" {
            open.push(&item["call_id"]);
        } else if item["role"] == "user" && !open.is_empty() {
            return Err(format!("item {index} comes before the outputs of {open:?}"));
        }
        if item["after"].is_string() && !items[..index].iter().any(|earlier| earlier["id"] == item["after"]) {
            return Err(format!("item {index} has lost its reasoning"));
        }
        if kind == "reasoning" && items.get(index + 1).is_some_and(|next| next["role"] == "user") {
            return Err(format!("reasoning {index} has lost what follows it"));
        }
    }
    Ok(())
}
