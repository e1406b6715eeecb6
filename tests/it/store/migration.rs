//! From format version 1 to version 2, with forks and a store that the first release wrote.

use std::time::Duration;

use serde_json::{Value, json};

use super::{assert_storage_error, database, execute};
use crate::support::messages::user;
use crate::support::transcripts::{lines, records};
use crate::support::{Client, Sandbox, stress};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/forks-version-1");
const AGENTS: [&str; 3] = ["pi", "claude-code", "codex"];

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{FIXTURES}/{name}")).unwrap()
}

/// Each fork was resumed and compacted again, and the transcript that it was made from is gone.
fn with_released_forks() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.data()).unwrap();
    execute(&sandbox, &fixture("store.sql").replace("/home/me", sandbox.home().to_str().unwrap()));
    for agent in AGENTS {
        sandbox.write(&format!("home/{agent}.jsonl"), fixture(&format!("{agent}.jsonl")));
    }
    sandbox
}

/// The conversations are in the global workspace, so the server has no folder open.
fn server(sandbox: &Sandbox) -> Client {
    let mut server = Client::spawn(sandbox.command());
    server.request("initialize", json!({"capabilities": {}}));
    server
}

fn format_version(sandbox: &Sandbox) -> i64 {
    rusqlite::Connection::open(database(sandbox))
        .unwrap()
        .query_row("PRAGMA user_version", [], |row| row.get(0))
        .unwrap()
}

/// What the first release answered about an agent's fork.
fn released_answers(agent: &str) -> Value {
    serde_json::from_str::<Value>(&fixture("answers.json")).unwrap()[agent].take()
}

fn ask(server: &mut Client, agent: &str, method: &str, mut params: Value) -> Value {
    params["conversation"] = released_answers(agent)["conversation"].take();
    server.request(method, params)
}

fn assert_answers_as_released(server: &mut Client) {
    for agent in AGENTS {
        let released = released_answers(agent);
        assert_eq!(ask(server, agent, "conversation/context", json!({}))["ids"], released["contextIds"], "{agent}");
        let history = ask(server, agent, "compaction/history", json!({}))["compactions"].take();
        let ids: Value = history.as_array().unwrap().iter().map(|compaction| compaction["id"].clone()).collect();
        assert_eq!(ids, released["compactions"], "{agent}");
        let state = ask(server, agent, "conversation/update", json!({}));
        assert_eq!(state["pins"], json!([{"id": "p1", "text": "Keep the gate shut."}]), "{agent}");
        assert_eq!(state["phase"], "reviewing");
        for (id, start) in released["messageStarts"].as_object().unwrap() {
            let text = ask(server, agent, "conversation/recall", json!({"id": id}))["hits"][0]["text"].take();
            assert!(text.as_str().unwrap().starts_with(start.as_str().unwrap()), "{agent} {id}: {text}");
        }
    }
}

#[test]
fn reading_leaves_the_version_and_the_first_write_migrates() {
    let sandbox = with_released_forks();
    let mut first = server(&sandbox);
    assert_answers_as_released(&mut first);
    assert_eq!(format_version(&sandbox), 1);
    first.append(&[user("Something new.")]);
    assert_eq!(format_version(&sandbox), 2);
    assert_answers_as_released(&mut first);
    first.stop();
    assert_answers_as_released(&mut server(&sandbox));
}

/// In a table without a rowid, each look for new entries would read the largest entry beside them.
#[test]
fn a_migrated_store_and_a_new_one_find_entries_by_an_index_that_holds_no_text() {
    for sandbox in [with_released_forks(), Sandbox::new()] {
        let mut server = server(&sandbox);
        server.append(&[user("Something new.")]);
        server.stop();
        let query = "EXPLAIN QUERY PLAN SELECT entry FROM entries WHERE conversation = 1 AND sequence > 9";
        let plan: String =
            rusqlite::Connection::open(database(&sandbox)).unwrap().query_row(query, [], |row| row.get(3)).unwrap();
        assert!(plan.contains("USING INDEX sqlite_autoindex_entries"), "{plan}");
    }
}

#[test]
fn a_released_fork_can_be_undone_previewed_and_forked_again() {
    let sandbox = with_released_forks();
    let mut server = server(&sandbox);
    for agent in AGENTS {
        assert_eq!(ask(&mut server, agent, "compaction/undo", json!({}))["undone"], json!(["c2"]));
        // The undo brings back the state that the stored preview was made from.
        let applied = ask(&mut server, agent, "compaction/apply", json!({"previewId": "v1"}));
        assert_eq!(applied["compactionId"], "c3", "{agent}");
        let path = sandbox.path(&format!("{agent}-again.jsonl"));
        ask(&mut server, agent, "conversation/export", json!({"path": path}));
        let found = sandbox.text(&["recall", path.to_str().unwrap(), "Walk the rows"]);
        assert!(found.contains("Walk the rows."), "{agent}: {found}");
    }
}

