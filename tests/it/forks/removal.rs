//! What is removed, and what never is: by undo, `delete` and `prune`.

use std::process::{Child, Command, Stdio};

use serde_json::json;

use super::Scene;
use crate::support::session::{ALL_AGENTS, Agent};
use crate::support::transcripts::append;

#[test]
fn undo_removes_an_unused_fork_and_never_one_that_an_agent_wrote_to() {
    for agent in ALL_AGENTS {
        let mut scene = Scene::new(agent);
        scene.compact();
        let unused = scene.fork();
        assert_eq!(scene.undo()["removedFork"], unused.path);
        assert_eq!(scene.agent_files().len(), 1);

        scene.compact();
        let opened = scene.fork();
        append(&opened.path, "{\"type\": \"note-on-opening\"}\n");
        let undone = scene.undo();
        assert!(undone["status"] == "skipped" && undone["usage"]["continuedIn"] == opened.name, "{undone}");
        assert!(opened.exists());
    }
}

/// A process that waits for its input, and is ended with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_fork_that_an_agent_has_open_is_neither_removed_nor_written_again() {
    for agent in [Agent::Pi, Agent::Codex] {
        let mut scene = Scene::new(agent);
        scene.compact();
        let fork = scene.fork();
        // pi shows only its name as its command line.
        let program = scene.sandbox.path(if agent == Agent::Pi { "pi" } else { "codex" });
        std::os::unix::fs::symlink("/bin/sh", &program).unwrap();
        let mut command = Command::new(program);
        command.env_clear().current_dir(scene.sandbox.project()).stdin(Stdio::piped()).args(["-c", "read line"]);
        if agent == Agent::Codex {
            command.args(["resume", fork.id()]);
        }
        let _agent = Running(command.spawn().unwrap());

        let before = fork.text();
        scene.ask("conversation/pin", json!({"text": "Late pin."}));
        assert_eq!(scene.fork().path, fork.path);
        let undone = scene.undo();
        assert!(undone["status"] == "undone" && undone["warnings"][0].to_string().contains("stays"), "{undone}");
        assert_eq!(fork.text(), before);
        assert!(scene.sandbox.text(&["pin", &fork.path]).contains("Late pin."));
    }
}

#[test]
fn delete_removes_every_copy_that_we_hold_from_whichever_end_of_a_chain() {
    for (agent, from_first) in [(Agent::Pi, true), (Agent::ClaudeCode, false), (Agent::Codex, true)] {
        let mut scene = Scene::new(agent);
        scene.sandbox.text(&["compact", "--out", "-"]);
        scene.compact();
        let first = scene.resume("second");
        scene.compact();
        let second = scene.resume("third");
        scene.compact();
        let unused = scene.fork();
        for session in [&first, &second, &scene.session] {
            session.save(&session.text().replace("middle-north", "clean"));
        }
        assert!(scene.is_on_disk("middle-north"));

        let named = if from_first { &first.name } else { &scene.session.name };
        scene.editor.request("conversation/delete", json!({"conversation": named}));
        assert_eq!(scene.stored_conversations(), 0);
        assert!(!scene.is_on_disk("middle-north") && !unused.exists());
        assert_eq!(scene.agent_files().len(), 3, "sessions that an agent wrote to stay");
    }
}

#[test]
fn without_its_past_a_fork_says_that_an_id_is_gone_and_gives_it_to_no_other_message() {
    for (agent, method) in [(Agent::Pi, "run"), (Agent::Codex, "run"), (Agent::ClaudeCode, "microcompact")] {
        let mut scene = Scene::new(agent);
        let id = scene.id_of("middle-north");
        scene.ask(&format!("compaction/{method}"), json!({}));
        scene.resume("later");
        scene.ask("conversation/delete", json!({}));
        assert!(scene.recall(&id).contains("is gone"), "{}", scene.recall(&id));

        let later = scene.id_of("middle-later");
        scene.ask("conversation/pin", json!({"text": "Go on."}));
        scene.restart();
        assert!(scene.recall(&later).contains("middle-later") && scene.recall(&id).contains("is gone"));
        assert_eq!(scene.undo()["status"], "skipped", "the summary is all that is left of the earlier messages");
    }
}

#[test]
fn prune_spares_a_session_for_as_long_as_its_file_exists_wherever_the_agent_moved_it() {
    let mut scene = Scene::new(Agent::Codex);
    let id = scene.id_of("middle-north");
    scene.compact();
    let first = scene.resume("later");
    let prune = |scene: &Scene| scene.sandbox.json(&["prune", "--older-than-days", "0"]);
    assert_eq!(prune(&scene), json!({"removed": [], "spared": 2}));

    std::fs::remove_file(&first.path).unwrap();
    let moved = first.path.replace(first.id(), scene.session.id());
    std::fs::rename(&scene.session.path, &moved).unwrap();
    assert_eq!(super::names(&prune(&scene)["removed"]), [first.name]);
    assert!(scene.sandbox.text(&["recall", &moved, id.as_str().unwrap()]).contains("middle-north"));
    std::fs::remove_file(moved).unwrap();
    assert_eq!(super::names(&prune(&scene)["removed"]), [scene.session.name.as_str()]);
}
