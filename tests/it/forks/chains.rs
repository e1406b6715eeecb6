//! A chain of forks is one conversation.

use serde_json::json;

use super::{Scene, names};
use crate::support::session::{ALL_AGENTS, Agent, Session};
use crate::support::transcripts::announced;

#[test]
fn lists_show_the_newest_session_and_the_original_says_where_the_work_went_on() {
    for agent in ALL_AGENTS {
        let mut scene = Scene::new(agent);
        scene.compact();
        scene.fork();
        assert_eq!(scene.listed(json!({})), [scene.session.name.as_str()]);
        let first = scene.resume("second");
        let (name, continued) = (first.name.clone(), scene.session.name.clone());
        let told = scene.editor.notification("context/usage", |usage| usage["continuedIn"] == continued);
        assert!(told["conversation"] == name && told["pendingFork"].is_null(), "{told}");
        scene.compact();
        let second = scene.resume("third");
        let newest = [scene.session.name.clone()];

        assert_eq!(scene.usage()["forkOf"], second.name);
        assert_eq!(scene.listed(json!({})), newest);
        assert_eq!(scene.listed(json!({"includeForks": true})).len(), 3);
        let list = scene.sandbox.json(&["list"]);
        assert_eq!([names(&list["sessions"]), names(&list["conversations"])], [newest.clone(), newest.clone()]);
        scene.session = first;
        assert_eq!(scene.usage()["continuedIn"], newest[0]);
        assert_eq!(scene.fork().name, newest[0]);
        assert_eq!(scene.agent_files().len(), 3);
    }
}

#[test]
fn an_original_in_which_work_goes_on_too_is_listed_again() {
    let mut scene = Scene::new(Agent::ClaudeCode);
    scene.compact();
    let original = scene.resume("fork");
    scene.usage();
    let exit = "<command-name>/exit</command-name>";
    original.add(vec![json!({"type": "user", "message": {"role": "user", "content": exit}})]);
    assert_eq!(scene.listed(json!({})).len(), 1);
    original.work("original");
    assert_eq!(scene.listed(json!({})).len(), 2);
    scene.session = original;
    assert_eq!(scene.error("conversation/resume", json!({}))["data"]["kind"], "staleFork");
}

#[test]
fn a_long_chain_crowds_no_other_session_out() {
    let mut scene = Scene::new(Agent::Pi);
    let other = Session::new(&scene.sandbox, Agent::Codex);
    other.work("other");
    for round in 0..8 {
        scene.ask("compaction/microcompact", json!({}));
        scene.resume(&format!("t{round}"));
    }
    scene.restart();
    announced(&mut scene.editor, &scene.session.path);
    assert_eq!(scene.listed(json!({})), [scene.session.name.clone(), other.name]);
}
