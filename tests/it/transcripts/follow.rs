//! The meter follows the agents' files.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::transcripts::{
    AGENTS, announced, append, ask, context, exchange, follower, install, install_long, lines, meter_at, place,
    records, sample, sample_in,
};
use crate::support::{Client, Sandbox, number};

fn listed_paths(client: &mut Client) -> Vec<Value> {
    let listed = client.request("conversation/list", json!({}));
    listed["conversations"].as_array().unwrap().iter().map(|usage| usage["path"].clone()).collect()
}

/// A session of pi, with an id of its own, last written `hours` ago.
fn aged_session(sandbox: &Sandbox, hours: u64) -> String {
    let text = sample_in("pi-tree", &sandbox.project()).replace("5d1c9e70", &format!("{hours:08}"));
    let path = sandbox.write(&place("pi", &sandbox.project(), &hours.to_string()), text);
    let file = fs::File::options().write(true).open(&path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3_600)).unwrap();
    path
}

#[test]
fn the_meter_moves_as_the_file_grows_and_nothing_is_stored() {
    for name in AGENTS {
        let sandbox = Sandbox::new();
        let path = install(&sandbox, name);
        let mut client = follower(&sandbox);
        let first = announced(&mut client, &path);
        assert_eq!(first["followed"], true);
        for size in [11_000, 12_000] {
            append(&path, &exchange(&path, "More.", size));
            assert_eq!(meter_at(&mut client, size)["conversation"], first["conversation"]);
        }
        client.stop();
        assert_eq!(sandbox.json(&["list"])["conversations"], json!([]));
    }
}

#[test]
fn a_file_that_grows_in_odd_pieces_ends_as_if_read_whole() {
    let mut random = fastrand::Rng::with_seed(7);
    for name in ["claude-parallel", "claude-compacted", "pi-compacted", "codex-parallel"] {
        let (sandbox, text) = (Sandbox::new(), sample(name));
        let mut written = lines(&records(&text)[..4]).len();
        let path = sandbox.write("elsewhere/growing.jsonl", &text[..written]);
        let mut client = sandbox.server();
        let usage = client.request("conversation/import", json!({"path": path, "follow": true}));
        while written < text.len() {
            let end = text.len().min(written + random.usize(1..300));
            append(&path, &text[written..end]);
            ask(&mut client, &usage, "conversation/usage", json!({}));
            written = end;
        }
        let followed = ask(&mut client, &usage, "conversation/context", json!({}));
        assert_eq!(followed["messages"], json!(context(&mut client, &path)), "{name}");
        assert_eq!(followed["warnings"], json!([]));
    }
}

#[test]
fn a_folder_that_appears_later_is_found_and_so_is_one_made_again() {
    let sandbox = Sandbox::new();
    let mut client = follower(&sandbox);
    assert!(listed_paths(&mut client).is_empty());
    for _ in 0..2 {
        for name in AGENTS {
            announced(&mut client, &install(&sandbox, name));
        }
        for folder in [".claude", ".pi", ".codex"] {
            fs::remove_dir_all(sandbox.home().join(folder)).unwrap();
            client.notification("conversation/removed", |_| true);
        }
        assert!(listed_paths(&mut client).is_empty());
        client.seen("context/usage");
    }
}

#[test]
fn a_file_that_starts_without_a_message_joins_once_it_has_one() {
    let sandbox = Sandbox::new();
    let text = sample_in("claude-parallel", &sandbox.project());
    let (start, rest) = text.split_at(text.find('\n').unwrap() + 20);
    let path = sandbox.write(&place("claude", &sandbox.project(), "new"), start);
    let other = install(&sandbox, "pi-tree");
    let mut client = follower(&sandbox);
    announced(&mut client, &other);
    append(&path, rest);
    assert_eq!(meter_at(&mut client, 9_212)["path"], path);
}

#[test]
fn truncation_replacement_and_deletion_are_survived() {
    for name in AGENTS {
        let sandbox = Sandbox::new();
        let path = install(&sandbox, name);
        let original = fs::read_to_string(&path).unwrap();
        let mut client = follower(&sandbox);
        let first = announced(&mut client, &path);

        fs::write(&path, "").unwrap();
        meter_at(&mut client, 0);
        fs::write(&path, &original).unwrap();
        meter_at(&mut client, number(&first["usedTokens"]));

        let longer = original.replace("Count the trees.", "Count the bushes.") + &exchange(&path, "More.", 15_000);
        fs::rename(sandbox.write("next", longer), &path).unwrap();
        let usage = meter_at(&mut client, 15_000);
        let text = ask(&mut client, &usage, "conversation/context", json!({}))["messages"].to_string();
        assert!(text.contains("bushes") && !text.contains("Count the trees."), "{name}");

        fs::remove_file(&path).unwrap();
        client.notification("conversation/removed", |gone| gone["conversation"] == first["conversation"]);
        client.seen("context/usage");
        fs::write(&path, &original).unwrap();
        meter_at(&mut client, number(&first["usedTokens"]));
    }
}

