//! What a request with `inAgent` acts on, and what the adapter is handed.

use serde_json::{Value, json};

use super::adapter::{AGENT_PID, CONVERSATION, Scene};
use crate::support::number;
use crate::support::transcripts::{lines, records};

#[test]
fn a_compaction_goes_to_the_running_agent_and_leaves_no_fork() {
    let mut scene = Scene::new();
    let before = scene.usage();
    assert_eq!(before["agent"]["pid"], AGENT_PID);
    scene.ask("conversation/pin", json!({"text": "Never touch the press."}));
    let (result, handed) = scene.ask_idle("compaction/run", json!({}));
    assert_eq!([&result["status"], &result["target"]], ["compacted", "agent"]);
    assert!(result["message"].as_str().unwrap().ends_with("in the running pi."), "{result}");
    assert_eq!(handed["summary"].as_str().unwrap().matches("Never touch the press.").count(), 1);
    assert_eq!(handed["keptRecordIds"], json!(["e9", "e10", "e11", "e12"]));

    let after = scene.usage();
    assert!(number(&after["usedTokens"]) < number(&before["usedTokens"]) * 2 / 3, "{after}");
    assert_eq!([&after["pendingFork"], &after["agent"]["request"]], [&Value::Null; 2]);
    let history = scene.ask("compaction/history", json!({}));
    assert_eq!(history["compactions"].as_array().unwrap().len(), 1);
    assert_eq!(history["compactions"][0]["inAgent"], true);
}

#[test]
fn the_edited_preview_is_what_the_agent_gets_with_all_that_came_since() {
    let mut scene = Scene::new();
    let preview = scene.ask("compaction/run", json!({"preview": true}));
    assert_eq!([&preview["status"], &preview["target"]], ["preview", "agent"]);
    let body = format!("{}\r\nThe scale reads two grams high.\r\n", preview["body"].as_str().unwrap());
    let queued = scene.ask_busy("compaction/apply", json!({"previewId": preview["previewId"], "body": body}));
    assert!(queued["reason"].as_str().unwrap().contains("next safe moment"));
    assert_eq!(scene.usage()["agent"]["request"], json!({"kind": "full", "tokensAfter": queued["tokensAfter"]}));

    scene.work("west");
    scene.ask("conversation/pin", json!({"text": "Pinned while it waited."}));
    let handed = scene.carry_out();
    let summary = handed["summary"].as_str().unwrap();
    assert!(summary.contains("The scale reads two grams high.\n") && summary.contains("Pinned while it waited."));
    assert_eq!(handed["keptRecordIds"].as_array().unwrap().len(), 8);
    let ended = scene.ended();
    assert_eq!([&ended["conversation"], &ended["kind"], &ended["state"]], [CONVERSATION, "full", "finished"]);
}

#[test]
fn a_waiting_edit_is_used_when_the_agent_reaches_its_threshold_first() {
    let mut scene = Scene::new();
    let preview = scene.ask("compaction/run", json!({"preview": true}));
    scene.ask_busy("compaction/apply", json!({"previewId": preview["previewId"], "body": "Only this matters."}));
    let handed = scene.hook("compact", json!({"trigger": "auto"}));
    assert!(handed["summary"].as_str().unwrap().contains("Only this matters."), "{handed}");
    assert_eq!(scene.ended()["state"], "finished");
    assert_eq!(scene.hook("request", json!({}))["status"], "skipped");
}

#[test]
fn a_microcompaction_clears_what_its_preview_named() {
    let mut scene = Scene::new();
    let preview = scene.ask("compaction/microcompact", json!({"preview": true}));
    assert_eq!(preview["cleared"], json!(["m3", "m7"]));
    let (result, handed) = scene.ask_idle("compaction/microcompact", json!({}));
    assert_eq!((&result["status"], &result["cleared"]), (&json!("compacted"), &preview["cleared"]));
    let records: Vec<&Value> = handed["results"].as_array().unwrap().iter().map(|result| &result["recordId"]).collect();
    assert_eq!(records, ["e3", "e7"]);
    assert_eq!(scene.usage()["usedTokens"], result["tokensAfter"]);
    assert_eq!(scene.ask("compaction/microcompact", json!({}))["status"], "skipped");
}

