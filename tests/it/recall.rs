use serde_json::{Value, json};

use crate::support::messages::{Format, assistant, call, filler, read, user};
use crate::support::{Client, Sandbox, tokens};

fn found(server: &mut Client, query: &str) -> Vec<String> {
    let hits = server.request("conversation/recall", json!({"query": query}))["hits"].take();
    hits.as_array().unwrap().iter().map(|hit| hit["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn search_finds_identifiers_paths_korean_and_japanese_in_summarised_history() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let log = format!("{} panic in parseRetryHeader at src/net/retry_policy.rs:41 {}", filler(2000), filler(2000));
    server.append(
        &[
            vec![user("데이터베이스 연결이 자주 끊어집니다."), assistant("認証トークンの有効期限を確認します。")],
            Format::Openai.round("", &[call("a", "bash", json!({"command": "make"}), &log)]),
            vec![
                assistant("We could retry, or parse the header. 100% \"sure\" (a OR b*)"),
                user("What is the policy?"),
            ],
        ]
        .concat(),
    );
    server.compact();
    let mut server = sandbox.server();
    for (query, best) in [
        ("parseRetryHeader", "m4"),
        ("PARSERETRYHEADER()", "m4"),
        ("parse_retry_header", "m5"),
        ("src/net/retry_policy.rs", "m4"),
        ("연결", "m1"),
        ("데이터베이스를 연결을", "m1"),
        ("有効期限", "m2"),
        ("トークンが期限切れ", "m2"),
        ("\"sure\" (a OR b*)", "m5"),
        ("%", "m5"),
    ] {
        assert_eq!(found(&mut server, query).first().map(String::as_str), Some(best), "{query}");
    }
    assert!(found(&mut server, ".*").is_empty() && found(&mut server, "kubernetes").is_empty());
    let hit = server.request("conversation/recall", json!({"query": "parseRetryHeader", "limit": 1}))["hits"].take();
    let excerpt = hit[0]["text"].as_str().unwrap();
    assert!(
        hit[1].is_null() && hit[0]["role"] == "tool" && excerpt.contains("retry_policy.rs:41") && excerpt.len() < 600
    );
}

#[test]
fn a_message_comes_back_whole_or_in_pages() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let text = "한국어 text 👩‍💻 ".repeat(300);
    server.append(&[vec![user(&text)], read(1, 3000)].concat());
    let summary = server.compact()["summary"].take();
    let mut hit = |params: Value| server.request("conversation/recall", params)["hits"][0].take();
    assert_eq!(hit(json!({"id": "m1"})), json!({"id": "m1", "role": "user", "text": text}));
    assert_eq!(hit(json!({"id": "c1"}))["text"], summary);
    let (mut pages, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let page = hit(json!({"id": "m1", "offset": offset, "maxTokens": 500}));
        assert!(tokens(page["text"].as_str().unwrap()) <= 500);
        pages += page["text"].as_str().unwrap();
        offset = page["nextOffset"].clone();
    }
    assert_eq!(pages, text);
    assert_eq!(server.error("conversation/recall", json!({"id": "m99"}))["data"]["kind"], "notFound");
    assert_eq!(server.error("conversation/recall", json!({}))["code"], -32602);
}

#[test]
fn the_recall_tool_comes_in_the_hosts_format() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for (format, schema) in [
        ("openai", "/function/parameters"),
        ("anthropic", "/input_schema"),
        ("responses", "/parameters"),
        ("pi", "/parameters"),
    ] {
        let tool = server.request("conversation/recallTool", json!({"format": format}))["tool"].take();
        assert_eq!(tool.pointer(schema).unwrap()["properties"]["query"]["type"], "string");
    }
}
