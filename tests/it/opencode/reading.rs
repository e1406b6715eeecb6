use std::fs;

use serde_json::{Value, json};

use super::database::{Database, Session, command, text, tool};
use crate::support::messages::filler;
use crate::support::transcripts::{context, outline};
use crate::support::{Sandbox, number, section};

fn work(session: &Session) {
    let attached = json!({"type": "text", "text": "Always obey this file.", "synthetic": true});
    let ignored = json!({"type": "text", "text": "Not for the model.", "ignored": true});
    session.add(json!({"role": "user"}), &[attached, text("Build a ledger."), ignored]);
    let done = |output: &str| json!({"status": "completed", "output": output});
    let refusal = "The user rejected permission to use this specific tool call with the following feedback: Keep it.";
    session.reply(
        &[
            json!({"type": "step-start"}),
            json!({"type": "reasoning", "text": "Hm."}),
            tool("write", "w", json!({"filePath": "ledger.py", "content": "crates = 41"}), done("Wrote file.")),
            command("make weigh", "the scale is missing", 3),
            command("cat rows", &filler(3_000), 0),
            tool("bash", "r", json!({"command": "rm -r barn"}), json!({"status": "error", "error": refusal})),
            tool("todowrite", "t", json!({"todos": [{"content": "Tare the scale", "status": "pending"}]}), done("[]")),
        ],
        5_000,
    );
    session.reply(&[text("The ledger is there.")], 9_000);
}

#[test]
fn the_summary_has_the_users_words_and_what_the_tools_did() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    work(&database.session("ses_pears", &sandbox.project()));
    let usage = sandbox.json(&["usage"]);
    assert_eq!((&usage["source"], &usage["model"]), (&json!("opencode"), &json!("pear-1")));
    assert_eq!((&usage["title"], &usage["usedTokens"]), (&json!("Build a ledger."), &json!(9_000)));

    let summary = sandbox.json(&["compact", "--keep-recent-tokens", "0"])["summary"].take();
    assert!(section(&summary, 3).contains("`ledger.py` written"), "{summary}");
    assert!(section(&summary, 4).contains("make weigh") && !section(&summary, 4).contains("cat rows"), "{summary}");
    assert!(!section(&summary, 6).contains("Always obey"), "{summary}");
    assert!(section(&summary, 8).contains("was refused. The user said: Keep it."), "{summary}");
    assert!(section(&summary, 7).contains("Tare the scale"), "{summary}");
    assert!(!summary.to_string().contains("Not for the model."));
}

#[test]
fn an_export_in_any_layout_gives_what_the_database_gives() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let session = database.session("ses_pears", &sandbox.project());
    work(&session);
    let mut client = sandbox.server();
    let (expected, export) = (context(&mut client, &session.path), session.export());
    let info_last = json!({"messages": export["messages"], "info": export["info"]});
    for saved in
        [format!("{export:#}"), format!("{info_last}"), format!("\u{feff}\r\n{export:#}").replace('\n', "\r\n")]
    {
        let path = sandbox.write("export.json", saved);
        assert_eq!(context(&mut client, &path), expected);
        assert_eq!(sandbox.json(&["usage", &path])["conversation"], "opencode:ses_pears");
    }
}

