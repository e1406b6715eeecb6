//! What the user is told about their own requests.

use serde_json::{Value, json};

use super::{PiSession, commands, editor, notice, shown, watch};
use crate::agent_requests::adapter::Scene;
use crate::support::messages::{assistant, filler, read, user};
use crate::support::{Client, Sandbox};

/// Returns the last notice, which is about the outcome.
fn reply(client: &mut Client, method: &str, mut params: Value) -> Value {
    params["forUser"] = true.into();
    if method.starts_with("compaction/") {
        params["inAgent"] = true.into();
    }
    client.request(method, params);
    client.seen("editor/notice").into_iter().rfind(|notice| notice["conversation"].is_string()).unwrap()
}

fn chat(sandbox: &Sandbox) -> Client {
    let mut client = editor(sandbox);
    client.append(&[vec![user("Count the pears.")], read("a", 3_000), vec![assistant(&filler(3_000))]].concat());
    client
}

#[test]
fn every_reply_names_its_conversation() {
    let sandbox = Sandbox::new();
    let mut client = chat(&sandbox);
    for (method, params, words) in [
        ("conversation/pin", json!({"text": "Only ripe ones."}), "Pinned"),
        ("conversation/unpin", json!({"id": "p1"}), "Unpinned."),
        ("conversation/update", json!({"phase": "goal_active"}), "The phase is goal active."),
        ("conversation/update", json!({"contextWindow": 50_000}), "The window is 50,000 tokens."),
        ("compaction/microcompact", json!({"ageSecs": 0}), "Cleared old tool results"),
        ("compaction/run", json!({"keepRecentTokens": 0}), "Compacted from"),
        ("compaction/undo", json!({}), "Went back"),
        ("conversation/delete", json!({}), "Deleted."),
    ] {
        let message = reply(&mut client, method, params)["message"].take();
        assert!(message.as_str().unwrap().starts_with(&format!("Chat “Count the pears.”: {words}")), "{message}");
    }
}

#[test]
fn the_buttons_of_a_compaction_name_it() {
    let sandbox = Sandbox::new();
    let done = reply(&mut chat(&sandbox), "compaction/run", json!({"keepRecentTokens": 0}));
    assert_eq!(
        (commands(&done), &done["actions"][1]["params"]),
        (vec!["showSummary", "undo"], &json!({"compactionId": "c1"}))
    );
}

#[test]
fn no_message_for_the_user_names_a_method_or_a_param() {
    let sandbox = Sandbox::new();
    let mut client = chat(&sandbox);
    let preview = client.request("compaction/run", json!({"preview": true, "keepRecentTokens": 0}))["previewId"].take();
    let mut messages = Vec::new();
    for (method, mut params) in [
        ("compaction/undo", json!({"compactionId": "c9"})),
        ("compaction/apply", json!({"previewId": preview, "body": " "})),
        ("compaction/apply", json!({"previewId": "v99"})),
        ("conversation/unpin", json!({"id": "p9"})),
        ("conversation/pin", json!({"text": " "})),
        ("conversation/recall", json!({"id": "m999"})),
        ("conversation/recall", json!({"query": "pear ".repeat(2_000)})),
        ("editor/resume", json!({})),
    ] {
        params["forUser"] = true.into();
        messages.push(client.error(method, params)["message"].take());
    }
    messages.push(reply(&mut client, "compaction/run", json!({}))["message"].take());
    messages.push(reply(&mut client, "compaction/microcompact", json!({}))["message"].take());
    client.append(&[read("b", 3_000), vec![assistant("Done.")]].concat());
    messages.push(
        reply(&mut client, "compaction/microcompact", json!({"ageSecs": 0, "tools": ["other"]}))["message"].take(),
    );
    for message in messages.iter().map(|message| message.as_str().unwrap()) {
        assert!(
            !message.contains('`') && message.starts_with(char::is_uppercase) && message.ends_with('.'),
            "{message}"
        );
    }
}

#[test]
fn a_fork_is_offered_and_an_undo_that_would_not_fit_asks_first() {
    let sandbox = Sandbox::new();
    let session = PiSession::start(&sandbox, "one", 40_000);
    let mut client = editor(&sandbox);
    shown(&mut client, |usage| usage["usedTokens"] == 40_000);
    let address = json!({"conversation": "pi:one"});
    assert_eq!(commands(&reply(&mut client, "compaction/run", address.clone())), ["resume", "copy", "cancel"]);
    shown(&mut client, |usage| usage["description"]["activity"] == "fork ready");
    let again = reply(&mut client, "compaction/run", address.clone());
    assert!(again["message"].to_string().contains("A fork is already waiting"), "{again}");
    assert!(
        reply(&mut client, "conversation/discardFork", address.clone())["message"].to_string().contains("discarded")
    );

    let own = json!({"type": "compaction", "id": "own", "parentId": "a40000", "summary": "Short.", "firstKeptEntryId": "none"});
    crate::support::transcripts::append(&session.path, &format!("{own}\n"));
    client.request("conversation/update", json!({"conversation": "pi:one", "contextWindow": 20_000}));
    let question = reply(&mut client, "compaction/undo", address);
    assert_eq!([&question["kind"], &question["actions"][0]["params"]["force"]], [&json!("question"), &json!(true)]);
    let forced = reply(&mut client, "compaction/undo", json!({"conversation": "pi:one", "force": true}));
    assert_eq!(commands(&forced)[0], "resume");
}

#[test]
fn a_request_to_a_busy_agent_shows_as_waiting_until_its_end_is_announced() {
    let mut scene = Scene::new();
    watch(&scene.sandbox, &mut scene.editor);
    scene.ask_busy("compaction/run", json!({"forUser": true}));
    assert_eq!(commands(&notice(&mut scene.editor, "pi is busy")), ["cancel"]);
    let waiting = shown(&mut scene.editor, |usage| usage["description"]["activity"] == "waiting");
    assert_eq!(commands(&waiting["description"]["notes"][0]), ["cancel"]);
    scene.carry_out();
    assert_eq!(notice(&mut scene.editor, "”: Compacted from")["conversation"], "pi:s1");
}

#[test]
fn an_automatic_compaction_shows_as_work_and_is_announced() {
    let sandbox = Sandbox::new();
    let mut client = chat(&sandbox);
    client.update(json!({"contextWindow": 7_000}));
    let working = shown(&mut client, |usage| usage["description"]["activity"] == "compacting");
    assert_eq!(working["description"]["jobs"], json!(["auto"]));
    assert_eq!(notice(&mut client, "Compacted automatically.")["kind"], "automatic");
}
