use std::os::unix::fs::MetadataExt;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::messages::{Format, assistant, call, filler, png, read, user};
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

#[test]
fn an_id_as_the_query_finds_its_message_first() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.append(&[user("Take the M2 north."), assistant(&filler(2000)), user("Thanks.")]);
    server.compact();
    for query in ["M2", " m2 ", "[m2]"] {
        assert_eq!(found(&mut server, query), ["m2", "m1"], "{query}");
    }
    assert_eq!(found(&mut server, "C1"), ["c1"]);
    assert!(found(&mut server, "m25").is_empty());
}

#[test]
fn a_phrase_ranks_above_its_scattered_words() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let phrase = format!("{} The **connection** was\n    reset, twice. {}", filler(3000), filler(3000));
    server.append(&[
        assistant(&phrase),
        user("Reset it twice. Was the connection reset? It was, the connection. Retry."),
    ]);
    for query in
        ["connection was reset", "\"connection was reset\"", "Connection  was reset twice?", "retry “was reset”"]
    {
        let best = server.request("conversation/recall", json!({"query": query}))["hits"][0].take();
        assert!(best["id"] == "m1" && best["text"].as_str().unwrap().contains("reset, twice"), "{query}: {best}");
    }
    assert_eq!(found(&mut server, "reset connection"), ["m2", "m1"]);
}

#[test]
fn a_search_leaves_out_the_models_own_searches() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let search = |tool| [call("same", tool, json!({"query": "quince"}), "[m1, user] Plant a quince.")];
    server.append(&[user("Plant a quince.")]);
    for tool in ["recall", "mcp__compaction-ls__recall", "mcp__garden__recall"] {
        server.append(&Format::Openai.round("", &search(tool)));
    }
    let mut ids = found(&mut server, "quince");
    ids.sort();
    assert_eq!(ids, ["m1", "m6", "m7"]);
}

#[test]
fn a_cleared_screenshot_comes_back_as_a_private_file_or_inline() {
    let screenshot = png(640, 480, 3_000);
    let url = format!("data:image/png;base64,{screenshot}");
    for (format, field, block) in [
        (Format::Openai, "/content", json!({"type": "image_url", "image_url": {"url": url}})),
        (Format::Responses, "/output", json!({"type": "input_image", "image_url": url})),
        (Format::Pi, "/content", json!({"type": "image", "mimeType": "image/jpeg", "data": screenshot})),
        (
            Format::Anthropic,
            "/content/0/content",
            json!({"type": "image", "source": {"type": "base64", "data": screenshot}}),
        ),
    ] {
        let sandbox = Sandbox::new();
        let mut server = Client::spawn(sandbox.command_after("umask 0"));
        server.initialize(&sandbox.project(), json!({}));
        let mut messages = format.read(1, 10);
        *messages.last_mut().unwrap().pointer_mut(field).unwrap() = json!([block]);
        server.request("conversation/append", json!({"format": format.name(), "messages": messages}));
        let id = server.request("compaction/microcompact", json!({"ageSecs": 0}))["cleared"][0].take();

        let inline = server.request("conversation/recall", json!({"id": id, "inlineImages": true}))["hits"][0].take();
        assert_eq!(inline["images"], json!([{"mimeType": "image/png", "data": screenshot}]));
        assert!(!sandbox.data().join("recalled").exists());
        let saved = server.request("conversation/recall", json!({"id": id}))["hits"][0]["images"][0].take();
        let path = Path::new(saved["path"].as_str().unwrap());
        assert_eq!(STANDARD.encode(std::fs::read(path).unwrap()), screenshot);
        assert!([path, path.parent().unwrap()].iter().all(|path| path.metadata().unwrap().mode() & 0o077 == 0));
        let printed = sandbox.text(&["recall", "--conversation", "default", id.as_str().unwrap()]);
        assert_eq!(printed, format!("[image/png, saved as {}]\n", path.display()));

        server.request("conversation/delete", json!({}));
        assert!(!path.exists());
    }
}

#[test]
fn a_document_comes_back_as_a_file_and_a_linked_picture_as_its_address() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let content = json!([
        {"type": "document", "source": {"type": "base64", "data": STANDARD.encode("%PDF-1.4 pears")}},
        {"type": "image", "source": {"type": "url", "url": "https://example.org/pear.png"}},
        {"type": "image", "source": {"type": "base64", "data": "not base64!"}},
    ]);
    server.request(
        "conversation/append",
        json!({"format": "anthropic", "messages": [{"role": "user", "content": content}]}),
    );
    let hit = server.request("conversation/recall", json!({"id": "m1", "inlineImages": true}))["hits"][0].take();
    assert_eq!(hit["images"], json!([{"url": "https://example.org/pear.png"}]));
    assert_eq!(hit["files"][0]["mimeType"], "application/pdf");
    assert_eq!(std::fs::read_to_string(hit["files"][0]["path"].as_str().unwrap()).unwrap(), "%PDF-1.4 pears");
}
