//! Other programs remove, add and rewrite records of a transcript.

use serde_json::json;

use super::{Scene, whole_results};
use crate::support::session::{ALL_AGENTS, Agent};
use crate::support::transcripts::{lines, records};

#[test]
fn a_fork_from_which_a_call_was_removed_loses_nothing_else() {
    for agent in ALL_AGENTS {
        for removed in ["west", "second"] {
            let mut scene = Scene::new(agent);
            scene.compact();
            scene.resume("second");
            scene.session.work("third");
            scene.ask("conversation/pin", json!({"text": "Keep this."}));
            let words = ["middle-north", "reply-west", "ask-second", "middle-third"];
            let ids = words.map(|words| scene.id_of(words));
            scene.session.remove_call(removed);
            scene.session.work("fourth");

            let mut expected = vec!["west", "second", "third", "fourth"];
            expected.retain(|topic| *topic != removed);
            assert_eq!(whole_results(&scene.ask("conversation/context", json!({})).to_string()), expected);
            let summary = scene.compact()["summary"].to_string();
            assert!(summary.contains("ask-third") && !summary.contains(&format!("call-{removed}")), "{summary}");
            assert_eq!(whole_results(&scene.fork_context()), ["fourth"]);
            scene.resume("fifth");
            assert_eq!(words.map(|words| scene.id_of(words)), ids);
        }
    }
}

#[test]
fn cleared_results_of_an_edited_fork_stay_cleared_and_can_be_recalled_whole() {
    for agent in ALL_AGENTS {
        let mut scene = Scene::new(agent);
        let id = scene.id_of("middle-east");
        scene.ask("compaction/microcompact", json!({}));
        scene.resume("later");
        scene.session.remove_call("south");
        scene.session.replace("ask-east", "ask-right");
        let context = scene.ask("conversation/context", json!({})).to_string();
        assert!(context.contains("ask-right") && !context.contains("ask-east") && !context.contains("id_south"));
        assert_eq!(whole_results(&context), ["later"]);
        assert_eq!(scene.ask("compaction/run", json!({"keepRecentTokens": 0}))["status"], "compacted");
        scene.resume("last");
        assert!(scene.recall(&id).contains("middle-east"));
        assert_eq!(
            scene.ask("conversation/recall", json!({"query": "ask-east."}))["hits"].to_string().find("ask-east"),
            None
        );
    }
}

#[test]
fn the_ids_in_a_summary_inside_the_agent_outlast_edits() {
    let mut scene = Scene::new(Agent::Pi);
    let [removed, kept, rewritten] = ["middle-north", "middle-south", "ask-east"].map(|words| scene.id_of(words));
    scene.session.rewrite_by_adapter(&scene.sandbox, "compact");
    let whole = scene.session.text();
    scene.session.remove_call("north");
    scene.session.replace("Please ask-east", "Please ask-right");
    let mut all = records(&scene.session.text());
    let message = json!({"role": "user", "content": "Inserted."});
    let first = std::mem::replace(&mut all[2]["parentId"], "inserted".into());
    all.insert(2, json!({"type": "message", "id": "inserted", "parentId": first, "message": message}));
    scene.session.save(&lines(&all));

    assert!(scene.recall(&removed).contains("is gone"));
    assert!(scene.recall(&kept).contains("middle-south") && scene.recall(&rewritten).contains("ask-right"));
    assert_eq!(scene.id_of("Inserted."), "m17");
    scene.ask("conversation/pin", json!({"text": "This stores the new order."}));
    scene.session.save(&whole);
    assert!(scene.recall(&removed).contains("middle-north"), "a restored file gets its ids back");
}

#[test]
fn a_removed_word_makes_previews_and_forks_stale_and_never_returns() {
    for agent in ALL_AGENTS {
        // The first is summarised, and the second lies in the tail.
        for word in ["ask-north", "reply-west"] {
            let mut scene = Scene::new(agent);
            let preview = scene.ask("compaction/run", json!({"preview": true}))["previewId"].take();
            scene.compact();
            let fork = scene.fork();
            scene.session.replace(word, "[a longer text in its place]");
            assert!(scene.usage()["pendingFork"].is_null() && !fork.exists());
            scene.ask("conversation/pin", json!({"text": "A later write changes nothing."}));
            assert_eq!(scene.error("compaction/apply", json!({"previewId": preview}))["data"]["kind"], "stalePreview");
            assert_eq!(scene.compact()["compactionId"], "c2");
            assert!(!scene.fork().text().contains(word));
        }
    }
}

#[test]
fn a_summary_that_was_edited_or_removed_in_a_fork_counts_as_the_file_has_it() {
    for agent in ALL_AGENTS {
        let mut scene = Scene::new(agent);
        scene.compact();
        scene.resume("later");
        scene.session.replace("ask-north", "ask-up");
        scene.ask("compaction/microcompact", json!({}));
        let context = scene.fork_context();
        assert!(context.contains("ask-up") && !context.contains("ask-north"));
        assert_eq!(["# Summary", "reply-west. Done"].map(|text| context.matches(text).count()), [1, 1]);
    }
    let mut scene = Scene::new(Agent::Codex);
    scene.compact();
    scene.resume("later");
    let mut all = records(&scene.session.text());
    all.retain(|record| record["type"] != "compacted");
    scene.session.save(&lines(&all));
    let context = scene.ask("conversation/context", json!({})).to_string();
    assert!(!context.contains("# Summary") && whole_results(&context) == ["west", "later"]);
}

#[test]
fn a_reply_that_is_still_growing_is_no_edit() {
    let mut scene = Scene::new(Agent::ClaudeCode);
    let part = |text: &str| json!({"type": "assistant", "message": {"id": "long", "content": [{"type": "text", "text": text}]}});
    scene.session.add(vec![part("First half.")]);
    scene.compact();
    scene.session.add(vec![part("Second half.")]);
    assert!(scene.fork_context().contains("Second half."));
}

#[test]
fn an_edit_while_a_model_writes_the_summary_cancels_it() {
    let mut scene = Scene::new(Agent::Pi);
    scene.editor = scene.sandbox.server_with(json!({"followTranscripts": true, "provider": {"api": "editor"}}));
    let run = scene.editor.send("compaction/run", json!({"conversation": scene.session.name}));
    scene.editor.wait(|message| message["method"] == "compaction/complete");
    scene.session.replace("reply-west", "clean");
    scene.usage();
    assert_eq!(scene.editor.response(run)["error"]["code"], -32800);
}

#[test]
fn an_edit_removes_the_unused_forks_of_the_command_line_too() {
    let mut scene = Scene::new(Agent::Codex);
    let [unused, used] =
        ["compact", "microcompact"].map(|command| scene.session.fork(&scene.sandbox.json(&[command, "--fork"])));
    used.work("later");
    scene.session.replace("ask-north", "clean");
    scene.usage();
    assert!(!unused.exists() && used.exists());
    let fresh = scene.session.fork(&scene.sandbox.json(&["compact", &scene.session.path, "--fork"]));
    scene.usage();
    assert!(!fresh.text().contains("ask-north"));
}
