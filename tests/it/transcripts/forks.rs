//! Compacting a followed conversation makes a fork, which its agent resumes.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::transcripts::{
    AGENTS, LONG_SIZE, SAMPLES, announced, append, ask, context, exchange, follower, install, install_long, lines,
    meter_at, outline, records,
};
use crate::support::validity::assert_valid;
use crate::support::{BINARY, Client, Sandbox, number, section};

/// A followed conversation with a pending fork.
struct Pending {
    sandbox: Sandbox,
    client: Client,
    path: String,
    usage: Value,
}

impl Pending {
    fn new(name: &str) -> Self {
        let sandbox = Sandbox::new();
        let path = install_long(&sandbox, name);
        let mut client = follower(&sandbox);
        let usage = announced(&mut client, &path);
        let mut pending = Self { sandbox, client, path, usage };
        pending.ask("conversation/pin", json!({"text": "Spare the old walnut."}));
        pending.ask("conversation/update", json!({"phase": "reviewing"}));
        assert_eq!(pending.ask("compaction/run", json!({"keepRecentTokens": 500}))["status"], "compacted");
        pending
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        ask(&mut self.client, &self.usage, method, params)
    }

    fn export(&mut self) -> String {
        self.ask("conversation/export", json!({}))["path"].as_str().unwrap().to_owned()
    }

    /// Goes on in the fork, as its agent would.
    fn resume(&mut self, size: u64) {
        self.path = self.export();
        append(&self.path, &exchange(&self.path, "Where were we?", size));
        self.usage = meter_at(&mut self.client, size);
        assert_eq!(self.usage["path"], self.path);
    }
}

/// Runs the command that a fork tells its agent, in a shell that knows nothing of us.
fn recall(fork: &str, id: &str) -> String {
    let text = fs::read_to_string(fork).unwrap();
    let command = text.split("\\n").find_map(|line| line.strip_suffix(" m1").filter(|line| line.contains(" recall ")));
    let mut shell = Command::new("/bin/sh");
    let output =
        shell.env_clear().current_dir("/").args(["-c", &format!("{} {id}", command.unwrap())]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_meter_stays_true_while_a_fork_is_pending_and_undo_discards_it() {
    for name in AGENTS {
        let mut pending = Pending::new(name);
        let usage = pending.ask("conversation/usage", json!({}));
        assert_eq!(usage["usedTokens"], LONG_SIZE);
        assert!(number(&usage["pendingFork"]["tokensAfter"]) < LONG_SIZE - 5_000, "{usage}");
        let undone = pending.ask("compaction/undo", json!({}))["usage"].take();
        assert!(undone["pendingFork"].is_null() && undone["usedTokens"] == LONG_SIZE, "{undone}");
    }
}

#[test]
fn a_fork_is_a_private_new_file_where_the_agent_looks_with_the_command_that_resumes_it() {
    for (name, command) in AGENTS.into_iter().zip([["claude", "--resume"], ["pi", "--session"], ["codex", "resume"]]) {
        let mut pending = Pending::new(name);
        let before = fs::read(&pending.path).unwrap();
        let exported = pending.ask("conversation/export", json!({}));
        let (fork, words) = (exported["path"].as_str().unwrap(), exported["resumeCommand"].as_array().unwrap());
        assert_eq!(words[..2], command);
        assert!(fork.contains(words[2].as_str().unwrap()) && exported["cwd"] == json!(pending.sandbox.project()));
        let levels = if name.starts_with("codex") { 4 } else { 1 };
        assert_eq!(Path::new(fork).ancestors().nth(levels), Path::new(&pending.path).ancestors().nth(levels));
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(fork).unwrap()) & 0o777, 0o600);

        let params = json!({"conversation": pending.usage["conversation"], "path": pending.path});
        assert!(pending.client.error("conversation/export", params)["message"].to_string().contains("exists"));
        assert_eq!(fs::read(&pending.path).unwrap(), before);
    }
}

#[test]
fn a_fork_holds_the_summary_the_tail_and_what_the_agent_added_meanwhile_but_no_old_usage() {
    for (name, format, _) in SAMPLES {
        let mut pending = Pending::new(name);
        append(&pending.path, &exchange(&pending.path, "One more thing.", 41_000));
        assert!(meter_at(&mut pending.client, 41_000)["pendingFork"].is_object());
        let (fork, fresh) = (pending.export(), Sandbox::new());
        let messages = context(&mut fresh.server(), &fork);
        assert_valid(*format, &messages);
        let outline = outline(&messages);
        let summary = outline.iter().position(|line| line.contains("# Summary")).unwrap();
        let tail = &outline[summary + 1..];
        assert!(summary <= 1, "{name}: {outline:?}");
        assert_eq!(tail, ["user: Good.", "assistant: Noted.", "user: One more thing.", "assistant: Noted."], "{name}");
        let alone = fresh.json(&["usage", &fork]);
        assert!(alone["basis"] == "estimated" && number(&alone["usedTokens"]) < LONG_SIZE / 2, "{alone}");
        assert!(number(&alone["breakdown"]["summary"]) > 0, "{alone}");
    }
}

