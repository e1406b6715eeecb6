//! Sessions that do not lie where, or as, one would first look for them.

use std::fs;

use serde_json::json;

use super::damaged::compressed;
use crate::support::Sandbox;
use crate::support::transcripts::{
    announced, append, exchange, follower, install_long, lines, meter_at, place, sample_in,
};

fn relocation(sandbox: &Sandbox, folder: &str) -> String {
    lines(&[json!({"type": "relocated", "relocatedCwd": sandbox.path(folder), "sessionId": "s"})])
}

#[test]
fn a_session_that_moves_into_the_workspace_is_followed_there() {
    let sandbox = Sandbox::new();
    let mut client = follower(&sandbox);
    let path = sandbox
        .write(&place("claude", &sandbox.project(), "moved"), sample_in("claude-parallel", &sandbox.path("first")));
    append(&path, &(relocation(&sandbox, "second") + &relocation(&sandbox, "project")));
    assert_eq!(announced(&mut client, &path)["usedTokens"], 9_212);

    let worktree = place("claude", &sandbox.path("project/.claude/worktrees/pears"), "moved");
    let moved = sandbox.write(&worktree, "");
    fs::rename(&path, &moved).unwrap();
    append(&moved, &(relocation(&sandbox, "project/.claude/worktrees/pears") + &exchange(&moved, "More.", 11_000)));
    assert_eq!(meter_at(&mut client, 11_000)["path"], moved);
}

#[test]
fn the_fork_of_a_moved_session_resumes_in_its_last_place() {
    let sandbox = Sandbox::new();
    let path = install_long(&sandbox, "claude-parallel");
    append(&path, &(relocation(&sandbox, "first") + &relocation(&sandbox, "last")));
    let output = sandbox.run(&["compact", &path, "--keep-recent-tokens", "0", "--fork"]);
    let folder = sandbox.path(&place("claude", &sandbox.path("last"), "fork"));
    let fork = fs::read_dir(folder.parent().unwrap()).unwrap().next().unwrap().unwrap().path();
    assert!(
        output.status.success() && fs::read_to_string(fork).unwrap().contains(&json!(sandbox.path("last")).to_string())
    );
}

#[test]
fn pis_setting_names_the_folder_of_sessions_and_forks() {
    for (settings, value, folder) in [
        ("home/.pi/agent/settings.json", "~/kept", "home/kept"),
        ("project/.pi/settings.json", "./.pi/kept", "project/.pi/kept"),
    ] {
        let sandbox = Sandbox::new();
        let text = fs::read(install_long(&sandbox, "pi-tree")).unwrap();
        fs::remove_dir_all(sandbox.path("home/.pi")).unwrap();
        sandbox.write(settings, json!({"sessionDir": value}).to_string());
        let path = sandbox.write(&format!("{folder}/session.jsonl"), text);
        assert_eq!(announced(&mut follower(&sandbox), &path)["source"], "pi");
        sandbox.text(&["compact", &path, "--keep-recent-tokens", "0", "--fork"]);
        assert_eq!(fs::read_dir(sandbox.path(folder)).unwrap().count(), 2);
    }
}

#[test]
#[cfg(unix)]
fn a_session_that_reached_the_workspace_through_a_link_is_found() {
    for (name, written_first) in
        [("pi-tree", true), ("claude-parallel", true), ("pi-tree", false), ("codex-parallel", true)]
    {
        let sandbox = Sandbox::new();
        let link = sandbox.path("shortcut");
        std::os::unix::fs::symlink(sandbox.project(), &link).unwrap();
        let write = || sandbox.write(&place(name, &link, "linked"), sample_in(name, &link));
        let (path, mut client) = if written_first {
            (write(), follower(&sandbox))
        } else {
            let client = follower(&sandbox);
            (write(), client)
        };
        assert_eq!(announced(&mut client, &path)["followed"], true);
    }
}

#[test]
fn a_compressed_session_is_found() {
    let sandbox = Sandbox::new();
    let text = sample_in("codex-parallel", &sandbox.project());
    let path = sandbox.write(&(place("codex", &sandbox.project(), "cold") + ".zst"), compressed(&text));
    assert_eq!(announced(&mut follower(&sandbox), &path)["usedTokens"], 7_212);
}
