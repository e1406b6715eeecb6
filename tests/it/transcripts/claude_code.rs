//! What a session of Claude Code holds beside its chain of messages.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::transcripts::{append, context, exchange, install_long, lines, outline, records};

fn fork_records(sandbox: &Sandbox, path: &str) -> Vec<Value> {
    records(&sandbox.text(&["compact", path, "--keep-recent-tokens", "0", "--out", "-"]))
}

#[test]
fn a_fork_keeps_plan_mode_the_plans_path_and_the_title() {
    let sandbox = Sandbox::new();
    let path = install_long(&sandbox, "claude-parallel");
    let attachment =
        |uuid, fields| json!({"type": "attachment", "uuid": uuid, "slug": "tall-pear", "attachment": fields});
    let entered = json!({"type": "plan_mode", "reminderType": "full", "planFilePath": "/plans/tall-pear.md"});
    let added = [
        json!({"type": "custom-title", "customTitle": "old", "sessionId": "parent"}),
        json!({"type": "custom-title", "customTitle": "pruning", "sessionId": "parent"}),
        json!({"type": "permission-mode", "permissionMode": "plan", "sessionId": "parent"}),
        attachment("entered", entered.clone()),
        attachment("reminded", json!({"type": "plan_mode", "reminderType": "sparse"})),
    ];
    append(&path, &lines(&added));
    let fork = fork_records(&sandbox, &path);
    let values = |field: &str| fork.iter().filter_map(|record| record.get(field).cloned()).collect::<Vec<_>>();
    assert_eq!((values("customTitle"), values("permissionMode")), (vec![json!("pruning")], vec![json!("plan")]));
    assert_eq!((values("attachment"), &fork[0]["slug"]), (vec![entered], &json!("tall-pear")));
    assert!(values("sessionId").iter().all(|id| *id == fork[0]["sessionId"]));

    append(&path, &lines(&[attachment("left", json!({"type": "plan_mode_exit", "planExists": false}))]));
    assert!(fork_records(&sandbox, &path).iter().all(|record| record.get("attachment").is_none()));
}

#[test]
fn summary_and_recall_see_the_history_that_the_agent_lost() {
    let sandbox = Sandbox::new();
    let path = install_long(&sandbox, "claude-parallel");
    append(&path, &lines(&[json!({"type": "progress", "uuid": "stale", "parentUuid": "a40000"})]));
    append(&path, &exchange(&path, "Mulch the medlars.", 41_000));
    append(&path, &exchange(&path, "Rake.", 42_000).replace("\"parentUuid\":\"a41000\"", "\"parentUuid\":\"stale\""));
    let context = outline(&context(&mut sandbox.server(), &path));
    assert_eq!(context[context.len() - 4..], ["user: Good.", "assistant: Noted.", "user: Rake.", "assistant: Noted."]);
    assert!(sandbox.text(&["recall", &path, "mulch"]).contains("Mulch the medlars."));
    let summary = sandbox.json(&["compact", &path, "--keep-recent-tokens", "0"])["summary"].to_string();
    assert!(summary.contains("Mulch the medlars."), "{summary}");
}

#[test]
fn a_fork_keeps_a_message_that_only_the_queue_recorded() {
    let sandbox = Sandbox::new();
    let path = install_long(&sandbox, "claude-parallel");
    let queue = |operation| json!({"type": "queue-operation", "operation": operation, "content": "Spare the quince."});
    append(&path, &lines(&[queue("enqueue"), queue("remove")]));
    let fork = records(&sandbox.text(&["compact", &path, "--keep-recent-tokens", "100", "--out", "-"]));
    assert_eq!(fork.last().unwrap()["message"]["content"], "Spare the quince.");
}