#[test]
fn a_fork_is_not_the_active_conversation_until_it_is_resumed() {
    let mut pending = Pending::new("claude-parallel");
    let fork = pending.export();
    append(&pending.path, &exchange(&pending.path, "Still here.", 41_000));
    meter_at(&mut pending.client, 41_000);
    fs::File::options().write(true).open(&fork).unwrap().set_modified(std::time::SystemTime::now()).unwrap();
    let active =
        |client: &mut Client| client.request("conversation/list", json!({}))["conversations"][0]["path"].take();
    assert_eq!(active(&mut pending.client), pending.path);
    pending.resume(30_000);
    assert_eq!(active(&mut pending.client), pending.path);
}

#[test]
fn forks_of_forks_inherit_pins_workflow_ids_and_the_users_words() {
    for name in AGENTS {
        let mut pending = Pending::new(name);
        let find = |pending: &mut Pending, words: &str| {
            pending.ask("conversation/recall", json!({"query": words}))["hits"][0]["id"].take()
        };
        let (old, kept) = (find(&mut pending, "quince"), pending.ask("conversation/context", json!({}))["ids"].take());
        pending.resume(30_000);
        let ids = pending.ask("conversation/context", json!({}))["ids"].take();
        assert_eq!(ids.as_array().unwrap().split_last_chunk::<2>().unwrap().0, kept.as_array().unwrap(), "{name}");

        append(
            &pending.path,
            &exchange(&pending.path, "Again.", 38_000).replace("Noted.", &"More rows. ".repeat(2_000)),
        );
        let summary = pending.ask("compaction/run", json!({"keepRecentTokens": 0}))["summary"].take();
        assert!(summary.as_str().unwrap().contains("Spare the old walnut."), "{name}");
        for words in ["Count the trees.", "Where were we?"] {
            assert_eq!(section(&summary, 6).matches(words).count(), 1, "{name}: {summary}");
        }
        pending.resume(29_000);
        assert_eq!((&find(&mut pending, "quince"), &pending.usage["phase"]), (&old, &json!("reviewing")));
    }
}

#[test]
fn the_recall_command_works_from_any_shell_after_the_old_transcript_is_gone() {
    for name in AGENTS {
        let sandbox = Sandbox::new();
        let path = install_long(&sandbox, name);
        let forks = [["compact", "--keep-recent-tokens"], ["microcompact", "--age-secs"]]
            .map(|[command, flag]| sandbox.json(&[command, &path, flag, "0", "--fork"]));
        fs::remove_file(&path).unwrap();
        for fork in &forks {
            let text = recall(fork["path"].as_str().unwrap(), forks[1]["cleared"][0].as_str().unwrap());
            assert!(text.contains("north: pear, plum"), "{name}: {text}");
        }
    }
}

#[test]
fn a_microcompacted_fork_keeps_every_message_and_the_agents_own_summary() {
    let with_long_results = [&AGENTS[..], &["claude-compacted", "codex-compacted"]].concat();
    for (name, format, _) in SAMPLES.iter().filter(|(name, ..)| with_long_results.contains(name)) {
        let (sandbox, fresh) = (Sandbox::new(), Sandbox::new());
        let path = install(&sandbox, name);
        let fork = sandbox.json(&["microcompact", &path, "--age-secs", "0", "--fork"])["path"].take();
        let mut client = fresh.server();
        let messages = context(&mut client, fork.as_str().unwrap());
        assert_valid(*format, &messages);
        let comparable = |messages: &[Value]| -> Vec<String> {
            let lines = outline(messages).into_iter().filter(|line| !line.contains("<system-reminder>"));
            lines
                .map(
                    |line| if line.starts_with("toolResult") { String::new() } else { line.replace("thinking | ", "") },
                )
                .collect()
        };
        assert_eq!(comparable(&messages), comparable(&context(&mut client, &path)), "{name}");
    }
}

