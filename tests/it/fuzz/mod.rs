//! Mutated input for each parser of ours. The binary may refuse it, but must not panic, hang, or
//! store what it cannot read back. The tests are a debug build, so an overflow is a panic too.

mod frames;
mod mutate;
mod replies;
mod requests;
mod transcripts;

use serde_json::{Value, json};

use crate::support::Client;

/// The result, or `None` for an orderly refusal.
fn attempt(server: &mut Client, method: &str, conversation: &str, mut params: Value) -> Option<Value> {
    params["conversation"] = conversation.into();
    let id = server.send(method, params);
    let mut response = server.response(id);
    let error = &response["error"];
    assert!(error["code"] != -32603 && error["data"]["kind"] != "storage", "{method}: {error}\n{}", server.log());
    response.get_mut("result").map(Value::take)
}

/// Takes whatever was accepted through every operation that reads it.
fn digest(server: &mut Client, conversation: &str) {
    for (method, params) in [
        ("conversation/recall", json!({"query": "the"})),
        ("compaction/microcompact", json!({"ageSecs": 0})),
        ("compaction/run", json!({"keepRecentTokens": 100})),
        ("conversation/context", json!({})),
        ("compaction/undo", json!({})),
        ("compaction/run", json!({"keepRecentTokens": 0})),
    ] {
        attempt(server, method, conversation, params);
    }
    server.seen("context/usage");
    server.seen("compaction/status");
}

fn assert_no_panic(log: &str) {
    assert!(!log.contains("internal error"), "{log}");
}
