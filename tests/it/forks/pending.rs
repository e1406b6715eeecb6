//! One pending fork is one file, which has what the screen shows.

use std::time::SystemTime;

use serde_json::json;

use super::{Scene, whole_results};
use crate::support::session::{ALL_AGENTS, Agent, Session};
use crate::support::transcripts::{announced, append, follower, lines};

#[test]
fn however_often_it_is_resumed_or_exported_it_is_one_file() {
    for agent in ALL_AGENTS {
        let mut scene = Scene::new(agent);
        scene.compact();
        let fork = scene.fork();
        for round in 0..4 {
            scene.session.work(&format!("more{round}"));
            assert_eq!(scene.fork().path, fork.path);
            assert_eq!(scene.ask("conversation/export", json!({}))["path"], fork.path);
        }
        assert_eq!(scene.sandbox.json(&["resume"])["path"], fork.path);
        assert_eq!((scene.agent_files().len(), scene.stored_conversations()), (2, 2));
        assert_eq!(whole_results(&scene.context_of(&fork)), ["west", "more0", "more1", "more2", "more3"]);
        assert_eq!(scene.usage()["pendingFork"]["path"], fork.path);
    }
}

#[test]
fn a_command_that_was_copied_earlier_gets_the_latest_pins_phase_and_messages() {
    for agent in ALL_AGENTS {
        let mut scene = Scene::new(agent);
        scene.ask("conversation/pin", json!({"text": "Old pin."}));
        scene.compact();
        let fork = scene.fork();
        let modified = |session: &Session| std::fs::metadata(&session.path).unwrap().modified().unwrap();
        let written = modified(&fork);
        scene.ask("conversation/unpin", json!({"id": "p1"}));
        scene.sandbox.text(&["pin", "New pin."]);
        scene.ask("conversation/update", json!({"phase": "reviewing"}));
        scene.session.work("later");
        scene.usage();

        let context = scene.context_of(&fork);
        assert_eq!(["Old pin.", "New pin.", "Phase: reviewing"].map(|text| context.matches(text).count()), [0, 1, 1]);
        assert_eq!(whole_results(&context), ["west", "later"]);
        assert_eq!(modified(&fork), written, "the fork must not become the agent's latest session by itself");
        fork.work("resumed");
        scene.session = fork;
        assert_eq!(scene.ask("conversation/update", json!({}))["pins"], json!([{"id": "p2", "text": "New pin."}]));
        assert!(scene.ask("conversation/context", json!({})).to_string().contains("New pin."));
    }
}

#[test]
fn an_old_offer_is_refused_and_its_file_is_gone() {
    let changes: [fn(&mut Scene); 4] = [
        |scene| drop(scene.undo()),
        |scene| assert_eq!(scene.ask("conversation/discardFork", json!({}))["discarded"], true),
        |scene| scene.session.compact_by_itself("Short."),
        |scene| scene.session.replace("ask-north", "ask-up"),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let mut scene = Scene::new(ALL_AGENTS[index % 3]);
        scene.compact();
        let fork = scene.fork();
        change(&mut scene);
        scene.session.work("later");
        assert_eq!(scene.error("conversation/resume", json!({}))["data"]["kind"], "staleFork", "change {index}");
        assert!(!fork.exists() && scene.usage()["pendingFork"].is_null(), "change {index}");
        assert_eq!(scene.stored_conversations(), 1);
    }
}

#[test]
fn a_file_that_was_deleted_is_written_again() {
    let mut scene = Scene::new(Agent::Pi);
    scene.compact();
    std::fs::remove_file(scene.fork().path).unwrap();
    scene.session.work("later");
    assert_eq!(whole_results(&scene.fork_context()), ["west", "later"]);
}

#[test]
fn undoing_one_of_two_compactions_leaves_the_other_in_the_same_file() {
    let mut scene = Scene::new(Agent::Codex);
    scene.compact();
    scene.ask("compaction/microcompact", json!({}));
    let fork = scene.fork();
    assert!(whole_results(&fork.text()).is_empty());
    assert_eq!(scene.undo()["undone"], json!(["c2"]));
    assert_eq!(whole_results(&fork.text()), ["west"]);
}

