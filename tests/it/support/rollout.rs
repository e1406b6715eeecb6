//! Stands in for a running Codex: it writes a session's file, and calls our hooks.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::transcripts::{append, lines};

pub struct Rollout<'a> {
    sandbox: &'a Sandbox,
    pub id: String,
    pub path: String,
}

pub fn message(role: &str, text: &str) -> Value {
    let kind = if role == "assistant" { "output_text" } else { "input_text" };
    json!({"type": "message", "role": role, "content": [{"type": kind, "text": text}]})
}

impl<'a> Rollout<'a> {
    pub fn new(sandbox: &'a Sandbox, number: u8) -> Self {
        Self::started_by(sandbox, number, json!("cli"))
    }

    pub fn started_by(sandbox: &'a Sandbox, number: u8, source: Value) -> Self {
        let id = format!("01a2b1d5-0000-7000-8000-{number:012}");
        let path =
            sandbox.write(&format!("home/.codex/sessions/2026/03/02/rollout-2026-03-02T10-00-00-{id}.jsonl"), "");
        let rollout = Self { sandbox, id, path };
        rollout.record("session_meta", json!({"id": rollout.id, "cwd": sandbox.project(), "source": source}));
        rollout
    }

    pub fn record(&self, kind: &str, payload: Value) {
        append(&self.path, &lines(&[json!({"type": kind, "payload": payload})]));
    }

    pub fn turn(&self, request: &str, reply: &str) {
        self.record("response_item", message("user", request));
        self.record("response_item", message("assistant", reply));
    }

    /// Returns what the hook printed, or null.
    pub fn hook(&self, event: &str, mut fields: Value) -> Value {
        (fields["session_id"], fields["cwd"]) = (json!(self.id), json!(self.sandbox.project()));
        fields["transcript_path"] = json!(self.path);
        let output = self.sandbox.run_with_input(&["hook", "codex", event], fields.to_string().as_bytes());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
    }

    /// Returns what the user is shown in place of a turn.
    pub fn command(&self, prompt: &str) -> String {
        let reply = self.hook("user_prompt_submit", json!({"prompt": prompt}));
        assert_eq!(reply["continue"], false, "{prompt}");
        reply["stopReason"].as_str().unwrap().to_owned()
    }
}