#[test]
fn an_imported_file_is_followed_again_after_it_was_missing_or_incomplete() {
    let sandbox = Sandbox::new();
    let request =
        |size: u64| json!({"messages": [{"role": "assistant", "content": "Hi."}], "usage": {"totalTokens": size}});
    let path = sandbox.write("request.json", request(100).to_string());
    let mut client = sandbox.server();
    client.request("conversation/import", json!({"path": path, "follow": true}));
    fs::remove_file(&path).unwrap();
    client.notification("conversation/removed", |_| true);
    sandbox.write("request.json", request(200).to_string());
    meter_at(&mut client, 200);
    sandbox.write("request.json", "{\"messages\": [");
    client.notification("conversation/removed", |_| true);
    sandbox.write("request.json", request(300).to_string());
    meter_at(&mut client, 300);
}

#[test]
fn only_the_newest_recent_files_are_taken_at_the_start_and_an_old_one_joins_when_it_changes() {
    let sandbox = Sandbox::new();
    let old = aged_session(&sandbox, 8 * 24);
    let newest = aged_session(&sandbox, 1);
    let mut client = follower(&sandbox);
    announced(&mut client, &newest);
    assert_eq!(listed_paths(&mut client), [json!(newest)]);

    let recent: Vec<String> = (1..=9).map(|hours| aged_session(&sandbox, hours)).collect();
    client = follower(&sandbox);
    announced(&mut client, &newest);
    assert_eq!(listed_paths(&mut client), recent[..8]);
    append(&old, &exchange(&old, "Back again.", 7_000));
    assert_eq!(meter_at(&mut client, 7_000)["path"], old);
}

#[test]
fn other_projects_and_subagents_are_left_out_and_subfolders_are_not() {
    let sandbox = Sandbox::new();
    let (project, neighbour) = (sandbox.project(), sandbox.path("project-two"));
    for name in AGENTS {
        sandbox.write(&place(name, &neighbour, "theirs"), sample_in(name, &neighbour));
    }
    let sidechain = lines(&records(&sample_in("claude-branches", &project))[4..6]);
    sandbox.write(&place("claude", &project, "agent-1"), sidechain);
    let spawned =
        sample_in("codex-parallel", &project).replace(r#""source":"cli""#, r#""source":{"subagent":"review"}"#);
    sandbox.write(&place("codex", &project, "spawned"), spawned);
    let inner = project.join("crates/inner");
    let ours = sandbox.write(&place("pi", &inner, "ours"), sample_in("pi-tree", &inner));
    let mut client = follower(&sandbox);
    announced(&mut client, &ours);
    append(&ours, &exchange(&ours, "More.", 7_000));
    meter_at(&mut client, 7_000);
    assert_eq!(listed_paths(&mut client), [json!(ours)]);
}

#[test]
fn the_agents_variables_move_their_folders() {
    for (name, variable, default) in [
        ("claude-parallel", "CLAUDE_CONFIG_DIR", ".claude"),
        ("pi-tree", "PI_CODING_AGENT_DIR", ".pi/agent"),
        ("codex-parallel", "CODEX_HOME", ".codex"),
    ] {
        let sandbox = Sandbox::new().with_variable(variable, "~/moved");
        let place = place(name, &sandbox.project(), "t").replace(default, "moved");
        announced(&mut follower(&sandbox), &sandbox.write(&place, sample_in(name, &sandbox.project())));
    }
    let sandbox = Sandbox::new().with_variable("PI_CODING_AGENT_SESSION_DIR", "~/flat");
    announced(&mut follower(&sandbox), &sandbox.write("home/flat/t.jsonl", sample_in("pi-tree", &sandbox.project())));
}

#[test]
fn a_followed_conversation_takes_its_window_from_the_settings_and_is_never_changed_for_the_agent() {
    let sandbox = Sandbox::new();
    let path = install_long(&sandbox, "pi-tree");
    let mut client =
        sandbox.server_with(json!({"followTranscripts": true, "contextWindows": {"claude-sonnet-4-5": 41_000}}));
    let usage = announced(&mut client, &path);
    assert_eq!(json!([usage["contextWindow"], usage["level"]]), json!([41_000, "critical"]));
    let after = ask(&mut client, &usage, "conversation/context", json!({}))["usage"].take();
    assert!(after["compactions"] == 0 && after["pendingFork"].is_null(), "{after}");
    let params = json!({"conversation": usage["conversation"], "messages": [{"role": "user", "content": "Hi."}]});
    for method in ["conversation/append", "conversation/sync"] {
        assert_eq!(client.error(method, params.clone())["data"]["kind"], "readOnly");
    }
}
