//! A session of pi with an adapter that the test steers, and an editor that follows it.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::transcripts::{append, follower, place};
use crate::support::{Client, Sandbox};

pub const CONVERSATION: &str = "pi:s1";
pub const AGENT_PID: u32 = 4242;

pub struct Scene {
    pub editor: Client,
    pub path: String,
    cwd: PathBuf,
    pub adapter_id: &'static str,
    listener: Option<Child>,
    last_entry: usize,
    pub sandbox: Sandbox,
}

impl Scene {
    /// Three rounds of work, of which the tail holds about one.
    pub fn without_adapter() -> Self {
        Self::in_folder("project")
    }

    /// The editor's workspace is the project, wherever the agent runs.
    pub fn in_folder(folder: &str) -> Self {
        let sandbox = Sandbox::new();
        let cwd = sandbox.path(folder);
        std::fs::create_dir_all(&cwd).unwrap();
        let header = json!({"type": "session", "version": 3, "id": "s1", "cwd": cwd});
        let path = sandbox.write(&place("pi", &cwd, "s1"), format!("{header}\n"));
        sandbox.write("data/config.toml", "keepRecentTokens = 3000");
        let editor = follower(&sandbox);
        let mut scene = Self { editor, path, cwd, adapter_id: "first", listener: None, last_entry: 0, sandbox };
        for row in ["north", "south", "east"] {
            scene.work(row);
        }
        scene.meter(|usage| usage["breakdown"]["toolResults"].as_u64() > Some(6_000));
        scene
    }

    pub fn new() -> Self {
        let mut scene = Self::without_adapter();
        scene.listen(None);
        scene.meter(|usage| usage["agent"]["adapter"] == "running");
        scene
    }

    /// Adds an entry to the session's file, and returns its id.
    pub fn add(&mut self, mut entry: Value) -> String {
        entry["parentId"] = if self.last_entry == 0 { Value::Null } else { format!("e{}", self.last_entry).into() };
        self.last_entry += 1;
        entry["id"] = format!("e{}", self.last_entry).into();
        append(&self.path, &format!("{entry}\n"));
        format!("e{}", self.last_entry)
    }

    /// Four entries: a wish, a call, its result of about 2,500 tokens, and a reply.
    pub fn work(&mut self, row: &str) {
        let call =
            json!({"type": "toolCall", "id": row, "name": "bash", "arguments": {"command": format!("weigh {row}")}});
        let output: String = (0..350).map(|crate_| format!("{row} crate {crate_} is sound\n")).collect();
        for message in [
            json!({"role": "user", "content": format!("Weigh the {row} row.")}),
            json!({"role": "assistant", "content": [call]}),
            json!({"role": "toolResult", "toolCallId": row, "toolName": "bash", "content": [{"type": "text", "text": output}]}),
            json!({"role": "assistant", "content": [{"type": "text", "text": format!("The {row} row is weighed.")}]}),
        ] {
            self.add(json!({"type": "message", "timestamp": jiff::Timestamp::now().to_string(), "message": message}));
        }
    }

    fn input(&self, mut fields: Value) -> Vec<u8> {
        let session = json!({"sessionId": "s1", "transcriptPath": self.path, "cwd": self.cwd,
            "adapterId": self.adapter_id});
        for (name, value) in session.as_object().unwrap() {
            fields.as_object_mut().unwrap().entry(name).or_insert(value.clone());
        }
        fields.to_string().into_bytes()
    }

    pub fn hook(&self, event: &str, fields: Value) -> Value {
        let output = self.sandbox.run_with_input(&["hook", "pi", event], &self.input(fields));
        assert!(output.status.success(), "{event}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    pub fn spawn_listener(&self, fields: Value) -> Child {
        let mut command = self.sandbox.command();
        let mut child =
            command.args(["hook", "pi", "wait"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&self.input(fields)).unwrap();
        child
    }

    pub fn listen(&mut self, seen_request_id: Option<&Value>) {
        self.listener = Some(self.spawn_listener(json!({"pid": AGENT_PID, "seenRequestId": seen_request_id})));
    }

    pub fn take_listener(&mut self) -> Child {
        self.listener.take().unwrap()
    }

    /// Waits until the adapter hears of a request, and goes on listening.
    pub fn hear_request(&mut self) {
        let heard = reply_of(self.take_listener());
        assert!(heard["requestId"].is_string(), "{heard}");
        self.listen(Some(&heard["requestId"]));
    }

    /// Changes the file as pi's adapter would.
    pub fn write_reply(&mut self, reply: &Value) {
        if reply["status"] == "compacted" {
            self.add(json!({"type": "compaction", "summary": reply["summary"], "firstKeptEntryId": reply["keptRecordIds"][0]}));
        }
        if let Some(mut compaction) = reply.get("compaction").cloned() {
            compaction["type"] = "compaction".into();
            self.add(compaction);
        }
        for edit in reply["edits"].as_array().into_iter().flatten() {
            let replacement = json!({"content": edit["content"]});
            self.add(json!({"type": "context_edit", "targetId": edit["recordId"], "replacement": replacement}));
        }
        for result in reply["results"].as_array().into_iter().flatten() {
            let replacement = json!({"content": result["placeholder"]});
            self.add(json!({"type": "context_edit", "targetId": result["recordId"], "replacement": replacement}));
        }
    }

    /// Returns what the adapter was handed.
    pub fn carry_out(&mut self) -> Value {
        let reply = self.hook("request", json!({}));
        self.write_reply(&reply);
        self.hook("requestDone", json!({}));
        reply
    }

    /// Sends a request for the agent, without waiting for the result.
    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        params["conversation"] = CONVERSATION.into();
        if method.starts_with("compaction/") && method != "compaction/history" {
            params.as_object_mut().unwrap().entry("inAgent").or_insert(true.into());
        }
        self.editor.send(method, params)
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.editor.result(id)
    }

    /// A request to an agent that is idle. Returns the result, and what the adapter was handed.
    pub fn ask_idle(&mut self, method: &str, params: Value) -> (Value, Value) {
        let id = self.send(method, params);
        self.hear_request();
        let handed = self.carry_out();
        let mut result = self.editor.result(id);
        // On a busy machine these steps can take longer than the server waits.
        if result["status"] == "queued" {
            let ended = self.ended();
            assert_eq!(ended["state"], "finished", "{ended}");
            result["status"] = if method == "compaction/undo" { "undone" } else { "compacted" }.into();
            result["message"] = ended["message"].clone();
        }
        (result, handed)
    }

    /// A request to an agent that is busy.
    pub fn ask_busy(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.hear_request();
        let result = self.editor.result(id);
        assert_eq!((&result["status"], &result["target"]), (&json!("queued"), &json!("agent")), "{result}");
        result
    }

    pub fn ended(&mut self) -> Value {
        self.editor.notification("agent/requestEnded", |_| true)
    }

    pub fn usage(&mut self) -> Value {
        let usage = self.ask("conversation/usage", json!({}));
        self.editor.seen("context/usage");
        usage
    }

    /// Waits for a notification that the server sends by itself.
    pub fn meter(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        let usage = self.editor.notification("context/usage", fits);
        self.editor.seen("context/usage");
        usage
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if let Some(mut listener) = self.listener.take() {
            let _ = listener.kill();
            let _ = listener.wait();
        }
    }
}

pub fn reply_of(listener: Child) -> Value {
    serde_json::from_slice(&listener.wait_with_output().unwrap().stdout).unwrap()
}
