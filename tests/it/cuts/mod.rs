//! What a compaction must leave, so that the provider accepts the list and the model misses nothing.

mod instructions;
mod pairs;
mod thinking;
mod unread;

use serde_json::{Value, json};

use crate::support::messages::Format;
use crate::support::validity::assert_valid;
use crate::support::{Client, Sandbox};

/// A finished turn of about `tokens` tokens.
fn old_turn(format: Format, tokens: usize) -> Vec<Value> {
    [vec![format.user("Read the manual.")], format.read("old", tokens), format.reply(None, "Read.", &[])].concat()
}

fn holding(sandbox: &Sandbox, format: Format, messages: &[Value]) -> Client {
    let mut server = sandbox.server();
    server.request("conversation/append", json!({"format": format.name(), "messages": messages}));
    server
}

fn compact_keeping(server: &mut Client, tokens: u64) -> Value {
    server.request("compaction/run", json!({"keepRecentTokens": tokens}))
}

/// The context, which is checked to be valid and to change nothing when a host sends it back.
#[track_caller]
fn checked_context(server: &mut Client, format: Format) -> Vec<Value> {
    let context = server.context();
    let messages = context["messages"].as_array().unwrap();
    assert_valid(format, messages);
    let synced = server.request("conversation/sync", json!({"conversation": "default", "messages": messages}));
    assert_eq!(json!([synced["appended"], synced["rewound"], synced["ids"]]), json!([0, 0, context["ids"]]));
    messages.clone()
}
