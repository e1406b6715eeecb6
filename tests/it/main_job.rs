//! The main job on real transcripts, where `COMPACTION_LS_CORPUS` names their folder.

use serde_json::{Value, json};

use crate::support::messages::Format;
use crate::support::validity::assert_valid;
use crate::support::{Sandbox, corpus, number, section};

#[test]
#[ignore = "needs real transcripts in COMPACTION_LS_CORPUS"]
fn a_real_request_compacts_to_a_valid_list() {
    let file = corpus("openai-tool-calls.json");
    let sandbox = Sandbox::new();
    let outcome = sandbox.json(&["compact", &file, "--out", "out.json"]);
    let written: Value = serde_json::from_slice(&std::fs::read(sandbox.path("project/out.json")).unwrap()).unwrap();
    assert_valid(Format::Openai, written["messages"].as_array().unwrap());
    assert!(number(&outcome["tokensAfter"]) * 5 < number(&outcome["tokensBefore"]) * 3);
}

#[test]
#[ignore = "needs real transcripts in COMPACTION_LS_CORPUS"]
fn a_real_session_climbs_to_the_threshold_and_compacts_by_itself_once() {
    let file = corpus("pi-refactor.jsonl");
    let text = std::fs::read_to_string(file).unwrap();
    let records = text.lines().take(350).map(|line| serde_json::from_str::<Value>(line).unwrap());
    let messages: Vec<Value> = records.map(|mut record| record["message"].take()).filter(Value::is_object).collect();
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let mut due_at = Vec::new();
    for message in &messages {
        let usage =
            server.request("conversation/append", json!({"format": "pi", "messages": [message]}))["usage"].take();
        if usage["shouldCompact"] == true {
            due_at.push(usage["percent"].clone());
            server.context();
        }
    }
    let context = server.context();
    assert_eq!((due_at, &context["usage"]["compactions"]), (vec![json!(85)], &json!(1)));
    assert!(number(&context["usage"]["usedTokens"]) < 50_000, "{}", context["usage"]);
    assert_valid(Format::Pi, context["messages"].as_array().unwrap());
    let first_request = messages[0]["content"][0]["text"].as_str().unwrap();
    assert!(section(&context["messages"][0]["content"][0]["text"], 6).contains(first_request.trim()));
}