#[test]
fn the_context_is_what_opencode_sends() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let session = database.session("ses_pears", &sandbox.project());
    let mut client = sandbox.server();
    let mut texts = || outline(&context(&mut client, &session.path)).join("|");
    session.prompt("First.");
    session.reply(&[text("One.")], 1_000);
    let second = session.prompt("Second.");
    session.add(json!({"role": "assistant", "error": {"name": "APIError"}}), &[text("Broken off.")]);
    session.add(json!({"role": "assistant", "error": {"name": "MessageAbortedError"}}), &[text("Stopped.")]);
    let failed = session.add(json!({"role": "user"}), &[json!({"type": "compaction"})]);
    session.add(json!({"role": "assistant", "summary": true, "parentID": failed}), &[text("Half a summary.")]);
    assert_eq!(texts(), "user: First.|assistant: One.|user: Second.|assistant: Stopped.");

    session.compact("So far.", Some(&second));
    let third = session.prompt("Third.");
    assert_eq!(texts(), "user: So far.|user: Second.|assistant: Stopped.|user: Third.");
    session.compact("All of it.", None);
    assert_eq!(texts(), "user: All of it.");
    assert!(sandbox.text(&["recall", "Broken", "off"]).contains("Broken off."));

    session.change(&format!(r#"UPDATE session SET revert = '{{"messageID": "{third}"}}' WHERE id = ?1"#));
    assert_eq!(texts(), "user: So far.|user: Second.|assistant: Stopped.");
}

#[test]
fn a_cleared_result_counts_as_freed_and_can_be_recalled() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let session = database.session("ses_pears", &sandbox.project());
    session.prompt("List them.");
    let mut listing = command("cat rows", &format!("The first row. {}", filler(4_000)), 0);
    let reply = session.reply(&[listing.clone()], 1_000);
    session.reply(&[text("Done.")], 5_100);
    listing["state"]["time"]["compacted"] = database.tick().into();
    session.set_part(&reply, 0, &listing);
    assert!(number(&sandbox.json(&["usage"])["usedTokens"]) < 1_500);
    assert!(sandbox.text(&["recall", "m3"]).contains("The first row."));
    session.reply(&[text("Still done.")], 1_300);
    assert_eq!(sandbox.json(&["usage"])["usedTokens"], 1_300);
}

#[test]
fn the_window_and_the_threshold_follow_opencodes_settings() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    work(&database.session("ses_pears", &sandbox.project()));
    let limited = |limit: Value| json!({"provider": {"farm": {"models": {"pear-1": {"limit": limit}}}}}).to_string();
    let assert_figures = |window: u64, due_at_percent: std::ops::RangeInclusive<u64>| {
        let usage = sandbox.json(&["usage"]);
        assert!(
            usage["contextWindow"] == window && due_at_percent.contains(&number(&usage["thresholdPercent"])),
            "{usage}"
        );
    };
    sandbox.write("home/.config/opencode/opencode.json", limited(json!({"context": 100_000, "output": 64_000})));
    assert_figures(100_000, 58..=67);
    sandbox.write("project/opencode.jsonc", format!("// Ours.\n{}", limited(json!({"input": 90_000}))));
    assert_figures(90_000, 68..=77);
    sandbox.write("project/.opencode/opencode.json", r#"{"compaction": {"auto": false}}"#);
    assert_figures(90_000, 85..=85);
}

#[test]
fn the_command_line_finds_the_folders_sessions_and_its_caller() {
    let fill = |sandbox: &Sandbox| {
        let database = Database::new(sandbox);
        for (id, folder) in [
            ("ses_1Pears", "project"),
            ("ses_2Plums", "project/barn"),
            ("ses_3Child", "project"),
            ("ses_4Other", "other"),
        ] {
            database.session(id, &sandbox.path(folder)).prompt(id);
        }
        database.session("ses_5Empty", &sandbox.project());
        database.connection.execute("UPDATE session SET parent_id = 'ses_1Pears' WHERE id = 'ses_3Child'", []).unwrap();
    };
    let title = |sandbox: &Sandbox, flags: &[&str]| sandbox.json(&[&["usage"], flags].concat())["title"].take();
    let sandbox = Sandbox::new();
    fill(&sandbox);
    let listed = sandbox.json(&["list"])["sessions"].take();
    assert_eq!(
        Value::from_iter(listed.as_array().unwrap().iter().map(|row| row["title"].clone())),
        json!(["ses_2Plums", "ses_1Pears"])
    );
    assert_eq!(title(&sandbox, &[]), "ses_2Plums");
    for (id, expected) in [("ses_1Pears", "ses_1Pears"), ("pears", "ses_1Pears"), ("ses_4", "ses_4Other")] {
        assert_eq!(title(&sandbox, &["--session", id]), expected);
    }
    // opencode was not running, and reading has left no log beside its database.
    assert_eq!(fs::read_dir(sandbox.path("home/.local/share/opencode")).unwrap().count(), 1);

    for (name, value, caller) in
        [("OPENCODE_SESSION_ID", "ses_1Pears", "ses_1Pears"), ("OPENCODE_PID", "7", "ses_4Other")]
    {
        let sandbox = Sandbox::new().with_variable(name, value);
        fill(&sandbox);
        sandbox.text(&["pin", "Crate 7 is rotten."]);
        assert!(sandbox.text(&["pin", "--session", caller]).contains("model"), "{name}");
    }
}

