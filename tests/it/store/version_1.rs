//! What the first release stored must stay readable. A change that fails here needs a migration.

use serde_json::{Value, json};

use super::execute;
use crate::support::messages::user;
use crate::support::{Client, Sandbox};

const DUMP: &str = include_str!("../../fixtures/store-version-1.sql");

/// The server has no folder open, since the conversations are in the global workspace.
fn opened() -> (Sandbox, Client) {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.data()).unwrap();
    execute(&sandbox, &DUMP.replace("/home/me", sandbox.home().to_str().unwrap()));
    let mut server = Client::spawn(sandbox.command());
    server.request("initialize", json!({"capabilities": {}}));
    (sandbox, server)
}

fn stored_messages(conversation: &str) -> Vec<Value> {
    let dump = rusqlite::Connection::open_in_memory().unwrap();
    dump.execute_batch(DUMP).unwrap();
    let query =
        "SELECT json FROM messages JOIN conversations AS c ON c.id = conversation WHERE name = ? ORDER BY messages.id";
    let mut query = dump.prepare(query).unwrap();
    let texts = query.query_map([conversation], |row| row.get::<_, String>(0)).unwrap();
    texts.map(|text| serde_json::from_str(&text.unwrap()).unwrap()).collect()
}

fn ask(server: &mut Client, conversation: &str, method: &str, mut params: Value) -> Value {
    params["conversation"] = conversation.into();
    server.request(method, params)
}

#[test]
fn every_conversation_opens_and_its_messages_still_match_in_a_sync() {
    let (_sandbox, mut server) = opened();
    for (name, ids) in [
        ("anthropic", json!(["m1", "m7", "c2", "m8", "m9", "m10", "m11", "m12", "m13"])),
        ("openai", json!(["m1", "m2", "m3"])),
        ("responses", json!(["m1", "m2", "m3", "m4"])),
        ("pi", json!(["m6", "m3", "m4", "m5"])),
    ] {
        let context = ask(&mut server, name, "conversation/context", json!({}));
        assert_eq!([&context["format"], &context["ids"]], [&json!(name), &ids]);
        let synced = ask(&mut server, name, "conversation/sync", json!({"messages": context["messages"]}));
        assert_eq!(json!([synced["ids"], synced["appended"], synced["rewound"]]), json!([ids, 0, 0]));
    }
    for name in ["followed", "pi:fork"] {
        assert_eq!(ask(&mut server, name, "conversation/update", json!({}))["pins"][0]["text"], "Keep ten jars.");
    }
    let recalled = ask(&mut server, "pi:fork", "conversation/recall", json!({"id": "m1"}));
    assert_eq!(recalled["hits"][0]["text"], "Plan the harvest.");
}

#[test]
fn pins_workflow_previews_and_compactions_go_on_working() {
    let (_sandbox, mut server) = opened();
    let mut ask = |method, params| ask(&mut server, "anthropic", method, params);
    let state = ask("conversation/update", json!({}));
    assert_eq!(state["pins"], json!([{"id": "p1", "text": "Leave hive 3 shut."}]));
    let fields = json!([state["contextWindow"], state["phase"], state["goal"]["receipts"][0]["summary"]]);
    assert_eq!(fields, json!([100_000, "goal_active", "Two are light"]));
    assert_eq!(ask("conversation/pin", json!({"text": "New."}))["id"], "p3");
    let cleared = ask("conversation/context", json!({}))["messages"][5]["content"][0]["content"].take();
    assert_eq!(cleared, "[Compacted] read result (recall m10)");

    let applied = ask("compaction/apply", json!({"previewId": "v2"}));
    assert!(applied["compactionId"] == "c4" && applied["summary"].as_str().unwrap().contains("scale reads 1 kg high"));
    assert_eq!(ask("compaction/undo", json!({"compactionId": "c2"}))["undone"], json!(["c4", "c3", "c2"]));

    let mut originals = stored_messages("anthropic");
    originals[1]["content"][0].as_object_mut().unwrap().remove("cache_control");
    // These replies were written on top of the summary, and so lose their thinking with it.
    [8, 10].into_iter().for_each(|index| drop(originals[index]["content"].as_array_mut().unwrap().remove(0)));
    let rewound = originals.remove(4);
    assert_eq!(ask("conversation/context", json!({}))["messages"], json!(originals));
    assert_eq!(ask("conversation/recall", json!({"id": "m5"}))["hits"][0]["text"], rewound["content"]);
    assert_eq!(ask("conversation/append", json!({"messages": [user("Thanks.")]}))["ids"], json!(["m14"]));
}
