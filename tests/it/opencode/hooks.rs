use serde_json::{Value, json};

use super::database::{Database, command, text};
use crate::support::Sandbox;
use crate::support::messages::filler;

const PIN: &str = "Never touch the cider press.";

/// Returns what the hook printed, or null.
fn hook(sandbox: &Sandbox, session_id: &str, event: &str, mut fields: Value) -> Value {
    (fields["sessionId"], fields["cwd"]) = (json!(session_id), json!(sandbox.project()));
    let output = sandbox.run_with_input(&["hook", "opencode", event], fields.to_string().as_bytes());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
}

#[test]
fn the_summary_ends_where_opencodes_tail_begins_however_little_that_frees() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let session = database.session("ses_pears", &sandbox.project());
    hook(&sandbox, session.id, "command", json!({"name": "pin", "arguments": PIN}));
    let head = [session.prompt("Build a ledger."), session.reply(&[command("make", "Built.", 0)], 1_000)];
    let tail = [session.prompt("Weigh them."), session.reply(&[text(&filler(30_000))], 32_000)];
    let compact = |cut: Value| hook(&sandbox, session.id, "compact", json!({"trigger": "manual", "agentsCut": cut}));
    assert_eq!(compact(json!("end"))["keptRecordIds"], json!([]));

    for cut in [json!({"after": head}), json!({"after": []})] {
        let reply = compact(cut);
        let summary = reply["summary"].as_str().unwrap_or_else(|| panic!("{reply}"));
        assert_eq!(reply["keptRecordIds"], json!(tail));
        assert!(summary.contains("up to m3;") && summary.contains("Build a ledger."), "{summary}");
        assert_eq!(summary.matches(PIN).count(), 1);
        session.compact(summary, Some(&tail[0]));
    }
    let history = sandbox.json(&["history"])["compactions"].take();
    assert!(history.as_array().unwrap().iter().all(|entry| entry["inAgent"] == true) && history[1].is_object());
}

#[test]
fn facts_after_the_models_summary_do_not_bring_a_removed_pin_back() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let session = database.session("ses_pears", &sandbox.project());
    session.prompt("Build a ledger.");
    session.reply(&[text(&filler(3_000))], 4_000);
    hook(&sandbox, session.id, "command", json!({"name": "pin", "arguments": PIN}));
    let facts = hook(&sandbox, session.id, "facts", json!({}))["text"].take();
    assert!(facts.as_str().unwrap().contains(PIN));
    session.compact(&format!("The model's summary.\n\n{}", facts.as_str().unwrap()), None);
    hook(&sandbox, session.id, "command", json!({"name": "unpin", "arguments": "p1"}));
    session.prompt("Go on.");
    let reply = hook(&sandbox, session.id, "compact", json!({"trigger": "auto", "agentsCut": "end"}));
    assert!(reply["summary"].is_string() && !reply.to_string().contains(PIN), "{reply}");
}

#[test]
fn a_subagent_is_left_alone_but_can_recall() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let child = database.session("ses_child", &sandbox.project());
    child.prompt("Count the quinces.");
    child.change("UPDATE session SET parent_id = 'ses_pears' WHERE id = ?1");
    assert_eq!(hook(&sandbox, child.id, "compact", json!({"trigger": "auto"})), Value::Null);
    let recalled = hook(&sandbox, child.id, "tool", json!({"name": "recall", "arguments": {"id": "m1"}}));
    assert_eq!(recalled["text"], "[m1, user]\nCount the quinces.");
}

#[test]
fn install_writes_one_plugin_and_doctor_names_an_unknown_database() {
    let sandbox = Sandbox::new();
    let written = sandbox.json(&["install", "opencode"])["agents"][0]["written"].take();
    assert_eq!(written, json!([sandbox.path("home/.config/opencode/plugins/compaction-ls.ts")]));
    let database = Database::new(&sandbox);
    assert!(sandbox.run(&["doctor"]).status.success());
    database.connection.execute("DROP TABLE session", []).unwrap();
    let report = sandbox.run(&["doctor"]);
    assert!(!report.status.success() && String::from_utf8_lossy(&report.stdout).contains("no such table: session"));
    // At its first start opencode makes the database a moment before the tables.
    database.connection.execute_batch("DROP TABLE message; DROP TABLE part; DROP TABLE event_sequence").unwrap();
    assert!(sandbox.run(&["doctor"]).status.success());
    sandbox.text(&["uninstall", "opencode"]);
    assert!(!sandbox.path("home/.config/opencode").exists());
}
