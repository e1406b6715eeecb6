//! Each agent's context, rebuilt from its file.

use serde_json::{Value, json};

use crate::support::transcripts::{SAMPLES, context, install, install_long, lines, outline, place, records, sample};
use crate::support::validity::assert_valid;
use crate::support::{Sandbox, section};

#[track_caller]
fn assert_context(text: &str, expected: &[&str]) {
    let sandbox = Sandbox::new();
    assert_eq!(outline(&context(&mut sandbox.server(), &sandbox.write("t.jsonl", text))), expected);
}

#[test]
fn the_meter_is_the_last_report_and_the_context_is_valid() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server();
    for (name, format, size) in SAMPLES {
        let path = install(&sandbox, name);
        let usage = client.request("conversation/import", json!({"path": path}));
        assert_eq!((&usage["usedTokens"], &usage["basis"]), (&json!(size), &json!("reported")), "{name}");
        assert!(usage["source"].as_str().unwrap().starts_with(name.split('-').next().unwrap()), "{usage}");
        assert!(usage["warnings"].as_array().is_none_or(Vec::is_empty), "{usage}");
        assert_valid(*format, &context(&mut client, &path));
    }
}

#[test]
fn a_split_reply_and_its_parallel_results_are_one_message_each() {
    assert_context(
        &sample("claude-parallel"),
        &[
            "user: Count the trees.",
            "user: It is March.",
            "assistant: thinking | Looking. | north | south | west",
            "user: south | west | north",
            "user: Skip the hedges.",
            "assistant: There are 42.",
        ],
    );
}

#[test]
fn subagents_rewound_turns_and_api_errors_are_left_out_and_an_interrupted_call_is_answered() {
    assert_context(
        &sample("claude-branches"),
        &[
            "user: Rules from a project fil",
            "user: <command-name>/model</co",
            "user: Plan the pruning.",
            "assistant: helper",
            "user: helper",
            "assistant: Start in winter.",
            "user: Prune only the apples.",
            "assistant: saw",
            "user: saw",
            "user: Stop, wait for the frost",
            "assistant: Waiting.",
        ],
    );
}

#[test]
fn replies_stay_apart_where_a_gateway_gives_them_all_one_id() {
    let expected = ["user: Graft the pears.", "assistant: Grafted.", "user: Label them.", "assistant: label"];
    assert_context(&lines(&records(&sample("claude-compacted").replace("msg_2", "msg_1"))[..4]), &expected);
}

#[test]
fn claude_codes_compaction_keeps_the_preserved_messages() {
    let expected = ["user: Earlier, the pears were ", "assistant: label", "user: label", "assistant: Labelled."];
    let mut records = records(&sample("claude-compacted"));
    assert_context(&lines(&records), &expected);
    records[5]["compactMetadata"] = json!({"preservedSegment": {"headUuid": "a2", "tailUuid": "r1"}});
    assert_context(&lines(&records), &expected);
    records[5]["compactMetadata"] = json!({});
    assert_context(&lines(&records), &[expected[0], expected[3]]);
}

#[test]
fn pis_context_is_the_path_to_its_last_entry() {
    assert_context(
        &sample("pi-tree"),
        &[
            "system: ",
            "user: Count the trees.",
            "assistant: Looking. | north | west",
            "toolResult: north: pear, plum, quinc",
            "toolResult: cat: west: No such file ",
            "assistant: There are 21.",
            "branchSummary: Felling was tried and dr",
            "custom: Frost tonight.",
            "bashExecution: date",
            "user: Prune only the apples.",
            "assistant: Pruned.",
        ],
    );
}

#[test]
fn pis_compactions_and_context_edits_apply() {
    let (summary, kept, last) =
        ("compactionSummary: Earlier, the pears were ", "user: Label them.", "assistant: Labelled.");
    assert_context(&sample("pi-compacted"), &[summary, kept, "assistant: label", "toolResult: Thirteen labels.", last]);
    assert_context(&sample("pi-oldest"), &[summary, kept, last]);
}

