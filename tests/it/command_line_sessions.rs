//! Commands that are given no file.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::support::transcripts::{place, sample_in};
use crate::support::{SAMPLE, Sandbox};

/// Each agent's sample, an id for its file, and the variable that tells the agent's shell that id.
const SESSIONS: [(&str, &str, &str); 3] = [
    ("claude-parallel", "0191aaaa-0000-7000-8000-000011111111", "CLAUDE_CODE_SESSION_ID"),
    ("codex-parallel", "0191aaaa-0000-7000-8000-000022222222", "CODEX_THREAD_ID"),
    ("pi-tree", "0191aaaa-0000-7000-8000-000033333333", "PI_SESSION_ID"),
];

fn add_session(sandbox: &Sandbox, sample: &str, id: &str, cwd: &Path, minutes_ago: u64) -> String {
    let path = sandbox.write(&place(sample, cwd, id), sample_in(sample, cwd));
    let time = SystemTime::now() - Duration::from_secs(minutes_ago * 60);
    File::options().append(true).open(&path).unwrap().set_modified(time).unwrap();
    path
}

/// One session of each agent, of which the first is the latest.
fn project_with_sessions() -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    let add = |((sample, id, _), age)| add_session(&sandbox, sample, id, &sandbox.project(), age);
    let paths = SESSIONS.into_iter().zip(1..).map(add).collect();
    (sandbox, paths)
}

fn chosen_path(sandbox: &Sandbox, folder: &str, variables: &[(&str, &str)]) -> Value {
    std::fs::create_dir_all(sandbox.path(folder)).unwrap();
    let mut command = sandbox.command();
    command.args(["usage", "--json"]).current_dir(sandbox.path(folder)).envs(variables.iter().copied());
    serde_json::from_slice::<Value>(&command.output().unwrap().stdout).unwrap_or_default()["path"].clone()
}

#[test]
fn the_callers_session_goes_before_the_latest_from_any_folder() {
    let (sandbox, paths) = project_with_sessions();
    for ((_, id, variable), path) in SESSIONS.into_iter().zip(&paths) {
        for folder in ["project", "project/src", "elsewhere"] {
            assert_eq!(chosen_path(&sandbox, folder, &[(variable, id)]), **path, "{variable} in {folder}");
        }
    }
    assert_eq!(chosen_path(&sandbox, "project", &[("PI_SESSION_FILE", &paths[2])]), paths[2]);
    let nested = [("PI_SESSION_FILE", paths[2].as_str()), ("CODEX_THREAD_ID", SESSIONS[1].1)];
    assert_eq!(chosen_path(&sandbox, "project", &nested), paths[1]);
    let unsaved = sandbox.with_variable("PI_SESSION_ID", "unsaved");
    assert!(unsaved.failure(&["pin", "Not for the latest"]).contains("has no transcript"));
}

#[test]
fn a_subfolder_has_its_projects_sessions_and_no_others() {
    let (sandbox, paths) = project_with_sessions();
    add_session(&sandbox, "pi-tree", "neighbour", &sandbox.path("project-two"), 0);
    add_session(&sandbox, "pi-tree", "at-home", &sandbox.home(), 0);
    sandbox.write("project/vendor/other/.git/HEAD", "");
    assert_eq!(chosen_path(&sandbox, "project", &[]), paths[0]);
    assert_eq!(chosen_path(&sandbox, "project/src/deep", &[]), paths[0]);
    assert_eq!(chosen_path(&sandbox, "project/vendor/other", &[]), Value::Null);
    assert_eq!(chosen_path(&sandbox, "home/notes", &[]), Value::Null);
}