#[test]
fn without_the_parameter_a_running_agent_gets_a_pending_fork_as_released() {
    let mut scene = Scene::new();
    let released = scene.ask("compaction/run", json!({"inAgent": null}));
    assert_eq!(released["status"], "compacted");
    assert_eq!([&released["target"], &released["message"]], [&Value::Null; 2]);
    assert!(scene.usage()["pendingFork"].is_object());

    // The next request starts from what the agent has, and not from that fork.
    let (result, _) = scene.ask_idle("compaction/run", json!({}));
    assert_eq!((&result["status"], &result["tokensBefore"]), (&json!("compacted"), &released["tokensBefore"]));
    assert!(scene.usage()["pendingFork"].is_null());
}

#[test]
fn without_a_running_adapter_the_same_request_makes_a_fork_or_acts_on_the_hosts_conversation() {
    let mut scene = Scene::without_adapter();
    let forked = scene.ask("compaction/run", json!({}));
    assert_eq!([&forked["status"], &forked["target"]], ["compacted", "fork"]);
    assert!(forked["message"].as_str().unwrap().contains("Resume the fork"));
    assert!(scene.usage()["pendingFork"].is_object());
    let undone = scene.ask("compaction/undo", json!({}));
    assert!(undone["status"] == "undone" && !undone["message"].as_str().unwrap().contains("Resume"), "{undone}");

    let copy = scene.editor.request("conversation/import", json!({"path": scene.path}));
    assert!(copy["agent"].is_null());
    let own = scene.editor.request("compaction/run", json!({"conversation": copy["conversation"], "inAgent": true}));
    assert_eq!([&own["status"], &own["target"]], ["compacted", "conversation"]);
}

#[test]
fn the_command_line_reaches_the_agent_and_the_editors_meter_shows_it() {
    let mut scene = Scene::new();
    let printed = std::thread::scope(|scope| {
        let mut command = scene.sandbox.command();
        let command = scope.spawn(move || command.args(["compact", "--in-agent"]).output().unwrap());
        scene.hear_request();
        String::from_utf8(command.join().unwrap().stdout).unwrap()
    });
    assert!(printed.ends_with("waits for the next safe moment.\n"), "{printed}");
    scene.meter(|usage| usage["agent"]["request"]["kind"] == "full");
    assert!(scene.sandbox.text(&["cancel"]).contains("was cancelled"));
    scene.meter(|usage| usage["agent"]["request"].is_null());
    assert_eq!(scene.sandbox.json(&["cancel"])["cancelled"], false);
}

#[test]
fn the_command_line_writes_a_fork_where_no_adapter_runs() {
    let scene = Scene::without_adapter();
    let result = scene.sandbox.json(&["compact", "--in-agent"]);
    assert_eq!(result["target"], "fork");
    assert!(std::fs::read_to_string(result["path"].as_str().unwrap()).unwrap().contains("Weigh the north row."));
}

#[test]
fn an_adapter_that_starts_later_in_a_subfolder_shares_the_editors_conversation() {
    let mut scene = Scene::in_folder("project/shed");
    scene.hook("command", json!({"name": "pin", "arguments": "Pinned in the agent."}));
    scene.listen(None);
    scene.meter(|usage| usage["agent"]["adapter"] == "running");
    let (result, handed) = scene.ask_idle("compaction/run", json!({}));
    assert_eq!(handed["status"], "compacted");
    assert!(result["summary"].as_str().unwrap().contains("Pinned in the agent."));
}

#[test]
fn an_editor_without_a_client_of_ours_reaches_the_agent_too() {
    let mut scene = Scene::new();
    scene.editor.request("workspace/executeCommand", json!({"command": "compaction.compact"}));
    scene.hear_request();
    let shown = scene.editor.notification("window/showMessage", |_| true);
    assert_eq!(shown["message"], "pi is busy, so the compaction waits for the next safe moment.");
    assert_eq!(scene.carry_out()["status"], "compacted");
}

#[test]
fn the_id_in_a_placeholder_outlasts_a_prune_and_a_tool_that_deletes_earlier_messages() {
    let mut scene = Scene::new();
    let handed = scene.ask_idle("compaction/microcompact", json!({})).1;
    assert_eq!(handed["results"][1]["placeholder"], "[Compacted] bash result (recall m7)");
    scene.sandbox.text(&["prune", "--older-than-days", "0"]);
    let mut kept = records(&std::fs::read_to_string(&scene.path).unwrap());
    kept.retain(|record| record["id"] != "e2" && record["id"] != "e3");
    std::fs::write(&scene.path, lines(&kept)).unwrap();

    let recall = |id: &str| scene.hook("tool", json!({"name": "recall", "arguments": {"id": id}}));
    assert!(recall("m7")["text"].as_str().unwrap().contains("south crate 349 is sound"));
}
