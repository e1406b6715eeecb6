//! What an editor is told without having asked.

use serde_json::{Value, json};

use super::{PiSession, commands, editor, notice, shown, watch};
use crate::support::messages::user;
use crate::support::transcripts::{append, follower};
use crate::support::{Client, Sandbox, uri};

/// A notice for a later conversation proves that none for an earlier one is still on its way.
fn due_notices_before_next(sandbox: &Sandbox, client: &mut Client, id: &str) -> Vec<Value> {
    PiSession::start(sandbox, id, 190_000);
    notice(client, &format!("“Task {id}”: The context is 95% full"));
    client.seen("editor/notice").into_iter().filter(|notice| notice["kind"] == "due").collect()
}

#[test]
fn each_due_conversation_is_announced_once_also_across_a_reload_and_again_after_it_had_room() {
    let sandbox = Sandbox::new();
    let session = PiSession::start(&sandbox, "one", 172_000);
    let mut client = editor(&sandbox);
    let due = notice(&mut client, "pi “Task one”: The context is 86% full.");
    assert_eq!((&due["conversation"], commands(&due)), (&json!("pi:one"), vec!["compact", "preview", "window"]));
    session.turn(176_000);
    shown(&mut client, |usage| usage["percent"] == 88);
    assert_eq!(due_notices_before_next(&sandbox, &mut client, "two"), [] as [Value; 0]);

    client.stop();
    let mut client = editor(&sandbox);
    shown(&mut client, |usage| usage["percent"] == 88);
    assert_eq!(due_notices_before_next(&sandbox, &mut client, "three"), [] as [Value; 0]);
    session.turn(40_000);
    shown(&mut client, |usage| usage["percent"] == 20);
    session.turn(180_000);
    notice(&mut client, "“Task one”: The context is 90% full.");
}

#[test]
fn the_adapter_is_offered_once_and_after_a_no_the_details_stop_suggesting_it() {
    let sandbox = Sandbox::new();
    PiSession::start(&sandbox, "one", 40_000);
    let mut client = editor(&sandbox);
    let offer = notice(&mut client, "inside pi");
    assert_eq!(
        (commands(&offer), &offer["actions"][0]["params"]),
        (vec!["install", "declineInstall"], &json!({"agent": "pi"}))
    );
    shown(&mut client, |usage| commands(&usage["description"]["notes"][0]) == ["install"]);
    client.request("agent/recordOffer", json!({"agent": "pi", "declined": true}));
    let declined = shown(&mut client, |usage| usage["agent"]["installDeclined"] == true);
    let note = &declined["description"]["notes"][0];
    assert!(
        note["message"].as_str().unwrap().starts_with("Not installed in pi") && commands(note).is_empty(),
        "{note}"
    );

    client.stop();
    let mut second = editor(&sandbox);
    PiSession::start(&sandbox, "two", 190_000);
    assert_eq!(second.notification("editor/notice", |_| true)["kind"], "due");
}

#[test]
fn a_description_has_the_sessions_name_and_with_several_folders_its_folder() {
    let sandbox = Sandbox::new();
    let session = PiSession::start(&sandbox, "one", 40_000);
    append(
        &session.path,
        "{\"type\":\"session_info\",\"id\":\"named\",\"parentId\":\"a40000\",\"name\":\"Harvest\"}\n",
    );
    let mut client = editor(&sandbox);
    let description = shown(&mut client, |usage| usage["name"] == "Harvest")["description"].take();
    assert_eq!(
        [&description["title"], &description["label"], &description["facts"]],
        ["Harvest: Task one", "pi “Harvest”", "pi"]
    );
    client.request("editor/watch", json!({"workspaces": [uri(&sandbox.project()), uri(&sandbox.home())]}));
    shown(&mut client, |usage| usage["description"]["facts"] == "pi · in project");
}

#[test]
fn a_chosen_session_is_shown_however_many_newer_ones_there_are() {
    let sandbox = Sandbox::new();
    let old = PiSession::start(&sandbox, "old", 40_000);
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(90 * 86_400);
    std::fs::File::options().append(true).open(&old.path).unwrap().set_modified(long_ago).unwrap();
    for number in 0..10 {
        PiSession::start(&sandbox, &format!("new{number}"), 40_000);
    }
    let (mut client, workspace) = (follower(&sandbox), uri(&sandbox.project()));
    let chosen = json!({"workspace": workspace, "conversation": "pi:old"});
    client.request("editor/watch", json!({"workspaces": [workspace], "chosen": chosen}));
    assert!(client.seen("editor/conversation").iter().any(|usage| usage["conversation"] == "pi:old"));
}

#[test]
fn a_damaged_store_is_named_once_and_the_meter_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.write("data/store.sqlite3", "This is no database. ".repeat(500));
    let mut client = follower(&sandbox);
    assert!(watch(&sandbox, &mut client)["whyEmpty"].as_str().unwrap().contains("store.sqlite3"));
    PiSession::start(&sandbox, "one", 40_000);
    let description = shown(&mut client, |usage| usage["percent"] == 20)["description"].take();
    assert_eq!([&description["activity"], &description["notes"][0]["kind"]], ["store error", "warning"]);
    let notices = client.seen("editor/notice");
    assert_eq!(notices.iter().filter(|notice| notice["message"].to_string().contains("store.sqlite3")).count(), 1);
}

#[test]
fn an_empty_meter_says_why_it_is_empty() {
    let sandbox = Sandbox::new();
    assert!(watch(&sandbox, &mut follower(&sandbox))["whyEmpty"].to_string().contains("Start pi, Claude Code"));
    assert!(watch(&sandbox, &mut sandbox.server())["whyEmpty"].to_string().contains("followTranscripts is off"));
}

#[test]
fn a_client_that_does_not_watch_gets_none_of_this() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server();
    client.append(&[user("Hello.")]);
    assert!(client.seen("editor/conversation").is_empty());
    watch(&sandbox, &mut client);
    assert_eq!(client.seen("editor/conversation")[0]["description"]["label"], "Chat “Hello.”");
}