#[test]
fn codexs_compaction_replaces_the_history() {
    assert_context(
        &sample("codex-compacted"),
        &[
            "developer: You may write in the orc",
            "user: Graft the pears.",
            "user: Earlier, the pears were ",
            "user: Label them.",
            "function_call: label",
            "function_call_output: label",
            "assistant: Labelled.",
        ],
    );
}

#[test]
fn codexs_own_fork_takes_its_history_from_its_parent() {
    let (sandbox, parent) = (Sandbox::new(), records(&sample("codex-compacted")));
    let mut header = parent[0].clone();
    header["payload"]["id"] = "child".into();
    header["payload"]["history_base"] = json!({"thread_id": "elder", "end_byte_offset": lines(&parent[..6]).len()});
    let child = sandbox.write("home/.codex/sessions/2026/04/01/child.jsonl", lines(&[header, parent[10].clone()]));
    let mut client = sandbox.server();
    let orphan = client.request("conversation/import", json!({"path": child}));
    assert!(orphan["warnings"][0].as_str().unwrap().contains("another session's file"), "{orphan}");

    sandbox.write(&place("codex", &sandbox.project(), "elder"), lines(&parent));
    let inherited = ["user: Graft the pears.", "assistant: Grafted.", "user: Label them."];
    assert_eq!(outline(&context(&mut client, &child))[1..], inherited);
}

#[test]
fn messages_hold_no_bookkeeping_of_the_agent() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server();
    for name in ["claude-parallel", "codex-parallel"] {
        let text = Value::from(context(&mut client, &install(&sandbox, name))).to_string();
        for foreign in ["usage", "uuid", "on screen only", "never sent", "passthrough"] {
            assert!(!text.contains(foreign), "{name}: {foreign}");
        }
    }
}

#[test]
fn a_summary_lists_the_users_words_once_and_nothing_injected() {
    let sandbox = Sandbox::new();
    for (name, written, injected) in [
        ("claude-parallel", &["Count the trees.", "Skip the hedges."][..], &["March"][..]),
        ("claude-branches", &["Plan the pruning.", "Prune only"], &["Rules from", "/model", "Survey", "Fell them"]),
        ("claude-compacted", &["Graft the pears.", "Label them."], &["Earlier"]),
        ("pi-tree", &["Count the trees.", "Prune only"], &["Frost", "Felling", "date", "Fell them"]),
        ("codex-parallel", &["Count the trees."], &["a shell", "plugin", "Fell them"]),
        ("codex-compacted", &["Graft the pears.", "Label them."], &["Earlier"]),
    ] {
        let path = install_long(&sandbox, name);
        let listed = section(&sandbox.json(&["compact", &path, "--keep-recent-tokens", "0"])["summary"], 6);
        written.iter().for_each(|words| assert_eq!(listed.matches(words).count(), 1, "{name}: {words} in {listed}"));
        injected.iter().for_each(|words| assert!(!listed.contains(words), "{name}: {words} in {listed}"));
    }
}

#[test]
fn failed_calls_are_known_however_the_agent_records_them() {
    let sandbox = Sandbox::new();
    for (name, succeeded) in [("claude-parallel", 2), ("pi-tree", 1), ("codex-parallel", 1)] {
        let cleared = sandbox.text(&["microcompact", &install(&sandbox, name), "--age-secs", "0", "--out", "-"]);
        assert_eq!(cleared.matches("[Compacted]").count(), succeeded, "{name}");
        assert!(!cleared.contains("quince") && cleared.contains("No such file"), "{name}");
    }
}

#[test]
fn the_window_is_reported_where_the_file_states_it() {
    let sandbox = Sandbox::new();
    for (name, model, window, source) in [
        ("codex-parallel", "gpt-5.4", 258_400, "reported"),
        ("claude-branches", "claude-sonnet-4-5", 1_000_000, "reported"),
        ("claude-parallel", "claude-sonnet-4-5", 200_000, "assumed"),
        ("pi-tree", "claude-sonnet-4-5", 200_000, "assumed"),
    ] {
        let usage = sandbox.json(&["usage", &install(&sandbox, name)]);
        let found = json!([usage["model"], usage["contextWindow"], usage["windowSource"]]);
        assert_eq!(found, json!([model, window, source]), "{name}");
    }
}
