//! Short transcripts in which each exchange has a chosen model and prompt size.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::transcripts::lines;

/// The result of `usage` for a file with these records.
pub fn usage_of(sandbox: &Sandbox, records: &[Value]) -> Value {
    sandbox.json(&["usage", &sandbox.write("session.jsonl", lines(records))])
}

/// Links each record to the one before it, under the agent's own field names.
fn chained(mut records: Vec<Value>, id: &str, parent: &str) -> Vec<Value> {
    for (index, record) in records.iter_mut().enumerate() {
        record[id] = json!(format!("r{index}"));
        record[parent] = json!(index.checked_sub(1).map(|before| format!("r{before}")));
    }
    records
}

pub fn claude_code(sandbox: &Sandbox, release: &str, records: Vec<Value>) -> Vec<Value> {
    let mut records = chained(records, "uuid", "parentUuid");
    for record in &mut records {
        (record["version"], record["cwd"]) = (json!(release), json!(sandbox.project()));
    }
    records
}

/// `model` is the name as the user chose it, perhaps with `[1m]`.
pub fn claude_exchange(model: &str, words: &str, content: &Value, prompt: u64, output: u64) -> Vec<Value> {
    let usage = json!({"input_tokens": prompt, "output_tokens": output});
    let reply = json!({"id": format!("msg_{prompt}"), "model": model.trim_end_matches("[1m]"), "content": content, "usage": usage});
    vec![
        json!({"type": "user", "message": {"role": "user", "content": words}}),
        json!({"type": "assistant", "requestedModel": model, "message": reply}),
    ]
}

pub fn pi(sandbox: &Sandbox, records: Vec<Value>) -> Vec<Value> {
    let header = json!({"type": "session", "version": 3, "id": "one", "cwd": sandbox.project()});
    [vec![header], chained(records, "id", "parentId")].concat()
}

pub fn pi_exchange(provider: &str, model: &str, words: &str, prompt: u64) -> Vec<Value> {
    let reply = json!({
        "role": "assistant", "content": [{"type": "text", "text": "Done."}], "stopReason": "stop",
        "provider": provider, "model": model, "usage": {"input": prompt, "output": 2}
    });
    vec![
        json!({"type": "message", "message": {"role": "user", "content": words}}),
        json!({"type": "message", "message": reply}),
    ]
}

/// The base instructions are 4,000 bytes long.
pub fn codex(sandbox: &Sandbox, records: Vec<Value>) -> Vec<Value> {
    let header = json!({"id": "one", "cwd": sandbox.project(), "base_instructions": {"text": "Help".repeat(1000)}});
    let start = [
        json!({"type": "session_meta", "payload": header}),
        json!({"type": "turn_context", "payload": {"model": "gpt-5.5"}}),
    ];
    [start.to_vec(), records].concat()
}

pub fn codex_exchange(words: &str, prompt: u64) -> Vec<Value> {
    let item =
        |role, text| json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": text}});
    vec![
        item("user", words),
        item("assistant", "Done."),
        codex_count(&json!({"input_tokens": prompt, "output_tokens": 2})),
    ]
}

pub fn codex_count(usage: &Value) -> Value {
    let info = json!({"last_token_usage": usage, "model_context_window": 258_400});
    json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}})
}