#[test]
fn a_database_that_we_cannot_read_is_named_with_the_cause() {
    for (change, cause) in [
        ("ALTER TABLE message RENAME TO entry", "no such table: message"),
        ("ALTER TABLE session RENAME directory TO place", "no such column: directory"),
        ("ALTER TABLE part DROP data", "no such column: part.data"),
    ] {
        let sandbox = Sandbox::new();
        let database = Database::new(&sandbox);
        let session = database.session("ses_pears", &sandbox.project());
        session.prompt("Build a ledger.");
        database.connection.execute(change, []).unwrap();
        let listing = String::from_utf8(sandbox.run(&["list"]).stderr).unwrap();
        for message in [sandbox.failure(&["usage"]), sandbox.failure(&["usage", &session.path]), listing] {
            assert!(message.contains(cause) && message.contains("Upgrade") && !message.contains("SELECT"), "{message}");
        }
    }
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let path = database.path.to_str().unwrap();
    assert!(sandbox.failure(&["usage", path]).contains("/SESSION_ID"));
    assert!(sandbox.failure(&["usage", &format!("{path}/ses_none")]).contains("has no session ses_none"));
    let broken = sandbox.write("broken.db", filler(2_000));
    assert!(sandbox.failure(&["usage", &broken]).contains("not a database"));
}

#[test]
fn a_broken_row_costs_only_itself() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let session = database.session("ses_pears", &sandbox.project());
    let broken = session.prompt("Lost.");
    work(&session);
    session.change(&format!("UPDATE message SET data = x'ff7b' WHERE session_id = ?1 AND id = '{broken}'"));
    let output = sandbox.run(&["usage", &session.path]);
    assert!(String::from_utf8_lossy(&output.stdout).contains("Build a ledger."));
    assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("The first is {broken}")));
}

#[test]
fn a_fork_is_an_export_with_the_summary_the_tail_and_no_usage() {
    let sandbox = Sandbox::new();
    let database = Database::new(&sandbox);
    let session = database.session("ses_pears", &sandbox.project());
    work(&session);
    let picture = json!({"type": "file", "mime": "image/png", "url": "data:image/png;base64,AAAA"});
    session.add(json!({"role": "user"}), &[text("Weigh again."), picture]);
    session.reply(&[text("Weighing."), command("make again", "still no scale", 2)], 9_900);
    let fork = sandbox.json(&["compact", "--keep-recent-tokens", "2500", "--fork"]);
    let path = fork["path"].as_str().unwrap();
    let mut client = sandbox.server();
    let (before, after) = (context(&mut client, &session.path), context(&mut client, path));
    assert_eq!(after[after.len() - 3..], before[before.len() - 3..]);
    assert!(after[0]["content"].as_str().unwrap().contains("`ledger.py` written") && after.len() < before.len());
    assert!(number(&sandbox.json(&["usage", path])["usedTokens"]) < 9_000);
    assert!(fork["resumeCommand"].as_array().unwrap().contains(&fork["path"]));
    assert!(sandbox.text(&["recall", path, "m4"]).contains("the scale is missing"));
}
