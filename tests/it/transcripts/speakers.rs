//! The verdict on whose words a message holds reaches titles and summaries, also by way of the store.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::transcripts::{ask, lines};

#[test]
fn the_editors_context_stays_out_of_a_stored_conversations_title_and_summary() {
    let sandbox = Sandbox::new();
    let item = |role, text: &str| json!({"type": "response_item", "payload": {"role": role, "content": text}});
    let request = "# Context from my IDE setup:\n\nNever use the ladder.\n\n## My request for Codex:\nPrune the pears.";
    let path = sandbox.write("t", lines(&[item("user", request), item("assistant", &"The row is done. ".repeat(900))]));
    let imported = sandbox.json(&["import", &path]);
    assert_eq!(imported["title"], "Prune the pears.");
    let name = imported["conversation"].as_str().unwrap();
    let summary =
        sandbox.json(&["compact", "--conversation", name, "--keep-recent-tokens", "0"])["summary"].to_string();
    assert!(summary.contains("Prune the pears.") && !summary.contains("ladder"), "{summary}");
}

#[test]
fn a_hosts_wrapper_is_no_title_of_appended_messages() {
    let sandbox = Sandbox::new();
    let (mut client, chat) = (sandbox.server(), json!({"conversation": "chat"}));
    let messages = json!([
        {"role": "user", "content": "<workspace_context>Always use tabs.</workspace_context>"},
        {"role": "user", "content": "<hook-output>Lint passed.</hook-output>\nPrune the pears."},
    ]);
    ask(&mut client, &chat, "conversation/append", json!({"messages": messages}));
    assert_eq!(ask(&mut client, &chat, "conversation/usage", json!({}))["title"], "Prune the pears.");
}