#[test]
fn a_call_that_is_still_open_stays_last_in_a_fork() {
    let (sandbox, fresh) = (Sandbox::new(), Sandbox::new());
    let path = install(&sandbox, "claude-parallel");
    let call = json!([{"type": "tool_use", "id": "open", "name": "Bash", "input": {}}]);
    append(
        &path,
        &exchange(&path, "Once more.", 9_500).replace(r#"[{"type":"text","text":"Noted."}]"#, &call.to_string()),
    );
    let fork = sandbox.write("fork", sandbox.text(&["microcompact", &path, "--age-secs", "0", "--out", "-"]));
    assert_eq!(outline(&context(&mut fresh.server(), &fork)).last().unwrap(), "assistant: open");
}

#[test]
fn a_fork_carries_what_the_agent_needs_besides_messages() {
    let sandbox = Sandbox::new();
    let fork =
        |name| sandbox.text(&["compact", &install_long(&sandbox, name), "--keep-recent-tokens", "50", "--out", "-"]);
    let pi = records(&fork("pi-tree"));
    let entry = |kind: &str| pi.iter().find(|entry| entry["type"] == kind).unwrap();
    assert_eq!(entry("thinking_level_change")["thinkingLevel"], "high");
    assert_eq!(entry("custom")["data"]["crates"], 4);
    assert_eq!(entry("compaction")["systemMessage"]["sections"]["preamble"], "You tend an orchard.");
    let header = &records(&fork("codex-parallel"))[0]["payload"];
    assert!(header["model_provider"] == "openai" && header.get("history_mode").is_none(), "{header}");
}

#[test]
fn codex_is_told_what_it_has_briefed_only_by_a_fork_that_keeps_the_briefing() {
    let sandbox = Sandbox::new();
    let path = install_long(&sandbox, "codex-parallel");
    for (command, keeps) in [("microcompact", true), ("compact", false)] {
        let fork = sandbox.text(&[command, &path, "--keep-recent-tokens", "500", "--out", "-"]);
        assert_eq!(["environment_context", "world_state", "turn_context"].map(|part| fork.contains(part)), [keeps; 3]);
    }
}

#[test]
fn the_agents_own_compaction_or_a_rewind_voids_a_pending_fork() {
    for record in [
        json!({"type": "compaction", "id": "own", "parentId": "a40000", "summary": "Short.", "firstKeptEntryId": "own"}),
        json!({"type": "message", "id": "back", "parentId": "8", "message": {"role": "user", "content": "Go back."}}),
    ] {
        let mut pending = Pending::new("pi-tree");
        append(&pending.path, &lines(&[record]));
        let usage = pending.ask("conversation/usage", json!({}));
        assert!(usage["pendingFork"].is_null() && number(&usage["usedTokens"]) < LONG_SIZE, "{usage}");
        assert_eq!(pending.ask("conversation/update", json!({}))["pins"][0]["text"], "Spare the old walnut.");
    }
}

#[test]
fn a_pending_fork_outlives_the_server() {
    let mut pending = Pending::new("codex-parallel");
    pending.client = follower(&pending.sandbox);
    assert!(announced(&mut pending.client, &pending.path)["pendingFork"].is_object());
    assert!(fs::read_to_string(pending.export()).unwrap().contains("Spare the old walnut."));
}

#[test]
fn an_imported_copy_is_forked_without_its_file() {
    for (name, format, _) in SAMPLES.iter().filter(|(name, ..)| AGENTS.contains(name)) {
        let sandbox = Sandbox::new();
        let (path, mut client) = (install(&sandbox, name), sandbox.server());
        let (usage, whole) =
            (client.request("conversation/import", json!({"path": path})), context(&mut client, &path));
        fs::remove_file(&path).unwrap();
        let fork = ask(&mut client, &usage, "conversation/export", json!({}))["path"].take();
        let forked = context(&mut client, fork.as_str().unwrap());
        assert_valid(*format, &forked);
        assert_eq!(outline(&forked), outline(&whole), "{name}");
    }
}

#[test]
fn the_recall_command_works_when_the_binary_was_upgraded_under_the_server() {
    let sandbox = Sandbox::new();
    let (installed, path) = (sandbox.path("compaction-ls"), install_long(&sandbox, "pi-tree"));
    // A file that this process had written could still be open in a child of another test, and would not start.
    let install = || {
        let script = r#"cp "$0" "$1.new" && mv "$1.new" "$1""#;
        assert!(Command::new("/bin/sh").args(["-c", script, BINARY]).arg(&installed).status().unwrap().success());
    };
    install();
    let mut client = Client::spawn(sandbox.program(installed.to_str().unwrap()));
    client.initialize(&sandbox.project(), json!({}));
    client.request("conversation/import", json!({"path": path, "conversation": "default", "follow": true}));
    client.compact();
    install();
    let fork = client.request("conversation/export", json!({}));
    let first = client.request("conversation/recall", json!({"id": "m1"}))["hits"][0]["text"].take();
    assert_eq!(recall(fork["path"].as_str().unwrap(), "m1").trim(), first.as_str().unwrap().trim());
}
