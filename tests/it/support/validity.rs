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
        Format::Anthropic => anthropic(messages).and(no_empty_content(messages)),
        Format::Responses => responses(messages),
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
    messages.iter().position(is_empty).map_or(Ok(()), |index| Err(format!("message {index} is empty")))
}

fn anthropic(messages: &[Value]) -> Result<(), String> {
    if messages.iter().find(|message| message["role"] != "system").is_some_and(|first| first["role"] != "user") {
        return Err("the first message is not the user's".into());
    }
    let mut open = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let results = ids(&message["content"], "tool_result", "tool_use_id");
        if (0..results.len()).any(|place| message["content"][place]["type"] != "tool_result") {
            return Err(format!("the results of message {index} are not at its start"));
        }
        results.into_iter().try_for_each(|id| answer(&mut open, id, index))?;
        if !open.is_empty() {
            return Err(format!("message {index} lacks the results of {open:?}"));
        }
        open = ids(&message["content"], "tool_use", "id");
    }
    Ok(())
}

fn responses(items: &[Value]) -> Result<(), String> {
    let mut open = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let kind = item["type"].as_str().unwrap_or_default();
        if kind.ends_with("_call_output") {
            answer(&mut open, &item["call_id"], index)?;
        } else if kind.ends_with("_call") && item["call_id"].is_string() {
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
