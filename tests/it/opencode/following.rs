use serde_json::{Value, json};

use super::database::{Database, command, text, tool};
use crate::support::Sandbox;
use crate::support::messages::filler;
use crate::support::transcripts::{announced, ask, follower, meter_at};

#[test]
fn sessions_come_move_and_go_while_opencode_writes() {
    for counts_events in [true, false] {
        let sandbox = Sandbox::new();
        let mut client = follower(&sandbox);
        let database = Database::new(&sandbox);
        if !counts_events {
            database.connection.execute("DROP TABLE event_sequence", []).unwrap();
        }
        database.session("ses_other", &sandbox.path("other")).prompt("Elsewhere.");
        let session = database.session("ses_pears", &sandbox.project());
        session.prompt("Build a ledger.");
        let first = announced(&mut client, &session.path);
        assert_eq!((&first["conversation"], &first["followed"]), (&json!("opencode:ses_pears"), &json!(true)));
        for size in [11_000, 12_000] {
            session.reply(&[text("More.")], size);
            meter_at(&mut client, size);
        }
        assert_eq!(client.request("conversation/list", json!({}))["conversations"].as_array().unwrap().len(), 1);

        // Neither a writer nor we have to wait for the other.
        database.connection.execute_batch("PRAGMA busy_timeout = 0; BEGIN IMMEDIATE").unwrap();
        assert_eq!(ask(&mut client, &first, "conversation/usage", json!({}))["usedTokens"], 12_000);
        database.connection.execute_batch("DELETE FROM session; DELETE FROM event_sequence").ok();
        database.connection.execute_batch("COMMIT").unwrap();
        client.notification("conversation/removed", |removed| removed["conversation"] == first["conversation"]);
    }
}

#[test]
fn only_the_messages_that_changed_are_read_again_and_ids_stay() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let session = database.session("ses_pears", &sandbox.project());
    session.prompt("Count the pears.");
    let running = tool("bash", "make", json!({"command": "make"}), json!({"status": "running"}));
    let reply = session.add(json!({"role": "assistant"}), &[running]);
    session.prompt("Typed meanwhile.");
    let mut client = sandbox.server();
    let usage = client.request("conversation/import", json!({"path": session.path, "follow": true}));
    let mut recall = |id: &str| -> Value {
        ask(&mut client, &usage, "conversation/recall", json!({"id": id}))["hits"][0]["text"].take()
    };
    assert_eq!(recall("m4"), "Typed meanwhile.");

    // opencode would change the row's time too. Without that, only a reader that reads all rows again could see this.
    session.change("UPDATE part SET data = replace(data, 'pears', 'plums') WHERE session_id = ?1");
    session.set_part(&reply, 0, &command("make", "Built.", 0));
    assert_eq!(["m1", "m3", "m4"].map(&mut recall), ["Count the pears.", "Built.", "Typed meanwhile."]);

    session.reply(&[text("Done.")], 7_000);
    meter_at(&mut client, 7_000);
}

#[test]
fn a_fork_counts_as_resumed_once_opencode_has_imported_it() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let session = database.session("ses_pears", &sandbox.project());
    session.prompt("Build a ledger.");
    session.reply(&[command("cat rows", &format!("The first row. {}", filler(9_000)), 0)], 1_000);
    session.reply(&[text("Done.")], 10_100);
    let mut client = follower(&sandbox);
    let usage = announced(&mut client, &session.path);
    ask(&mut client, &usage, "conversation/pin", json!({"text": "Keep it."}));
    ask(&mut client, &usage, "compaction/run", json!({"keepRecentTokens": 500}));
    let resume = ask(&mut client, &usage, "conversation/resume", json!({}));
    let export: Value = serde_json::from_slice(&std::fs::read(resume["path"].as_str().unwrap()).unwrap()).unwrap();

    let fork = database.import(&export, &sandbox.project());
    fork.prompt("Go on in the fork.");
    fork.reply(&[text("Going on.")], 2_000);
    let continued = meter_at(&mut client, 2_000);
    assert_eq!((&continued["conversation"], &continued["forkOf"]), (&resume["conversation"], &usage["conversation"]));
    let original = ask(&mut client, &usage, "conversation/usage", json!({}));
    assert_eq!((&original["continuedIn"], &original["pendingFork"]), (&resume["conversation"], &Value::Null));
    client.stop();

    let name = resume["conversation"].as_str().unwrap();
    assert!(sandbox.text(&["recall", "--conversation", name, "m3"]).contains("The first row."));
    assert!(sandbox.text(&["recall", "--conversation", name, "Going"]).contains("Going on."));
    assert_eq!(sandbox.json(&["usage"])["conversation"], name);
    sandbox.text(&["prune", "--older-than-days", "0"]);
    assert!(sandbox.text(&["pin"]).contains("Keep it.") && sandbox.text(&["recall", "m3"]).contains("The first row."));
}

#[test]
fn at_the_start_only_the_recent_sessions_are_followed() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let old = database.session("ses_old", &sandbox.project());
    old.prompt("Last year's harvest.");
    for table in ["session", "message", "part"] {
        database.connection.execute(&format!("UPDATE {table} SET time_updated = 1"), []).unwrap();
    }
    let recent = database.session("ses_recent", &sandbox.project());
    recent.prompt("This year's harvest.");
    let mut client = follower(&sandbox);
    announced(&mut client, &recent.path);
    assert_eq!(client.request("conversation/list", json!({}))["conversations"].as_array().unwrap().len(), 1);
    old.prompt("Back to it.");
    announced(&mut client, &old.path);
}
