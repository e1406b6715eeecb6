//! The sample transcripts, and their places in a sandbox.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::messages::Format;
use crate::support::{Client, Sandbox};

/// Each sample, its format, and the size that its last reply reports.
pub const SAMPLES: &[(&str, Format, u64)] = &[
    ("claude-parallel", Format::Anthropic, 9_212),
    ("claude-branches", Format::Anthropic, 5_312),
    ("claude-compacted", Format::Anthropic, 20_012),
    ("pi-tree", Format::Pi, 3_312),
    ("pi-compacted", Format::Pi, 20_012),
    ("pi-oldest", Format::Pi, 20_012),
    ("codex-parallel", Format::Responses, 7_212),
    ("codex-compacted", Format::Responses, 20_012),
];
/// One sample of each agent, with parallel calls of which one fails.
pub const AGENTS: [&str; 3] = ["claude-parallel", "pi-tree", "codex-parallel"];
pub const LONG_SIZE: u64 = 40_000;

pub fn sample(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/transcripts");
    std::fs::read_to_string(folder.join(format!("{name}.jsonl"))).unwrap()
}

pub fn records(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// The sample as an agent that runs in `cwd` would have written it.
pub fn sample_in(name: &str, cwd: &Path) -> String {
    sample(name).replace("\"/projects/orchard\"", &json!(cwd).to_string())
}

/// Where that agent keeps a file, from the sandbox's root.
pub fn place(name: &str, cwd: &Path, file: &str) -> String {
    let cwd = cwd.to_str().unwrap();
    match name.split('-').next().unwrap() {
        "claude" => {
            format!("home/.claude/projects/{}/{file}.jsonl", cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
        }
        "pi" => format!("home/.pi/agent/sessions/-{}--/{file}.jsonl", cwd.replace('/', "-")),
        _ => format!("home/.codex/sessions/2026/03/02/rollout-{file}.jsonl"),
    }
}

/// Writes a sample where its agent would, for the sandbox's project.
pub fn install(sandbox: &Sandbox, name: &str) -> String {
    sandbox.write(&place(name, &sandbox.project(), name), sample_in(name, &sandbox.project()))
}

/// The same with a reply so long that a summary saves room. Its last report comes to `LONG_SIZE`.
pub fn install_long(sandbox: &Sandbox, name: &str) -> String {
    let path = install(sandbox, name);
    let rows: String = (0..1_500).map(|row| format!("Row {row} is fine. ")).collect();
    append(&path, &exchange(&path, "Walk the rows.", LONG_SIZE - 100).replace("Noted.", &rows));
    append(&path, &exchange(&path, "Good.", LONG_SIZE));
    path
}

pub fn append(path: &str, text: &str) {
    std::fs::OpenOptions::new().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

/// What the agent of the file at `path` would add for a request and a reply whose report comes to `size`.
pub fn exchange(path: &str, words: &str, size: u64) -> String {
    let earlier = records(&std::fs::read_to_string(path).unwrap());
    let (asked, answered) = (format!("q{size}"), format!("a{size}"));
    let reply = json!([{"type": "text", "text": "Noted."}]);
    let usage = json!({"input_tokens": size - 2, "output_tokens": 2});
    let last = earlier.iter().rfind(|record| record.get("message").is_some() && record["isSidechain"] != true);
    lines(&match last {
        Some(last) if last.get("uuid").is_some() => vec![
            json!({"type": "user", "uuid": asked, "parentUuid": last["uuid"], "message": {"content": words}}),
            json!({"type": "assistant", "uuid": answered, "parentUuid": asked,
                "message": {"id": answered, "content": reply, "usage": usage}}),
        ],
        Some(last) => vec![
            json!({"type": "message", "id": asked, "parentId": last["id"], "message": {"role": "user", "content": words}}),
            json!({"type": "message", "id": answered, "parentId": asked,
                "message": {"role": "assistant", "content": reply, "usage": {"input": size - 2, "output": 2}}}),
        ],
        None => vec![
            json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": words}}),
            json!({"type": "response_item", "payload": {"type": "message", "role": "assistant", "content": "Noted."}}),
            json!({"type": "event_msg", "payload": {"type": "token_count", "info": {"last_token_usage": usage}}}),
        ],
    })
}

pub fn follower(sandbox: &Sandbox) -> Client {
    sandbox.server_with(json!({"followTranscripts": true}))
}

/// The first meter that is announced for a file.
pub fn announced(client: &mut Client, path: &str) -> Value {
    client.notification("context/usage", |usage| usage["path"] == path)
}

pub fn meter_at(client: &mut Client, size: u64) -> Value {
    client.notification("context/usage", |usage| usage["usedTokens"] == size)
}

/// A request about the conversation that `usage` describes.
pub fn ask(client: &mut Client, usage: &Value, method: &str, mut params: Value) -> Value {
    params["conversation"] = usage["conversation"].clone();
    client.request(method, params)
}

/// The context of a file.
pub fn context(client: &mut Client, path: &str) -> Vec<Value> {
    let usage = client.request("conversation/import", json!({"path": path}));
    ask(client, &usage, "conversation/update", json!({"autoCompact": false}));
    serde_json::from_value(ask(client, &usage, "conversation/context", json!({}))["messages"].take()).unwrap()
}

/// Each message on a line: its role or type, then the start of each text and the id of each call and result.
pub fn outline(messages: &[Value]) -> Vec<String> {
    let start = |text: &str| text.chars().take(24).collect::<String>();
    let first = |object: &Value, fields: &[&str]| fields.iter().find_map(|field| object[field].as_str()).map(start);
    let line = |message: &Value| {
        let blocks = message["content"].as_array().into_iter().flatten();
        let parts = blocks.filter_map(|block| first(block, &["text", "id", "tool_use_id", "type"]));
        let own = first(message, &["content", "summary", "call_id", "command"]);
        let parts: Vec<String> = own.into_iter().chain(parts).collect();
        format!("{}: {}", first(message, &["role", "type"]).unwrap(), parts.join(" | "))
    };
    messages.iter().map(line).collect()
}
