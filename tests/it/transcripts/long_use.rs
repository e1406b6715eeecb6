//! Following goes on, and the meters stay true, when conversations are unloaded and when the store fails.

use serde_json::{Value, json};

use crate::support::messages::user;
use crate::support::transcripts::{
    AGENTS, announced, append, ask, exchange, follower, install, install_long, meter_at, place, sample_in,
};
use crate::support::{Client, Sandbox};

fn listed(client: &mut Client) -> Vec<Value> {
    serde_json::from_value(client.request("conversation/list", json!({}))["conversations"].take()).unwrap()
}

fn change_settings(client: &mut Client, settings: Value) {
    client.notify("workspace/didChangeConfiguration", json!({"settings": {"compaction": settings}}));
}

/// Uses so many other conversations that all earlier ones are unloaded.
fn crowd_out(client: &mut Client) {
    for number in 0..12 {
        let request = client.send("conversation/usage", json!({"conversation": format!("other-{number}")}));
        client.response(request);
    }
}

#[test]
fn an_unloaded_session_is_listed_and_metered_as_before() {
    let sandbox = Sandbox::new();
    let path = install_long(&sandbox, "pi-tree");
    let mut client = follower(&sandbox);
    let usage = announced(&mut client, &path);
    client.append(&[user("A host's own.")]);
    ask(&mut client, &usage, "compaction/run", json!({"keepRecentTokens": 0}));
    let before = listed(&mut client);
    crowd_out(&mut client);
    assert_eq!(listed(&mut client), before);

    change_settings(&mut client, json!({"autoCompactThresholdPercent": 10}));
    let due = client.notification("context/usage", |usage| usage["path"] == path && usage["thresholdPercent"] == 10);
    assert!(due["shouldCompact"] == true && due["pendingFork"].is_object(), "{due}");
    assert_eq!(ask(&mut client, &usage, "conversation/usage", json!({})), due);

    crowd_out(&mut client);
    append(&path, &exchange(&path, "More.", 50_000));
    assert!(meter_at(&mut client, 50_000)["pendingFork"].is_object());
    sandbox.server().update(json!({"phase": "reviewing"}));
    assert!(listed(&mut client).iter().any(|usage| usage["phase"] == "reviewing"));
    assert_eq!(client.messages(), [user("A host's own.")]);
    assert!(client.seen("conversation/removed").is_empty());
}

/// What an agent has left behind on another branch is kept only in memory, so it shows whether a session was unloaded.
#[test]
fn only_the_sessions_that_were_used_last_stay_loaded() {
    let sandbox = Sandbox::new();
    let path = install(&sandbox, "codex-compacted");
    let mut client = follower(&sandbox);
    let name = announced(&mut client, &path)["conversation"].take();
    append(&path, &exchange(&path, "Forget the kumquat.", 30_000));
    meter_at(&mut client, 30_000);
    append(&path, "{\"type\":\"event_msg\",\"payload\":{\"type\":\"thread_rolled_back\",\"num_turns\":1}}\n");
    // A request would take the line in before the watcher does, whose visit would then count as a later use.
    client.seen("context/usage");
    announced(&mut client, &path);
    let search = json!({"conversation": name, "query": "kumquat"});
    let is_loaded = |client: &mut Client| client.request("conversation/recall", search.clone())["hits"][0].is_object();
    assert!(is_loaded(&mut client));
    crowd_out(&mut client);
    assert!(!is_loaded(&mut client));
}

#[test]
fn a_session_that_goes_while_it_is_unloaded_is_removed() {
    let sandbox = Sandbox::new();
    let path = install(&sandbox, "claude-parallel");
    let mut client = follower(&sandbox);
    let usage = announced(&mut client, &path);
    crowd_out(&mut client);
    std::fs::remove_file(path).unwrap();
    client.notification("conversation/removed", |removed| removed["conversation"] == usage["conversation"]);
}

#[test]
fn metering_goes_on_without_a_damaged_store_and_names_it() {
    for name in AGENTS {
        let sandbox = Sandbox::new();
        let (path, store) = (install(&sandbox, name), sandbox.write("data/store.sqlite3", "No database."));
        let names_store =
            |message: &Value| message.as_str().is_some_and(|text| text.contains(&store) && text.contains("damaged"));
        let mut client = follower(&sandbox);
        let usage = announced(&mut client, &path);
        assert!(names_store(&usage["storeError"]), "{usage}");
        append(&path, &exchange(&path, "More.", 11_000));
        meter_at(&mut client, 11_000);
        assert_eq!(ask(&mut client, &usage, "conversation/usage", json!({}))["usedTokens"], 11_000);
        let pin = json!({"conversation": usage["conversation"], "text": "Spare the walnut."});
        assert!(names_store(&client.error("conversation/pin", pin)["message"]));
        assert!(names_store(&client.error("conversation/usage", json!({}))["message"]));
        crowd_out(&mut client);
        let list = client.request("conversation/list", json!({}));
        assert!(names_store(&list["storeError"]) && list["conversations"][0]["usedTokens"] == 11_000, "{list}");

        let mut plain = sandbox.server();
        assert!(names_store(&plain.error("conversation/list", json!({}))["message"]));
        assert_eq!(plain.request("conversation/import", json!({"path": path, "follow": true}))["usedTokens"], 11_000);
        assert_eq!(std::fs::read_to_string(&store).unwrap(), "No database.");

        std::fs::remove_file(&store).unwrap();
        assert!(ask(&mut client, &usage, "conversation/usage", json!({}))["storeError"].is_null());
    }
}

#[test]
fn switching_following_off_takes_the_meters_away_and_on_brings_them_back() {
    let sandbox = Sandbox::new();
    let (pinned, plain) = (install_long(&sandbox, "pi-tree"), install(&sandbox, "codex-parallel"));
    let chosen =
        sandbox.write(&place("claude", &sandbox.project(), "chosen"), sample_in("claude-parallel", &sandbox.project()));
    let mut client = follower(&sandbox);
    let usages = [&pinned, &plain].map(|path| announced(&mut client, path));
    client.request("conversation/import", json!({"path": chosen, "follow": true}));
    ask(&mut client, &usages[0], "conversation/pin", json!({"text": "Spare the walnut."}));
    ask(&mut client, &usages[0], "compaction/run", json!({"keepRecentTokens": 0}));

    change_settings(&mut client, json!({"followTranscripts": false}));
    for usage in &usages {
        client.notification("conversation/removed", |removed| removed["conversation"] == usage["conversation"]);
    }
    client.seen("context/usage");
    ask(&mut client, &usages[0], "conversation/pin", json!({"text": "And the fig."}));
    assert!(client.seen("context/usage").is_empty());
    append(&chosen, &exchange(&chosen, "More.", 11_000));
    meter_at(&mut client, 11_000);
    assert_eq!(Vec::from_iter(listed(&mut client).iter().map(|usage| usage["path"].clone())), [json!(chosen)]);

    for is_on in [true, false, true] {
        change_settings(&mut client, json!({"followTranscripts": is_on}));
    }
    append(&pinned, &exchange(&pinned, "More.", 50_000));
    assert!(meter_at(&mut client, 50_000)["pendingFork"].is_object());
}
