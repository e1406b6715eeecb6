//! Undo inside the running agent.

use serde_json::{Value, json};

use super::adapter::Scene;
use crate::support::number;

fn listed_ids(scene: &mut Scene) -> Vec<Value> {
    let history = scene.ask("compaction/history", json!({}));
    history["compactions"].as_array().unwrap().iter().map(|entry| entry["id"].clone()).collect()
}

fn context(scene: &mut Scene) -> Value {
    scene.ask("conversation/context", json!({}))["messages"].take()
}

#[test]
fn each_undo_goes_one_compaction_back_with_all_that_was_said_since() {
    let mut scene = Scene::new();
    let first_summary = scene.ask_idle("compaction/run", json!({})).1["summary"].clone();
    scene.work("west");
    let before_second = context(&mut scene);
    let own = scene.add(json!({"type": "compaction", "summary": "pi's own", "firstKeptEntryId": "e14"}));
    scene.work("upper");
    assert_eq!(listed_ids(&mut scene), ["c1", "a2"]);

    let (result, handed) = scene.ask_idle("compaction/undo", json!({}));
    assert_eq!(
        (&result["status"], &result["target"], &result["undone"]),
        (&json!("undone"), &json!("agent"), &json!(["a2"]))
    );
    let expected = json!({"summary": first_summary, "firstKeptEntryId": "e9", "details": {"undoneCompactions": [own]}});
    assert_eq!(handed["compaction"], expected);
    let restored = context(&mut scene);
    let (earlier, since) = restored.as_array().unwrap().split_at(before_second.as_array().unwrap().len());
    assert_eq!((json!(earlier), since.len()), (before_second, 4));
    assert_eq!(listed_ids(&mut scene), ["c1"]);

    let (result, handed) = scene.ask_idle("compaction/undo", json!({}));
    assert_eq!(handed["compaction"]["firstKeptEntryId"], "e1");
    assert_eq!(context(&mut scene).as_array().unwrap().len(), 20);
    let usage = scene.usage();
    assert_eq!(
        [&usage["compactions"], &usage["pendingFork"], &usage["usedTokens"]],
        [&json!(0), &Value::Null, &result["tokensAfter"]]
    );
    assert_eq!(scene.ask("compaction/undo", json!({}))["status"], "skipped");
}

#[test]
fn going_back_to_an_earlier_one_also_brings_cleared_results_back() {
    let mut scene = Scene::new();
    let whole = context(&mut scene);
    scene.ask_idle("compaction/microcompact", json!({}));
    let (_, handed) = scene.ask_idle("compaction/undo", json!({}));
    assert!(handed["compaction"].is_null() && handed["edits"].as_array().unwrap().len() == 2, "{handed}");
    assert_eq!(context(&mut scene), whole);

    scene.ask_idle("compaction/microcompact", json!({}));
    let cleared = context(&mut scene);
    scene.ask_idle("compaction/run", json!({"keepRecentTokens": 0}));
    assert_eq!(scene.ask_idle("compaction/undo", json!({})).1["edits"], json!([]));
    assert_eq!(context(&mut scene), cleared);

    scene.ask_idle("compaction/run", json!({"keepRecentTokens": 0}));
    assert_eq!(listed_ids(&mut scene), ["c2", "c4"]);
    assert_eq!(scene.ask_idle("compaction/undo", json!({"compactionId": "c2"})).0["undone"], json!(["c4", "c2"]));
    assert_eq!(context(&mut scene), whole);
}

#[test]
fn a_report_about_the_compacted_context_does_not_count_after_the_undo() {
    let mut scene = Scene::new();
    let before = number(&scene.usage()["usedTokens"]);
    scene.ask_idle("compaction/run", json!({"keepRecentTokens": 0}));
    scene.add(json!({"type": "message", "message": {"role": "user", "content": "Go on."}}));
    let reply = json!({"role": "assistant", "content": [{"type": "text", "text": "Yes."}], "usage": {"input": 900, "output": 2}});
    scene.add(json!({"type": "message", "message": reply}));
    assert_eq!(scene.usage()["usedTokens"], 902);
    scene.ask_idle("compaction/undo", json!({}));
    assert!(number(&scene.usage()["usedTokens"]) > before);
}

#[test]
fn a_context_that_would_not_fit_needs_force_also_if_it_outgrows_the_window_while_it_waits() {
    let mut scene = Scene::new();
    let size = number(&scene.usage()["usedTokens"]);
    scene.ask_idle("compaction/run", json!({}));
    scene.ask("conversation/update", json!({"contextWindow": size + 1_000}));
    scene.ask_busy("compaction/undo", json!({}));
    assert_eq!(scene.usage()["agent"]["request"], json!({"kind": "undo", "tokensAfter": size}));
    scene.work("west");
    assert_eq!(scene.hook("request", json!({}))["status"], "skipped");
    assert!(scene.ended()["message"].as_str().unwrap().contains("the window holds"));

    let refused = scene.ask("compaction/undo", json!({}));
    assert_eq!([&refused["status"], &refused["exceedsWindow"]], [&json!("skipped"), &json!(true)]);
    assert_eq!(scene.ask_idle("compaction/undo", json!({"force": true})).0["status"], "undone");
}

#[test]
fn a_waiting_undo_does_not_take_a_newer_compaction_with_it() {
    let mut scene = Scene::new();
    scene.ask_idle("compaction/run", json!({}));
    scene.ask_busy("compaction/undo", json!({}));
    scene.work("west");
    scene.add(json!({"type": "compaction", "summary": "pi's own", "firstKeptEntryId": "e14"}));
    assert_eq!(scene.hook("request", json!({}))["status"], "skipped");
    assert_eq!(scene.ended()["state"], "failed");
}

#[test]
fn a_pending_fork_is_undone_first_and_without_the_adapter_the_way_back_is_a_fork() {
    let mut scene = Scene::new();
    scene.ask_idle("compaction/run", json!({}));
    scene.ask("compaction/run", json!({"inAgent": false, "keepRecentTokens": 0}));
    assert_eq!(scene.ask("compaction/undo", json!({}))["undone"], json!(["c2"]));
    assert_eq!(listed_ids(&mut scene), ["c1"]);

    let mut listener = scene.take_listener();
    listener.kill().unwrap();
    listener.wait().unwrap();
    scene.meter(|usage| usage["agent"]["adapter"] == "missing");
    let result = scene.ask("compaction/undo", json!({}));
    assert_eq!([&result["target"], &result["usage"]["pendingFork"]["kind"]], ["fork", "undo"]);
}
