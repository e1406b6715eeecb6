//! Records that share a line, compressed files, and the files of agents that we do not read.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use crate::support::Sandbox;
use crate::support::transcripts::{AGENTS, append, ask, context, lines, records, sample};

pub fn compressed(text: &str) -> Vec<u8> {
    compress_to_vec(text.as_bytes(), CompressionLevel::Fastest)
}

#[test]
fn every_whole_record_of_a_broken_line_is_read() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server();
    let nested = r#"{"type":"progress","data":{"type":"user","message":{"role":"user","content":"Fell it."}},"n":"#;
    for name in AGENTS {
        let text = sample(name);
        let whole = context(&mut client, &sandbox.write("whole", &text));
        for (between, warns) in
            [("", false), ("\u{feff}", true), ("\0\0\0", true), ("{\"type\":\"cut in a str", true), (nested, true)]
        {
            // All lines but the first and the last become one.
            let rows: Vec<&str> = text.lines().collect();
            let middle = rows[1..rows.len() - 1].join(between);
            let path = sandbox.write("glued", format!("{}\n{middle}\n{}\n", rows[0], rows[rows.len() - 1]));
            assert_eq!(context(&mut client, &path), whole, "{name}: {between}");
            let expected =
                if warns { json!(["part of line 2 was skipped: it is not valid JSON"]) } else { json!(null) };
            assert_eq!(client.request("conversation/import", json!({"path": path}))["warnings"], expected);
        }
    }
}

#[test]
fn records_without_line_ends_are_followed_and_go_whole_into_a_fork() {
    let sandbox = Sandbox::new();
    let all = records(&sample("claude-parallel"));
    let (start, rest) = (lines(&all[..4]), lines(&all[4..]).replace('\n', ""));
    let path = sandbox.write("growing.jsonl", &start);
    let mut client = sandbox.server();
    let usage = client.request("conversation/import", json!({"path": path, "follow": true}));
    for piece in rest.split_inclusive('}') {
        append(&path, piece);
        ask(&mut client, &usage, "conversation/usage", json!({}));
    }
    let clean = sandbox.write("clean", lines(&all));
    assert_eq!(
        ask(&mut client, &usage, "conversation/context", json!({}))["messages"],
        json!(context(&mut client, &clean))
    );
    let replies = |path: &str| {
        let fork = records(&sandbox.text(&["microcompact", path, "--keep-recent-tokens", "0", "--out", "-"]));
        fork.into_iter()
            .filter(|record| record["type"] == "assistant")
            .map(|record| record["uuid"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(replies(&path), replies(&clean));
}

#[test]
fn a_compressed_session_is_read_and_a_damaged_one_is_refused() {
    let sandbox = Sandbox::new();
    let text = sample("codex-parallel");
    let (first, second) = text.split_at(text.len() / 2);
    for bytes in [compressed(&text), [compressed(first), compressed(second)].concat()] {
        assert_eq!(sandbox.json(&["usage", &sandbox.write("t.jsonl.zst", &bytes)])["usedTokens"], 7_212);
        let message = sandbox.failure(&["usage", &sandbox.write("t.jsonl.zst", &bytes[..bytes.len() - 40])]);
        assert!(message.contains("Zstandard data is damaged"), "{message}");
    }
}

#[test]
fn the_file_of_another_agent_is_refused_by_its_formats_name() {
    let sandbox = Sandbox::new();
    let gemini_message = json!({"id": "1", "type": "user", "content": "Prune."});
    let parts = json!([{"type": "text", "text": "Prune."}]);
    for (name, records) in [
        ("Cursor", vec![json!({"role": "user", "message": {"content": parts}})]),
        ("Copilot CLI", vec![json!({"type": "session.start", "data": {}, "id": "a", "parentId": null})]),
        ("Gemini CLI", vec![json!({"sessionId": "s", "projectHash": "p", "messages": [gemini_message]})]),
        ("Gemini CLI", vec![json!({"sessionId": "s", "projectHash": "p"}), gemini_message.clone()]),
        ("Gemini API", vec![json!([{"role": "user", "parts": [{"text": "Prune."}]}])]),
        ("Qwen Code", vec![json!({"type": "user", "uuid": "a", "parentUuid": null, "message": {"parts": parts}})]),
        ("Droid", vec![json!({"type": "session_start", "id": "s"}), json!({"type": "message", "message": {}})]),
    ] {
        let message = sandbox.failure(&["usage", &sandbox.write("t", lines(&records))]);
        assert!(message.contains(name) && message.contains("does not read"), "{name}: {message}");
    }
}
