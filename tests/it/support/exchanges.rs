//! Runs of messages that a provider accepts only whole, beyond a plain call and its result.

use serde_json::{Value, json};

use super::messages::{Call, Format};

/// Every kind that the format has. Each begins with a reply or a request that says `text`, and may use `call`.
pub fn exchanges(format: Format, text: &str, call: &Call) -> Vec<Vec<Value>> {
    match format {
        Format::Anthropic => anthropic(text, call),
        Format::Responses => responses(text, call),
        Format::Openai | Format::Pi => Vec::new(),
    }
}

/// A request, an instruction of the host, and the reply: one run for each kind of instruction.
pub fn instructed_turns(format: Format, text: &str) -> Vec<Vec<Value>> {
    let name = text.split('.').next().unwrap();
    let instructions = match format {
        Format::Anthropic => vec![
            json!({"role": "system", "content": text}),
            json!({"role": "system", "content": text, "clear_at": "next_user_message"}),
            json!({"role": "system", "content": [{"type": "tool_removal", "tool": {"type": "tool_reference", "name": name}}]}),
        ],
        Format::Responses => vec![
            json!({"type": "additional_tools", "role": "developer", "tools": [{"type": "function", "name": name}]}),
        ],
        Format::Openai | Format::Pi => Vec::new(),
    };
    let turn = |instruction| [vec![format.user(text), instruction], format.reply(None, text, &[])].concat();
    instructions.into_iter().map(turn).collect()
}

pub fn changes_tools(message: &Value) -> bool {
    message["type"] == "additional_tools" || message["content"][0]["type"] == "tool_removal"
}

fn anthropic(text: &str, call: &Call) -> Vec<Vec<Value>> {
    let (format, id) = (Format::Anthropic, format!("server-{}", call.id));
    let reply = |block: Value| json!({"role": "assistant", "content": [{"type": "text", "text": text}, block]});
    let begins = |kind: &str| reply(json!({"type": kind, "id": id, "name": "search", "input": {}}));
    let ends = |kind: &str| reply(json!({"type": kind, "tool_use_id": id, "content": []}));
    let round = format.round(text, std::slice::from_ref(call));
    let mut called_by_code = round.clone();
    called_by_code[0]["content"][1]["caller"] = json!({"type": "code_execution_20260120", "tool_id": id});
    let running = json!({"type": "tool_result", "tool_use_id": call.id, "content": "begun", "status": "running"});
    let meanwhile = [format.reply(None, "Waiting.", &[]), vec![format.user(text)], format.reply(None, "Still.", &[])];
    vec![
        vec![begins("server_tool_use"), ends("web_search_tool_result")],
        vec![begins("mcp_tool_use"), ends("mcp_tool_result")],
        [vec![begins("server_tool_use")], called_by_code, vec![ends("code_execution_tool_result")]].concat(),
        [
            vec![round[0].clone(), json!({"role": "user", "content": [running]})],
            meanwhile.concat(),
            vec![round[1].clone()],
        ]
        .concat(),
    ]
}

fn responses(text: &str, call: &Call) -> Vec<Vec<Value>> {
    let (format, id) = (Format::Responses, format!("server-{}", call.id));
    let [said, called, output] = <[Value; 3]>::try_from(format.round(text, std::slice::from_ref(call))).unwrap();
    let with = |item: &Value, field: &str, value: Value| {
        let mut item = item.clone();
        item[field] = value;
        item
    };
    let caller = json!({"type": "program", "caller_id": id});
    let mcp = json!({"name": "weigh", "server_label": "scales", "arguments": "{}", "id": id});
    let second = format!("second-{}", call.id);
    vec![
        vec![
            said.clone(),
            json!({"type": "program", "id": "p", "call_id": id, "code": text, "fingerprint": "f"}),
            with(&called, "caller", caller.clone()),
            with(&output, "caller", caller),
            json!({"type": "program_output", "id": "o", "call_id": id, "result": "1", "status": "completed"}),
        ],
        vec![
            said.clone(),
            with(&mcp, "type", "mcp_approval_request".into()),
            json!({"type": "mcp_approval_response", "approval_request_id": id, "approve": true}),
            with(&with(&mcp, "type", "mcp_call".into()), "approval_request_id", id.as_str().into()),
        ],
        vec![
            said.clone(),
            json!({"id": id, "stands_for_call": id}),
            json!({"type": "item_reference", "id": second, "stands_for_call": second}),
            json!({"type": "function_call_output", "call_id": id, "output": "1"}),
            json!({"type": "function_call_output", "call_id": second, "output": "2"}),
        ],
        vec![said.clone(), with(&called, "async", true.into()), format.user(text), said, output],
    ]
}
