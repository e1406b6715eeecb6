//! `compaction-ls mcp`, through real pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::messages::png;
use crate::support::rollout::Rollout;

const CODEX: &str = "codex-mcp-client";

struct McpClient {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl McpClient {
    fn start(sandbox: &Sandbox, name: &str, flags: &[&str]) -> Self {
        let mut child =
            sandbox.command().arg("mcp").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { output: BufReader::new(child.stdout.take().unwrap()), child };
        let params =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": name, "version": "1"}});
        assert_eq!(client.request("initialize", params)["result"]["serverInfo"]["name"], "compaction-ls");
        client.send(br#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        client
    }

    fn send(&mut self, line: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let id = fastrand::u32(..);
        self.send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string().as_bytes());
        let mut replies = (&mut self.output).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        replies.find(|reply| reply["id"] == id).unwrap()
    }

    fn call_with(&mut self, metadata: Value, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments, "_meta": metadata}));
        let text = reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned();
        if reply["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        self.call_with(json!({}), tool, arguments)
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success() || std::thread::panicking());
    }
}

/// Sessions 1 and 2, of which the second is the latest.
fn two_sessions(sandbox: &Sandbox) -> [Rollout<'_>; 2] {
    let sessions = [Rollout::new(sandbox, 1), Rollout::new(sandbox, 2)];
    sessions[0].turn("Count the pears.", "Done.");
    sessions[1].turn("Count the plums.", "Done.");
    std::fs::File::open(&sessions[0].path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    sessions
}

#[test]
fn the_tools_say_that_they_are_harmless() {
    let sandbox = Sandbox::new();
    let reply = McpClient::start(&sandbox, "other", &[]).request("tools/list", json!({}));
    let tools = reply["result"]["tools"].as_array().unwrap().iter().map(|tool| {
        let hints = ["readOnlyHint", "destructiveHint", "openWorldHint"].map(|hint| &tool["annotations"][hint]);
        json!([tool["name"], hints])
    });
    assert_eq!(Value::from_iter(tools), json!([["recall", [true, false, false]], ["pin", [false, false, false]]]));
    assert!(!sandbox.data().exists());
}

#[test]
fn the_session_is_the_calls_then_the_flags_then_the_callers_then_the_latest() {
    let sandbox = Sandbox::new().with_variable("CODEX_THREAD_ID", "01a2b1d5-0000-7000-8000-000000000001");
    let [pears, plums] = two_sessions(&sandbox);
    let first = |sandbox, name, flags, metadata| {
        McpClient::start(sandbox, name, flags).call_with(metadata, "recall", json!({"id": "m1"})).unwrap()
    };
    let (by_id, by_path) = (["--session", "00000002"], ["--session", &plums.path]);
    assert_eq!(first(&sandbox, CODEX, &by_id, json!({"threadId": pears.id})), "[m1, user]\nCount the pears.");
    assert_eq!(first(&sandbox, "other", &by_id, json!({"threadId": pears.id})), "[m1, user]\nCount the plums.");
    assert_eq!(first(&sandbox, "other", &by_path, json!({})), "[m1, user]\nCount the plums.");
    assert_eq!(first(&sandbox, "other", &[], json!({})), "[Codex session 00000001]\n[m1, user]\nCount the pears.");

    let without_caller = Sandbox::new();
    two_sessions(&without_caller);
    assert_eq!(
        first(&without_caller, "other", &[], json!({})),
        "[Codex session 00000002]\n[m1, user]\nCount the plums."
    );
}

#[test]
fn a_call_never_falls_back_to_another_session() {
    let sandbox = Sandbox::new();
    let [parent, _] = two_sessions(&sandbox);
    let child =
        Rollout::started_by(&sandbox, 3, json!({"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}));
    child.turn("Count the quinces.", "Done.");
    let mut client = McpClient::start(&sandbox, CODEX, &[]);
    let metadata = json!({"threadId": child.id, "sessionId": parent.id});
    assert!(client.call_with(metadata.clone(), "recall", json!({"id": "m1"})).unwrap().contains("quinces"));
    assert!(client.call_with(metadata, "pin", json!({"text": "Mine."})).unwrap_err().contains("subagent"));
    assert!(parent.command(":pins").starts_with("There are no pins"));
    for unknown in ["", "1", "../x", "01a2b1d5-0000-7000-8000-000000000009"] {
        let error = client.call_with(json!({"threadId": unknown}), "recall", json!({"id": "m1"})).unwrap_err();
        assert!(error.contains("has no file"), "{unknown}: {error}");
    }
}

#[test]
fn a_session_that_began_later_is_read_in_pages_and_its_pins_are_the_models() {
    let sandbox = Sandbox::new();
    let mut client = McpClient::start(&sandbox, "other", &[]);
    assert!(client.call("recall", json!({"id": "m1"})).unwrap_err().contains("There is no session"));
    let codex = Rollout::new(&sandbox, 1);
    codex.turn("Count the pears.", "Done.");
    assert!(client.call("recall", json!({"query": "crate"})).unwrap().contains("Nothing was found"));

    let rows: String = (0..1_500).map(|row| format!("crate {row} is sound. ")).collect();
    codex.turn("List them.", &rows);
    let (mut whole, mut offset, mut pages) = (String::new(), Some(0), 0);
    while let Some(from) = offset {
        let reply = client.call("recall", json!({"id": "m4", "offset": from})).unwrap();
        let mut lines = reply.lines().skip(2);
        whole += lines.next().unwrap();
        offset = lines.next().map(|more| more.rsplit(' ').next().unwrap().trim_end_matches(".]").parse().unwrap());
        pages += 1;
    }
    assert!(whole == rows && pages == 3, "{pages} pages");

    client.call("pin", json!({"text": "Crate 7\nis rotten.", "byModel": false})).unwrap();
    assert_eq!(codex.command(":pins"), "p1 (by the model)  Crate 7 is rotten.");
}

#[test]
fn bad_input_gets_an_error_and_the_server_goes_on() {
    let sandbox = Sandbox::new();
    two_sessions(&sandbox);
    let mut client = McpClient::start(&sandbox, "other", &[]);
    for line in [&b"{not json"[..], b"\xff\xfe", b"[]", b"{}", b"", "[".repeat(100_000).as_bytes()] {
        client.send(line);
    }
    for params in [json!({"name": "forget"}), json!({"name": 1}), json!({"name": "pin", "arguments": "text"})] {
        assert!(client.request("tools/call", params.clone())["error"].is_object(), "{params}");
    }
    for (tool, arguments) in [
        ("recall", json!({})),
        ("recall", json!({"id": "m99"})),
        ("recall", json!({"id": 1})),
        ("recall", json!({"id": "m1", "offset": -1})),
        ("pin", json!({})),
        ("pin", json!({"text": " "})),
        ("pin", json!({"text": "pear ".repeat(100_000)})),
    ] {
        assert!(!client.call(tool, arguments).unwrap_err().contains("internal"));
    }
    assert!(client.call("recall", json!({"query": "plums"})).unwrap().contains("Count the plums."));

    let mut mistyped = McpClient::start(&sandbox, "other", &["--session", "missing.jsonl"]);
    assert!(mistyped.call("recall", json!({"id": "m1"})).unwrap_err().contains("missing.jsonl"));
    assert!(sandbox.run(&["mcp"]).status.success());
}

#[test]
fn a_recalled_picture_is_an_image_block() {
    let sandbox = Sandbox::new();
    let (rollout, picture) = (Rollout::new(&sandbox, 1), png(640, 480, 300));
    let content = json!([{"type": "input_image", "image_url": format!("data:image/png;base64,{picture}")}]);
    rollout.record("response_item", json!({"type": "message", "role": "user", "content": content}));
    let call = json!({"name": "recall", "arguments": {"id": "m1"}, "_meta": {"threadId": rollout.id}});
    let reply = McpClient::start(&sandbox, CODEX, &[]).request("tools/call", call);
    assert_eq!(reply["result"]["content"][1], json!({"type": "image", "data": picture, "mimeType": "image/png"}));
}
