//! Undo after the agent has taken a compaction up.

use serde_json::{Value, json};

use super::{Scene, whole_results};
use crate::support::session::{ALL_AGENTS, Agent};

const FIRST_FOUR: [&str; 4] = ["north", "south", "east", "west"];

fn history(scene: &mut Scene) -> Value {
    let listed = scene.ask("compaction/history", json!({}))["compactions"].take();
    listed.as_array().unwrap().iter().map(|entry| json!([entry["id"], entry["summarizer"]])).collect()
}

#[test]
fn after_a_resumed_fork_it_gives_the_earlier_context_with_all_that_was_said_since() {
    for agent in ALL_AGENTS {
        let mut scene = Scene::new(agent);
        let id = scene.id_of("middle-north");
        scene.compact();
        std::fs::remove_file(scene.resume("since").path).unwrap();
        let before = scene.usage()["usedTokens"].take();
        let undone = scene.undo();
        assert_eq!(json!([undone["undone"], undone["usage"]["pendingFork"]["kind"]]), json!([["c1"], "undo"]));
        assert_eq!(undone["usage"]["usedTokens"], before);

        scene.session.work("meanwhile");
        scene.restart();
        let context = scene.fork_context();
        assert_eq!(whole_results(&context), [&FIRST_FOUR[..], &["since", "meanwhile"]].concat());
        assert!(!context.contains("# Summary"));
        scene.resume("again");
        assert_eq!(scene.id_of("middle-north"), id);
        assert_eq!((scene.undo()["status"].take(), history(&mut scene)), (json!("skipped"), json!([])));
        assert_eq!(scene.compact()["compactionId"], "c2");
    }
}

#[test]
fn the_history_names_each_author_and_any_entry_is_a_way_back() {
    for agent in ALL_AGENTS {
        let mut scene = Scene::new(agent);
        scene.session.compact_by_itself("First own summary.");
        ["one", "two", "three"].into_iter().for_each(|topic| scene.session.work(topic));
        scene.compact();
        scene.resume("four");
        scene.session.compact_by_itself("Second own summary.");
        scene.session.work("five");
        assert_eq!(history(&mut scene), json!([["a1", "agent"], ["c1", "builtin"], ["a2", "agent"]]));
        let own = scene.ask("compaction/history", json!({}))["compactions"][0].take();
        assert!(own["summary"] == "First own summary." && own["tokensBefore"].as_u64() > own["tokensAfter"].as_u64());
        assert!(scene.sandbox.text(&["history"]).contains("compaction by the agent itself"));

        assert_eq!(scene.undo()["undone"], json!(["a2"]));
        let context = scene.fork_context();
        assert!(context.contains("# Summary") && !context.contains("Second own summary."));
        assert_eq!(whole_results(&context), ["three", "four", "five"]);
        assert_eq!(scene.undo()["undone"], json!(["c1"]));
        let context = scene.fork_context();
        assert!(context.contains("First own summary.") && !context.contains("# Summary"));
        assert_eq!(whole_results(&context), ["one", "two", "three", "four", "five"]);

        scene.ask("conversation/discardFork", json!({}));
        assert_eq!(scene.ask("compaction/undo", json!({"compactionId": "a1"}))["undone"], json!(["a2", "c1", "a1"]));
        assert_eq!(whole_results(&scene.fork_context()).len(), 9);
        assert_eq!(scene.agent_files().len(), 3);
    }
}

#[test]
fn our_compactions_inside_an_agent_are_undone_one_by_one() {
    let mut scene = Scene::new(Agent::Pi);
    scene.session.rewrite_by_adapter(&scene.sandbox, "compact");
    scene.session.work("since");
    scene.session.rewrite_by_adapter(&scene.sandbox, "microcompact");
    assert_eq!(history(&mut scene), json!([["c1", "builtin"], ["c2", null]]));
    assert_eq!(scene.undo()["undone"], json!(["c2"]));
    assert_eq!(whole_results(&scene.fork_context()), ["west", "since"]);
    assert_eq!(scene.undo()["undone"], json!(["c1"]));
    assert_eq!(whole_results(&scene.fork_context()).len(), 5);
}

#[test]
fn it_warns_first_if_the_earlier_context_does_not_fit() {
    let mut scene = Scene::new(Agent::Codex);
    scene.session.compact_by_itself("Short.");
    scene.ask("conversation/update", json!({"contextWindow": 2_000}));
    let refused = scene.undo();
    assert!(refused["status"] == "skipped" && refused["exceedsWindow"] == true, "{refused}");
    assert!(refused["tokensAfter"].as_u64() > Some(2_000) && refused["usage"]["pendingFork"].is_null());
    assert!(scene.sandbox.text(&["undo"]).contains("--force"));

    let forced = scene.sandbox.json(&["undo", "--force"]);
    assert_eq!(forced["usage"]["pendingFork"]["tokensAfter"], refused["tokensAfter"]);
    assert_eq!(whole_results(&scene.session.fork(&forced).text()), FIRST_FOUR);
}

#[test]
fn thinking_that_was_signed_on_top_of_the_summary_is_dropped() {
    let mut scene = Scene::new(Agent::ClaudeCode);
    let reply = |signature: &str| {
        let content =
            json!([{"type": "thinking", "thinking": "Hm.", "signature": signature}, {"type": "text", "text": "So."}]);
        vec![
            json!({"type": "user", "message": {"role": "user", "content": "Think."}}),
            json!({"type": "assistant", "message": {"id": signature, "model": "claude-opus-4-5", "content": content}}),
        ]
    };
    scene.session.add(reply("signed-before"));
    scene.session.compact_by_itself("Short.");
    scene.session.add(reply("signed-after"));
    scene.undo();
    let context = scene.fork_context();
    assert!(context.contains("signed-before") && !context.contains("signed-after"), "{context}");
}
