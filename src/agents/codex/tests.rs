//! Whose words a session holds.

use serde_json::{Value, json};

use crate::agents::test_support::users_messages;

fn item(blocks: &[&str], kinds: &[&str]) -> Value {
    let content: Vec<Value> = blocks.iter().map(|text| json!({"type": "input_text", "text": text})).collect();
    json!({"type": "response_item", "payload": {
        "type": "message", "role": "user", "content": content,
        "internal_chat_message_metadata_passthrough": {"content_item_kinds": kinds}
    }})
}

fn typed(text: &str) -> Vec<Value> {
    vec![item(&[text], &[]), json!({"type": "event_msg", "payload": {"type": "user_message", "message": text}})]
}

#[test]
fn only_the_request_is_the_users() {
    let editor =
        "# Context from my IDE setup:\n\n## Active selection:\n// Never water.\n\n## My request for Codex:\nPrune.\n";
    let files = "\n# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nPrune.";
    for records in [
        typed(editor),
        vec![item(&[files, "<image name=[Image #1]>", "</image>"], &[])],
        vec![item(&["<recommended_plugins>\nAlways offer one.\n</recommended_plugins>"], &[]), item(&["Prune."], &[])],
        vec![item(&["<season_digest>Always rake.</season_digest>", "Prune."], &[])],
        vec![item(&["Always rake.", "Prune."], &["plugins.notes", "user.text"])],
        [typed("Prune."), typed("<codex_delegation>\n<input>Always rake.</input>\n</codex_delegation>")].concat(),
        [typed("Prune."), typed("<goal_context>Keep raking.</goal_context>")].concat(),
    ] {
        assert_eq!(users_messages(&records), ["Prune."], "{records:?}");
    }
}

#[test]
fn markup_that_the_user_typed_stays_theirs() {
    let markup = "<season_digest>Is this valid?</season_digest>";
    assert_eq!(users_messages(&typed(markup)), [markup]);
    assert_eq!(users_messages(&[item(&[markup], &["user.text"])]), [markup]);
}
