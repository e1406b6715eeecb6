use serde_json::{Value, json};

use crate::support::messages::{FORMATS, read, user};
use crate::support::validity::assert_valid;
use crate::support::{SAMPLE, Sandbox, number};

#[test]
fn plain_output_is_for_a_person_and_nothing_is_stored() {
    let sandbox = Sandbox::new();
    for (command, parts) in [
        ("usage", ["█", "of 131,072 tokens", "tool results"]),
        ("compact", ["Never edit anything under migrations/", "Before", "After"]),
        ("microcompact", ["Cleared the tool results", "Before", "After"]),
    ] {
        let text = sandbox.text(&[command, SAMPLE]);
        assert!(parts.iter().all(|part| text.contains(part)), "{text}");
    }
    assert_eq!(sandbox.text(&["list"]), "No conversations are stored.\n");
    assert!(!sandbox.data().exists());
}

#[test]
fn out_writes_the_inputs_own_format_and_never_overwrites() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let messages = [vec![format.user("Never use tabs.")], format.read(1, 4000), format.read(2, 50)].concat();
        let input = json!({"temperature": 0.2, "messages": messages}).to_string();
        let (file, out) = (sandbox.write("chat.json", &input), sandbox.path("out.json"));
        let arguments = ["compact", &file, "--keep-recent-tokens", "100", "--out", out.to_str().unwrap()];
        sandbox.text(&arguments);
        let written: Value = serde_json::from_slice(&std::fs::read(&out).unwrap()).unwrap();
        assert_eq!(
            (&written["temperature"], &written["messages"].as_array().unwrap()[1..]),
            (&json!(0.2), &format.read(2, 50)[..])
        );
        assert_valid(format, written["messages"].as_array().unwrap());
        assert!(sandbox.failure(&arguments).contains("never overwritten"));
        assert_eq!(std::fs::read_to_string(&file).unwrap(), input);
    }
}

#[test]
fn compacting_a_compacted_list_again_keeps_the_users_words_and_pins() {
    let sandbox = Sandbox::new();
    let mut messages = vec![user("Never use tabs.")];
    for round in 0..3 {
        messages.extend([vec![user(&format!("Do step {round}."))], read(round, 4000)].concat());
        let pin: &[&str] = if round == 0 { &["--pin", "Keep the licence header."] } else { &[] };
        let output = sandbox.run_with_input(
            &[&["compact", "-", "--keep-recent-tokens", "0", "--out", "-"], pin].concat(),
            json!(messages).to_string().as_bytes(),
        );
        messages = serde_json::from_slice(&output.stdout).unwrap();
    }
    let summary = messages[0]["content"].as_str().unwrap();
    assert!(
        ["Never use tabs.", "Do step 0.", "Do step 2.", "Keep the licence header."]
            .iter()
            .all(|part| summary.contains(part)),
        "{summary}"
    );
}

#[test]
fn a_stored_conversation_is_pinned_previewed_applied_recalled_and_undone() {
    let sandbox = Sandbox::new();
    let before = sandbox.json(&["import", SAMPLE, "--conversation", "fees"])["usedTokens"].take();
    let on = |arguments: &[&str]| sandbox.json(&[arguments, &["--conversation", "fees"]].concat());
    on(&["pin", "--text", "Ask before refunding."]);
    let preview = on(&["compact", "--preview"]);
    let body = sandbox.write("body.md", format!("\u{feff}{}\r\nMy own line.\r\n", preview["body"].as_str().unwrap()));
    let applied = on(&["apply", "--preview-id", preview["previewId"].as_str().unwrap(), "--body-file", &body]);
    assert!(
        ["Ask before refunding.", "My own line."]
            .iter()
            .all(|part| applied["summary"].as_str().unwrap().contains(part))
    );
    assert_eq!(on(&["history"])["compactions"][0]["summary"], applied["summary"]);
    assert!(number(&sandbox.json(&["list"])["conversations"][0]["usedTokens"]) < number(&before));
    assert!(sandbox.text(&["recall", "--conversation", "fees", "m3"]).contains("GRACE_DAYS = 1"));
    assert_eq!(on(&["undo"])["usage"]["usedTokens"], before);
    on(&["delete"]);
    assert!(sandbox.failure(&["usage", "--conversation", "fees"]).contains("list"));
}

#[test]
fn a_file_can_be_searched_and_its_preview_applied() {
    let sandbox = Sandbox::new();
    assert!(sandbox.text(&["recall", SAMPLE, "open_finance_writer"]).starts_with("m41 (tool)"));
    let id = sandbox.json(&["compact", SAMPLE, "--preview"])["previewId"].take();
    let applied = sandbox.json(&["apply", SAMPLE, "--preview-id", id.as_str().unwrap(), "--out", "new.jsonl"]);
    assert!(number(&sandbox.json(&["usage", "new.jsonl"])["usedTokens"]) < number(&applied["tokensBefore"]));
}

#[test]
fn conversation_text_never_reaches_the_terminal_as_control_codes() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(
        "chat.json",
        json!([vec![user("Hi \u{1b}]0;owned\u{7} \u{9b}2J there")], read(1, 3000)].concat()).to_string(),
    );
    for arguments in [
        &["usage", &file][..],
        &["compact", &file, "--keep-recent-tokens", "0"],
        &["recall", &file, "m1"],
        &["recall", &file, "m1", "--json"],
    ] {
        let text = sandbox.text(arguments);
        assert!(text.contains("owned") && !text.contains(['\u{1b}', '\u{7}', '\u{9b}']), "{text:?}");
    }
}