#[test]
fn a_message_that_the_first_release_missed_shifts_no_id_and_voids_no_pending_fork() {
    let sandbox = with_released_forks();
    // That release skipped these records, so it would have stored the same for this file.
    let queued = ["enqueue", "remove"]
        .map(|operation| json!({"type": "queue-operation", "operation": operation, "content": "Mind the wasps."}));
    let mut all = records(&fixture("claude-code.jsonl"));
    let place = all.iter().position(|record| record["uuid"] == "a5000").unwrap();
    all.splice(place..place, queued);
    sandbox.write("home/claude-code.jsonl", lines(&all));
    for _ in 0..2 {
        let mut server = server(&sandbox);
        assert_answers_as_released(&mut server);
        let found = ask(&mut server, "claude-code", "conversation/recall", json!({"query": "wasps"}));
        assert_eq!(found["hits"][0]["id"], "m15");
        // The second round reads the ids that this write stores.
        ask(&mut server, "claude-code", "conversation/update", json!({"maxOutputTokens": 1_000}));
    }
}

#[test]
fn the_migration_survives_a_kill_at_any_moment() {
    for seed in stress::seeds(8) {
        let sandbox = with_released_forks();
        let mut killed = server(&sandbox);
        let append = killed.send("conversation/append", json!({"messages": [user("Something new.")]}));
        std::thread::sleep(Duration::from_micros(fastrand::Rng::with_seed(seed).u64(0..15_000)));
        let acknowledged = killed.kill().iter().any(|message| message["id"] == append);
        let mut next = server(&sandbox);
        let stored = next.messages().len() == 1;
        assert!(stored || !acknowledged, "seed {seed}");
        assert_eq!(format_version(&sandbox), if stored { 2 } else { 1 }, "seed {seed}");
        assert_answers_as_released(&mut next);
    }
}

#[test]
fn a_write_that_fails_does_not_migrate() {
    let sandbox = with_released_forks();
    server(&sandbox).error("conversation/unpin", json!({"id": "p9"}));
    assert_eq!(format_version(&sandbox), 1);
}

#[test]
fn a_value_from_a_newer_release_affects_only_its_own_conversation() {
    for change in [
        r#"UPDATE entries SET entry = '{"bookmarked":{"at":"m1"}}' WHERE conversation = 1 AND sequence = 2"#,
        "UPDATE entries SET entry = replace(entry, 'openai', 'gemini') WHERE conversation = 1",
        "UPDATE entries SET entry = replace(entry, 'userWords', 'dictated') WHERE conversation = 1",
        r#"UPDATE messages SET facts = '{"origin":"robot"}' WHERE conversation = 1"#,
        r#"UPDATE messages SET json = '{"role":"narrator","content":"Dusk."}' WHERE conversation = 1"#,
    ] {
        println!("{change}");
        let sandbox = Sandbox::new();
        let mut server = sandbox.server();
        server.request("conversation/append", json!({"conversation": "newer", "messages": [user("Hello.")]}));
        server.append(&[user("One.")]);
        server.stop();
        execute(&sandbox, change);

        let mut server = sandbox.server();
        assert_storage_error(&server.error("conversation/context", json!({"conversation": "newer"})), "Upgrade");
        assert_eq!(server.append(&[user("Two.")])["ids"], json!(["m2"]));
        for listed in [server.request("conversation/list", json!({})), sandbox.json(&["list"])] {
            assert_eq!(listed["conversations"].as_array().unwrap().len(), 2);
        }
        server.request("conversation/delete", json!({"conversation": "newer"}));
        assert_eq!(sandbox.json(&["list"])["conversations"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_conversation_of_an_agent_that_only_a_newer_release_knows_still_works() {
    let sandbox = Sandbox::new();
    sandbox.server().append(&[user("Hello.")]);
    execute(&sandbox, "UPDATE entries SET entry = replace(entry, 'client', 'newcomer')");
    let mut server = sandbox.server();
    assert_eq!(server.append(&[user("Again.")])["usage"]["source"], "newcomer");
    assert_eq!(server.messages(), [user("Hello."), user("Again.")]);
    assert!(server.error("conversation/export", json!({}))["message"].as_str().unwrap().contains("newcomer"));
}
