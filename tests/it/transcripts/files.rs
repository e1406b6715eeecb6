//! Files as they really are: broken, half-written, saved by another program, or no conversation at all.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::transcripts::{AGENTS, context, exchange, lines, outline, records, sample};

fn chat() -> Vec<Value> {
    vec![
        json!({"role": "user", "content": "Count the trees."}),
        json!({"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "bash", "input": {}}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "pear ".repeat(99)}]}),
        json!({"role": "assistant", "content": "There are 99."}),
    ]
}

fn spellings(records: &[Value]) -> Vec<(&'static str, Vec<u8>)> {
    let text = lines(records);
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    vec![
        ("byte order mark", format!("\u{feff}{text}").into()),
        ("UTF-16", utf16),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("blank lines", format!("\n{}", text.replace('\n', "\n \n")).into()),
        ("no last line end", text.trim_end().into()),
        ("pretty-printed", records.iter().map(|record| format!("{record:#}\n")).collect::<String>().into()),
        ("a list", json!(records).to_string().into()),
        ("a list that starts with its first entry", format!("[ {}\n]", text.trim_end().replace('\n', ",\n")).into()),
        (
            "an object",
            format!("{{\"top_k\": 1,\n\"messages\": [\n{}\n]}}", text.trim_end().replace('\n', ",\n")).into(),
        ),
        ("a list, one entry a line", format!("[\n{}\n]", text.trim_end().replace('\n', ",\n")).into()),
    ]
}

#[test]
fn every_spelling_of_a_file_gives_the_same_context() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server();
    for records in AGENTS.map(|name| records(&sample(name))).into_iter().chain([chat()]) {
        let clean = context(&mut client, &sandbox.write("clean", lines(&records)));
        for (spelling, bytes) in spellings(&records) {
            assert_eq!(context(&mut client, &sandbox.write("spelled", bytes)), clean, "{spelling}");
        }
    }
}

#[test]
fn standard_input_is_read_like_a_file() {
    let sandbox = Sandbox::new();
    for command in ["usage", "import"] {
        let output = sandbox.run_with_input(&[command, "-", "--json"], sample("pi-tree").as_bytes());
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["usedTokens"], 3_312);
    }
    assert!(sandbox.text(&["list"]).contains("  input-"));
}

#[test]
fn a_broken_line_is_a_warning_with_its_number_and_the_chain_holds() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server();
    for (name, broken) in [("claude-parallel", 3), ("pi-tree", 14), ("codex-parallel", 5)] {
        let whole = context(&mut client, &sandbox.write("whole", sample(name)));
        let mut text: Vec<String> = sample(name).lines().map(str::to_owned).collect();
        text[broken - 1] = "{\"private words".into();
        let path = sandbox.write("broken", text.join("\n"));
        let usage = client.request("conversation/import", json!({"path": path}));
        assert_eq!(usage["warnings"], json!([format!("line {broken} was skipped: it is not valid JSON")]));
        assert_eq!(context(&mut client, &path).len(), whole.len() - 1, "{name}");
    }
}

#[test]
fn warnings_are_capped() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("t", "the end of a cut line\"}\n".to_owned() + &sample("pi-tree") + &"oops\n".repeat(499));
    let usage = sandbox.server().request("conversation/import", json!({"path": path}));
    assert_eq!(usage["warnings"].as_array().unwrap().len(), 11);
    assert_eq!((&usage["warnings"][10], &usage["usedTokens"]), (&json!("490 more lines skipped"), &json!(3_312)));
}

#[test]
fn a_half_written_last_line_is_no_fault() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("t", sample("pi-tree"));
    sandbox.write("t", sample("pi-tree") + &exchange(&path, "More.", 5_000)[..30]);
    let output = sandbox.run(&["usage", &path, "--json"]);
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["usedTokens"], 3_312);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}

