//! Forks on the command line, also beside an editor.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{Scene, whole_results};
use crate::support::session::Agent;
use crate::support::stress;

#[test]
fn the_same_fork_is_written_once_and_undo_removes_it() {
    let scene = Scene::new(Agent::Pi);
    for undo_in_fork in [false, true] {
        let fork = scene.session.fork(&scene.sandbox.json(&["compact", "--fork"]));
        assert_eq!(scene.sandbox.json(&["compact", "--fork"])["path"], fork.path);
        assert_eq!(scene.sandbox.json(&["resume"])["path"], fork.path);
        let undone = scene.sandbox.json(&["undo", if undo_in_fork { &fork.path } else { &scene.session.path }]);
        assert_eq!(json!([undone["undone"], undone["removedFork"]]), json!([["c1"], fork.path]));
        assert_eq!((scene.agent_files().len(), scene.stored_conversations()), (1, 1));
    }
    let named = scene.sandbox.path("mine.jsonl");
    scene.sandbox.text(&["compact", "--out", named.to_str().unwrap()]);
    assert!(scene.sandbox.json(&["undo"])["status"] == "skipped" && named.exists());
}

#[test]
fn a_pin_that_is_made_before_the_fork_is_resumed_reaches_it() {
    let scene = Scene::new(Agent::Codex);
    let fork = scene.session.fork(&scene.sandbox.json(&["compact", "--fork", "--pin", "Only in the fork."]));
    scene.sandbox.text(&["pin", "Made afterwards."]);
    fork.work("later");
    assert_eq!(scene.sandbox.text(&["pin", &fork.path]).trim(), "p1  Only in the fork.\np2  Made afterwards.");
}

#[test]
fn a_preview_can_be_applied_while_an_editor_has_a_pending_fork() {
    let mut scene = Scene::new(Agent::ClaudeCode);
    scene.compact();
    let preview = scene.sandbox.json(&["compact", "--preview"]);
    let id = preview["previewId"].as_str().unwrap();
    let applied = scene.sandbox.json(&["apply", "--preview-id", id, "--body", "My own summary.", "--fork"]);
    assert!(scene.session.fork(&applied).text().contains("My own summary."));
    assert!(!scene.fork_context().contains("My own summary."), "the editor's fork is another");
    assert_eq!(scene.sandbox.json(&["discard-fork"])["discarded"], true);
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_a_whole_fork_or_nothing() {
    let scene = Scene::new(Agent::Pi);
    scene.sandbox.text(&["pin", "This makes the store."]);
    for seed in stress::seeds(6) {
        let mut command = scene.sandbox.command();
        let mut child = command.args(["compact", "--fork"]).stdout(Stdio::null()).spawn().unwrap();
        let mut shell = scene.sandbox.program("/bin/sh");
        let script = format!("read line; kill -INT {}", child.id());
        let mut interrupter = shell.args(["-c", &script]).stdin(Stdio::piped()).spawn().unwrap();
        // Every other interrupt comes as soon as the fork's first temporary file is there.
        let deadline = Instant::now() + Duration::from_millis(if seed % 2 == 0 { 5_000 } else { seed % 20 * 10 });
        while scene.agent_files().len() == 1 && Instant::now() < deadline {}
        drop(interrupter.stdin.take());
        interrupter.wait().unwrap();
        child.wait().unwrap();
        assert_eq!(scene.agent_files().len() as i64, scene.stored_conversations(), "seed {seed}");
        scene.sandbox.text(&["undo"]);
        assert_eq!(scene.agent_files().len(), 1, "seed {seed}");
    }
}

#[test]
fn a_fork_whose_writer_was_killed_after_storing_its_past_is_completed() {
    let mut scene = Scene::new(Agent::Pi);
    let fork = scene.session.fork(&scene.sandbox.json(&["compact", "--fork"]));
    let (folder, name) = fork.path.rsplit_once('/').unwrap();
    std::fs::rename(&fork.path, format!("{folder}/.{name}.staged")).unwrap();
    scene.usage();
    assert_eq!((whole_results(&fork.text()), scene.agent_files().len()), (vec!["west"], 2));
}