#[test]
fn two_editors_share_the_one_file() {
    let mut scene = Scene::new(Agent::ClaudeCode);
    scene.compact();
    let mut other = follower(&scene.sandbox);
    let params = json!({"conversation": scene.session.name});
    let request = other.send("conversation/resume", params);
    assert_eq!(scene.fork().path, other.result(request)["path"]);
    assert_eq!(scene.agent_files().len(), 2);
}

#[test]
fn an_old_session_is_loaded_if_it_has_a_pending_fork_or_is_asked_for() {
    let mut scene = Scene::new(Agent::Pi);
    scene.compact();
    let chosen = Session::new(&scene.sandbox, Agent::Codex);
    chosen.work("chosen");
    for session in [&scene.session, &chosen] {
        std::fs::File::open(&session.path).unwrap().set_modified(SystemTime::UNIX_EPOCH + DAY).unwrap();
    }
    scene.restart();
    assert!(announced(&mut scene.editor, &scene.session.path)["pendingFork"].is_object());
    assert_eq!(scene.listed(json!({})), [scene.session.name.as_str()]);
    assert_eq!(scene.editor.request("conversation/usage", json!({"conversation": chosen.name}))["path"], chosen.path);
}

const DAY: std::time::Duration = std::time::Duration::from_secs(24 * 60 * 60);

#[test]
fn a_claude_code_fork_keeps_the_name_and_the_task_list_and_states_what_it_loses() {
    let mut scene = Scene::new(Agent::ClaudeCode);
    let snapshot = json!({"type": "file-history-snapshot", "snapshot": {"trackedFileBackups": {"a.py": {}}}});
    append(&scene.session.path, &lines(&[json!({"type": "custom-title", "customTitle": "Harvest"}), snapshot]));
    scene.sandbox.write(&format!("home/.claude/tasks/{}/1.json", scene.session.id()), "{}");
    scene.compact();
    let usage = scene.usage();
    assert!(usage["name"] == "Harvest" && usage["pendingFork"]["losses"][0].to_string().contains("/rewind"), "{usage}");

    let resumed = scene.ask("conversation/resume", json!({}));
    let fork = scene.session.fork(&resumed);
    assert_eq!(resumed["resumeInput"], format!("/resume {}", fork.id()));
    let tasks = scene.sandbox.path(&format!("home/.claude/tasks/{}", fork.id()));
    assert!(tasks.join("1.json").exists() && fork.text().contains("Harvest"));
    scene.undo();
    assert!(!tasks.exists());
}

#[test]
fn a_codex_fork_states_that_it_loses_the_name() {
    let mut scene = Scene::new(Agent::Codex);
    scene.compact();
    assert_eq!(scene.usage()["pendingFork"]["losses"], json!([]));
    let names = ["Old", "Harvest"].map(|name| json!({"id": scene.session.id(), "thread_name": name}));
    scene.sandbox.write("home/.codex/session_index.jsonl", lines(&names));
    let usage = scene.usage();
    assert!(usage["name"] == "Harvest" && usage["pendingFork"]["losses"][0].to_string().contains("/rename"), "{usage}");
    assert!(scene.sandbox.text(&["list"]).contains("Harvest: Please ask-north"));
}

#[test]
fn the_text_of_a_loaded_skill_stands_once_in_each_later_claude_code_fork() {
    let mut scene = Scene::new(Agent::ClaudeCode);
    let user = |text: &str| json!({"type": "user", "message": {"role": "user", "content": text}});
    let mut skill = user(&format!("{} Grade by colour.", "Look at each pear. ".repeat(100)));
    skill["isMeta"] = true.into();
    scene
        .session
        .add(vec![user("<command-message>grade</command-message>\n<command-name>/grade</command-name>"), skill]);
    for round in 0..3 {
        ["a", "b", "c"].into_iter().for_each(|topic| scene.session.work(&format!("{topic}{round}")));
        scene.compact();
        assert_eq!(scene.fork_context().matches("## grade\\nLook at each pear.").count(), 1, "fork {round}");
        scene.resume(&format!("on{round}"));
    }
}
