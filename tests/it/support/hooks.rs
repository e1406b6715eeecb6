//! Calls the binary as an adapter inside pi does, and writes what pi would write in return.

use std::process::Output;

use serde_json::{Value, json};

use super::Sandbox;
use super::transcripts::{append, lines, records};

pub fn run_hook(sandbox: &Sandbox, path: &str, event: &str, mut fields: Value) -> Output {
    let header = std::fs::read_to_string(path).unwrap_or_default();
    let header: Value = serde_json::from_str(header.lines().next().unwrap_or(r#"{"id": "new"}"#)).unwrap();
    fields["sessionId"] = header["id"].clone();
    fields["transcriptPath"] = path.into();
    fields["cwd"] = json!(sandbox.project());
    sandbox.run_with_input(&["hook", "pi", event], fields.to_string().as_bytes())
}

pub fn hook(sandbox: &Sandbox, path: &str, event: &str, fields: Value) -> Value {
    let output = run_hook(sandbox, path, event, fields);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Adds an entry after the file's last one.
pub fn append_entry(path: &str, mut entry: Value) {
    let earlier = records(&std::fs::read_to_string(path).unwrap());
    entry["id"] = format!("entry-{}", earlier.len()).into();
    entry["parentId"] = earlier.last().unwrap()["id"].clone();
    append(path, &lines(&[entry]));
}

/// Returns our reply, which pi has then carried out.
pub fn compact_in_agent(sandbox: &Sandbox, path: &str) -> Value {
    let reply = hook(sandbox, path, "compact", json!({"trigger": "manual"}));
    assert_eq!(reply["status"], "compacted", "{reply}");
    let first_kept = &reply["keptRecordIds"][0];
    append_entry(path, json!({"type": "compaction", "summary": reply["summary"], "firstKeptEntryId": first_kept}));
    reply
}

/// A request, a call whose result is `output`, and a reply unless the model has yet to `read` that result.
pub fn append_tool_round(path: &str, request: &str, output: &str, read: bool) {
    let call = format!("call-{request}");
    let mut messages = vec![
        json!({"role": "user", "content": request}),
        json!({"role": "assistant", "content": [{"type": "toolCall", "id": call, "name": "read", "arguments": {"path": request}}]}),
        json!({"role": "toolResult", "toolCallId": call, "toolName": "read", "content": [{"type": "text", "text": output}]}),
    ];
    messages.extend(read.then(|| json!({"role": "assistant", "content": [{"type": "text", "text": "Read."}]})));
    for message in messages {
        append_entry(path, json!({"type": "message", "message": message}));
    }
}