#[test]
fn what_is_no_conversation_is_refused_with_its_cause_and_never_quoted() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server();
    let subagent = lines(&records(&sample("claude-branches"))[4..6]);
    let request = json!({"messages": chat()}).to_string();
    for (text, cause) in [
        ("", "no conversation"),
        ("private words\n", "no conversation"),
        ("\0\u{1}\u{2}", "no conversation"),
        ("[]", "no conversation"),
        ("[1, \"private\"]", "no conversation"),
        ("{\"name\": \"private\"}", "no conversation"),
        ("{\"messages\": {\"private\": 1}}", "no conversation"),
        ("{\"type\": \"log\", \"text\": \"private\"}\n{\"type\": \"log\"}\n", "no conversation"),
        (&subagent, "subagent"),
        ("[{\"role\": \"user\", \"content\": \"private\"},", "not valid JSON"),
        ("[{\"role\": \"user\", \"content\": \"hi\"}, {\"role\": \"private\"}]", "index 1"),
        (&format!("{request}\n{request}\n"), "more than one conversation"),
        (&format!("[{{\"role\": \"user\", \"content\": {}{}}}]", "[".repeat(5_000), "]".repeat(5_000)), "100 levels"),
    ] {
        let error = client.error("conversation/import", json!({"path": sandbox.write("t", text)}));
        let message = error["message"].as_str().unwrap().replace(sandbox.path("t").to_str().unwrap(), "");
        assert!(message.contains(cause) && !message.contains("private"), "{cause}: {message}");
        assert_eq!(error["data"]["kind"], "unreadable");
    }
}

#[test]
fn a_missing_file_a_folder_and_a_file_past_the_limit_are_named() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("huge")).unwrap().set_len((2 << 30) + 1).unwrap();
    let mut client = sandbox.server();
    for (name, kind, cause) in
        [("gone", "notFound", "does not exist"), ("home", "unreadable", "folder"), ("huge", "tooLarge", "2 GiB")]
    {
        let error = client.error("conversation/import", json!({"path": sandbox.path(name)}));
        assert!(error["data"]["kind"] == kind && error["message"].as_str().unwrap().contains(cause), "{error}");
    }
}

#[test]
fn a_format_that_contradicts_a_transcript_is_refused() {
    let sandbox = Sandbox::new();
    let message = sandbox.failure(&["usage", &sandbox.write("t", sample("pi-tree")), "--format", "openai"]);
    assert!(message.contains("format pi, not openai"), "{message}");
}

#[test]
fn a_request_gives_its_model_usage_and_system_prompt() {
    let sandbox = Sandbox::new();
    let usage = json!({"input_tokens": 900, "output_tokens": 7});
    let hello = json!([{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hello."}]);
    for request in [
        json!({"messages": hello, "system": "Be brief.", "model": "m", "usage": usage}),
        json!({"instructions": "Be brief.", "model": "m", "usage": usage, "input": hello}),
    ] {
        let path = sandbox.write("request.json", request.to_string());
        let read = sandbox.json(&["usage", &path]);
        assert_eq!((&read["model"], &read["usedTokens"]), (&json!("m"), &json!(907)));
        assert_eq!(outline(&context(&mut sandbox.server(), &path))[0], "system: Be brief.");
    }
}

#[test]
fn the_output_has_the_shape_of_the_input() {
    let sandbox = Sandbox::new();
    let mut cleared = chat();
    cleared[2]["content"][0]["content"] = "[Compacted] bash result (recall m3)".into();
    let rewrite = |text: String| {
        sandbox.text(&["microcompact", &sandbox.write("in", text), "--keep-recent-tokens", "0", "--out", "-"])
    };
    let parse = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    assert_eq!(records(&rewrite(lines(&chat()))), cleared);
    assert_eq!(parse(rewrite(json!(chat()).to_string())), json!(cleared));

    cleared[2]["content"][0]["content"] = "[Compacted] bash result (recall m4)".into();
    let request = json!({"system": "Be brief.", "messages": chat(), "top_k": 3, "usage": {"input_tokens": 900}});
    assert_eq!(parse(rewrite(request.to_string())), json!({"system": "Be brief.", "messages": cleared, "top_k": 3}));
}