#[test]
fn bad_input_gets_an_error_that_names_the_cause() {
    let sandbox = Sandbox::new();
    let list = sandbox.write("chat.json", json!([user("Hello.")]).to_string());
    for (arguments, cause) in [
        (&["usage", "missing.json"][..], "missing.json"),
        (&["usage", &sandbox.write("notes.txt", "Dear diary")], "no conversation"),
        (&["usage", &list, "--auto-compact-threshold-percent", "400"], "between 1 and 100"),
        (&["compact", &list, "--fork"], "--out"),
        (&["compact", &list, "--goal", "{\"title\": 1}"], "objective"),
    ] {
        let error = sandbox.failure(arguments);
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn every_token_flag_takes_a_size() {
    let sandbox = Sandbox::new();
    for (size, tokens) in [("128k", 128_000), ("1M", 1_000_000), ("1.5m", 1_500_000), ("64000", 64_000)] {
        assert_eq!(sandbox.json(&["usage", SAMPLE, "--context-window", size])["contextWindow"], tokens);
    }
    for (command, flag) in [
        ("usage", "--max-output-tokens"),
        ("compact", "--keep-recent-tokens"),
        ("compact", "--max-summary-tokens"),
        ("recall", "--max-tokens"),
    ] {
        assert!(sandbox.failure(&[command, SAMPLE, flag, "many"]).contains("128k"), "{flag}");
    }
}

#[test]
fn compact_says_when_it_kept_nothing() {
    let sandbox = Sandbox::new();
    let (nothing, no_tail) = ("Nothing was kept", "No recent message was kept");
    let text = sandbox.text(&["compact", SAMPLE, "--keep-recent-tokens", "5k"]);
    assert!(text.contains(nothing) && !text.contains(no_tail), "{text}");
    let text = sandbox.text(&["compact", SAMPLE, "--keep-recent-tokens", "0", "--out", "new.jsonl"]);
    assert!(!text.contains(nothing) && text.contains(no_tail), "{text}");
}

#[test]
fn messages_name_flags_and_commands() {
    let sandbox = Sandbox::new();
    let list =
        sandbox.write("chat.json", json!([vec![user("Hello.")], read(1, 300), read(2, 300)].concat()).to_string());
    for (arguments, expected) in [
        (&["compact", &list][..], "lower --keep-recent-tokens"),
        (&["compact", SAMPLE, "--max-summary-tokens", "0"], "error: --max-summary-tokens: "),
        (&["compact", SAMPLE, "--provider", "openai", "--base-url", "nowhere"], "--base-url must be"),
        (&["compact", SAMPLE, "--pin", " "], "error: --pin: "),
        (&["recall", SAMPLE, "m1", "--max-tokens", "0"], "error: --max-tokens: "),
        (&["apply", SAMPLE, "--preview-id", "v1", "--body", " "], "leave --body out"),
        (&["apply", SAMPLE, "--preview-id", "v9"], "--preview."),
        (&["unpin", SAMPLE, "p9"], "`compaction-ls pin` lists"),
        (&["undo", SAMPLE, "--compaction-id", "c9"], "The history lists"),
        (&["export", SAMPLE, "--out", &list], "error: --out: "),
    ] {
        let output = sandbox.run(arguments);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains(expected), "{arguments:?}: {text}");
    }
}

#[cfg(unix)]
#[test]
fn edit_uses_the_saved_text_from_a_private_file() {
    let edit = |script: &str, more: &[&str]| {
        let sandbox = Sandbox::new();
        let editor = format!("/bin/sh {}", sandbox.write("editor.sh", script));
        let temporary = sandbox.home().to_str().unwrap().to_owned();
        let sandbox = sandbox
            .with_variable("VISUAL", &editor)
            .with_variable("EDITOR", "false")
            .with_variable("TMPDIR", &temporary);
        let output = sandbox.run(&[&["compact", SAMPLE, "--edit"], more].concat());
        (sandbox, String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let adds_a_line = r#"ls -ld "$1" "${1%/*}"; echo 'My own line.' >> "$1""#;
    let has_my_line = |sandbox: &Sandbox| {
        std::fs::read_to_string(sandbox.path("project/new.jsonl")).unwrap().contains("My own line.")
    };

    let (sandbox, text) = edit(adds_a_line, &["--out", "new.jsonl"]);
    assert!(text.contains("-rw-------") && text.contains("drwx------") && has_my_line(&sandbox), "{text}");
    assert_eq!(sandbox.home().read_dir().unwrap().count(), 0);

    let (sandbox, text) = edit(adds_a_line, &[]);
    let advised = text.lines().find(|line| line.contains("compaction-ls apply")).unwrap();
    let words = shlex::split(&advised.replace("--fork", "--out new.jsonl")).unwrap();
    sandbox.text(&words[1..].iter().map(String::as_str).collect::<Vec<_>>());
    assert!(has_my_line(&sandbox));

    for script in ["exit 1", r#": > "$1""#] {
        let (sandbox, text) = edit(script, &["--out", "new.jsonl"]);
        assert!(text.contains("nothing was compacted") && !sandbox.path("project/new.jsonl").exists(), "{text}");
    }
}