#[test]
fn list_gives_the_ids_that_choose_a_session() {
    let (sandbox, paths) = project_with_sessions();
    let listed = sandbox.json(&["list"]);
    assert_eq!(listed["conversations"], serde_json::json!([]));
    for (index, id) in ["11111111", "22222222", "33333333"].into_iter().enumerate() {
        assert_eq!(listed["sessions"][index]["id"], id);
        assert_eq!(sandbox.json(&["usage", "--session", id])["path"], paths[index]);
    }
    assert!(sandbox.failure(&["usage", "--session", "0191aaaa"]).contains("3 sessions"));
    let two = sandbox.text(&["list", "--limit", "2"]);
    assert!(two.contains("22222222") && !two.contains("33333333") && two.contains("older ones"), "{two}");
    assert!(!sandbox.data().exists());
}

#[test]
fn every_reply_names_the_session_and_leaves_data_clean() {
    let (sandbox, _) = project_with_sessions();
    let name = "Claude Code session 11111111: ";
    for arguments in [&["usage"][..], &["compact"], &["pin", "Use", "tabs"], &["unpin", "p1"], &["history"]] {
        assert!(sandbox.text(arguments).starts_with(name), "{arguments:?}");
    }
    for arguments in [&["usage", "--line"][..], &["recall", "m1"], &["history", "--json"], &["export", "--out", "-"]] {
        let output = sandbox.run(arguments);
        assert!(String::from_utf8_lossy(&output.stderr).starts_with(name), "{arguments:?}");
        assert!(output.status.success() && !String::from_utf8_lossy(&output.stdout).contains(name), "{arguments:?}");
    }
    assert!(sandbox.failure(&["delete"]).contains("name what to delete"));
}

#[test]
fn a_pin_from_an_agents_shell_is_the_models() {
    let (sandbox, paths) = project_with_sessions();
    sandbox.text(&["pin", "Never edit package.json"]);
    let sandbox = sandbox.with_variable(SESSIONS[0].2, SESSIONS[0].1);
    sandbox.text(&["pin", "Port", "8080"]);
    assert_eq!(sandbox.text(&["pin", &paths[0]]), "p1  Never edit package.json\np2 (by the model)  Port 8080\n");
    assert_eq!(sandbox.text(&["usage", "--line", "--context-window", "1m"]), "0% 9k/1m · 2 pins\n");
}

#[test]
fn a_mistyped_path_is_an_error_and_not_a_text() {
    let (sandbox, _) = project_with_sessions();
    for arguments in [
        &["pin", "sesion.jsonl"][..],
        &["pin", "sesion.jsnl"],
        &["pin", "My Sesion.JSONL"],
        &["pin", "logs/sesion"],
        &["pin", "sesion", "--text", "Use tabs"],
        &["pin", "sesion.jsonl", "Use", "tabs"],
        &["unpin", "sesion", "p1"],
        &["recall", "sesion.jsonl", "time", "zone"],
        &["recall", "../sesion", "time"],
        &["recall", "sesion.jsnl", "m1"],
        &["recall", "sesion", "--id", "m1"],
        &["history", "sesion"],
    ] {
        assert!(sandbox.failure(arguments).contains(arguments[1].trim_start_matches("../")), "{arguments:?}");
    }
    assert_eq!(sandbox.json(&["pin"])["pins"], serde_json::json!([]));
    for words in [&["recall", "src/main.rs"][..], &["recall", "os.path", "join"]] {
        assert!(sandbox.json(words)["hits"].is_array());
    }
}

#[test]
fn the_stored_conversation_default_is_reached_as_before() {
    let (sandbox, paths) = project_with_sessions();
    assert_eq!(sandbox.json(&["usage", "--workspace", "."])["path"], paths[0]);
    sandbox.text(&["import", SAMPLE, "--conversation", "default"]);
    assert_eq!(sandbox.json(&["usage", "--workspace", "."])["conversation"], "default");
    assert!(sandbox.text(&["recall", "open_finance_writer"]).starts_with("m41 (tool)"));
    assert_eq!(sandbox.text(&["recall", "open_finance_writer", "--session", "11111111"]), "Nothing was found.\n");
}
