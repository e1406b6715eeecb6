//! A request is carried out once, can be cancelled, and expires with its agent.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::adapter::{Scene, reply_of};

#[test]
fn of_several_takers_exactly_one_gets_the_request() {
    let mut scene = Scene::new();
    scene.ask_busy("compaction/run", json!({}));
    assert_eq!(scene.hook("request", json!({"adapterId": "of another agent"}))["status"], "skipped");
    let input = json!({"sessionId": "s1", "transcriptPath": scene.path, "adapterId": scene.adapter_id}).to_string();
    let sandbox = &scene.sandbox;
    let take = || sandbox.run_with_input(&["hook", "pi", "request"], input.as_bytes()).stdout;
    let replies = std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(take)).map(|taker| taker.join().unwrap()));
    let mut statuses = replies.map(|reply| serde_json::from_slice::<Value>(&reply).unwrap()["status"].to_string());
    statuses.sort();
    assert_eq!(statuses, ["\"compacted\"", "\"skipped\"", "\"skipped\""]);
    let late = scene.ask("agent/cancelRequest", json!({}));
    assert!(late["cancelled"] == false && late["message"].as_str().unwrap().contains("too late"), "{late}");
}

#[test]
fn a_waiting_request_blocks_a_second_one_and_is_cancelled_by_request_or_by_undo() {
    let mut scene = Scene::new();
    scene.ask_busy("compaction/run", json!({}));
    let second = scene.send("compaction/microcompact", json!({}));
    assert_eq!(scene.editor.response(second)["error"]["data"]["kind"], "busy");
    assert_eq!(scene.ask("agent/cancelRequest", json!({}))["cancelled"], true);
    assert_eq!(scene.ended()["state"], "cancelled");
    assert_eq!(scene.hook("request", json!({}))["status"], "skipped");

    scene.ask_busy("compaction/microcompact", json!({}));
    assert_eq!(scene.ask("compaction/undo", json!({}))["status"], "cancelled");
    assert_eq!(scene.hook("request", json!({}))["status"], "skipped");
    assert_eq!(scene.ask("compaction/history", json!({"includeUndone": true}))["compactions"], json!([]));
}

#[test]
fn cancelling_the_call_withdraws_its_request() {
    let mut scene = Scene::new();
    let id = scene.send("compaction/run", json!({}));
    scene.meter(|usage| usage["agent"]["request"].is_object());
    scene.editor.notify("$/cancelRequest", json!({"id": id}));
    assert_eq!(scene.editor.response(id)["error"]["code"], -32800);
    assert_eq!(scene.hook("request", json!({}))["status"], "skipped");
}

#[test]
fn a_request_expires_with_its_agent_and_the_next_one_is_not_surprised() {
    let mut scene = Scene::new();
    scene.ask_busy("compaction/run", json!({}));
    // An agent that is killed leaves only a closed pipe behind.
    let mut listener = scene.take_listener();
    drop(listener.stdout.take());
    listener.wait().unwrap();
    assert_eq!(scene.ended()["state"], "expired");
    assert_eq!(scene.usage()["agent"]["adapter"], "missing");

    scene.adapter_id = "after a resume";
    scene.listen(None);
    scene.meter(|usage| usage["agent"]["adapter"] == "running" && usage["agent"]["request"].is_null());
    assert_eq!(scene.hook("request", json!({}))["status"], "skipped");
}

#[test]
fn a_killed_listener_and_one_that_moved_to_another_session_are_gone_from_the_meter() {
    let mut scene = Scene::new();
    let mut killed = scene.take_listener();
    killed.kill().unwrap();
    killed.wait().unwrap();
    scene.meter(|usage| usage["agent"]["adapter"] == "missing" && usage["agent"]["pid"].is_null());

    scene.listen(None);
    scene.meter(|usage| usage["agent"]["adapter"] == "running");
    let mut moved = scene.spawn_listener(json!({"sessionId": "after-clear"}));
    assert_eq!(reply_of(scene.take_listener()), json!({"superseded": true}));
    scene.meter(|usage| usage["agent"]["adapter"] == "missing");

    let running = scene.sandbox.data().join("running");
    let files: Vec<_> = std::fs::read_dir(&running).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 1);
    for path in [&running, &files[0]] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    moved.kill().unwrap();
    moved.wait().unwrap();
}

#[test]
fn a_failure_in_the_agent_and_a_stale_summary_are_reported_with_their_cause() {
    let mut scene = Scene::new();
    scene.ask_busy("compaction/run", json!({}));
    scene.hook("requestDone", json!({"error": "The disk\nis full."}));
    let ended = scene.ended();
    assert_eq!([&ended["state"], &ended["message"]], ["failed", "The compaction in pi failed. The disk is full."]);

    scene.ask_busy("compaction/run", json!({}));
    scene.add(json!({"type": "compaction", "summary": "pi's own", "firstKeptEntryId": "e5"}));
    assert_eq!(scene.hook("request", json!({}))["status"], "skipped");
    let ended = scene.ended();
    assert!(ended["state"] == "failed" && ended["message"].as_str().unwrap().contains("meanwhile"), "{ended}");
}

#[test]
fn a_word_that_is_removed_from_the_file_does_not_return_with_a_waiting_summary() {
    let mut scene = Scene::new();
    scene.ask_busy("compaction/run", json!({}));
    let edited = std::fs::read_to_string(&scene.path).unwrap().replace("Weigh the north row.", "Weigh a row.");
    std::fs::write(&scene.path, edited).unwrap();
    assert_eq!(scene.hook("request", json!({}))["status"], "skipped");
    assert_eq!(scene.ended()["state"], "failed");
}

#[test]
fn deleting_the_conversation_takes_its_waiting_request_along() {
    let mut scene = Scene::new();
    scene.ask_busy("compaction/run", json!({}));
    scene.ask("conversation/delete", json!({}));
    assert_eq!(scene.ended()["state"], "cancelled");
    assert_eq!(scene.hook("request", json!({}))["status"], "skipped");
}
