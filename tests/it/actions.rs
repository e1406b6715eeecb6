//! What an agent did reaches the summary and microcompaction, also where it called its tools from scripts.

use serde_json::{Value, json};

use crate::support::messages::filler;
use crate::support::transcripts::{lines, records};
use crate::support::{Sandbox, section};

fn item(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn script(id: &str, source: &str) -> Value {
    item(json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source}))
}

fn command_script(id: &str, line: &str) -> Value {
    script(id, &format!("text((await tools.exec_command({{cmd: {line:?}}})).output)"))
}

fn printed(id: &str, text: &str) -> Value {
    let blocks = ["Script completed\nWall time 1 seconds\nOutput:\n", text]
        .map(|text| json!({"type": "input_text", "text": text}));
    item(json!({"type": "custom_tool_call_output", "call_id": id, "output": blocks}))
}

fn ended(mut fields: Value) -> Value {
    fields["id"] = "exec-1".into();
    json!({"type": "event_msg", "payload": {"type": "item_completed", "item": fields}})
}

/// Only events tell that `./calibrate` failed, and which file the computed patch changed. The two
/// commands run side by side. Only its output tells that `pytest` failed.
fn rollout(sandbox: &Sandbox) -> String {
    let records = [
        json!({"type": "session_meta", "payload": {"id": "s", "cwd": sandbox.project()}}),
        json!({"type": "turn_context", "payload": {"multi_agent_version": "v2"}}),
        item(json!({"type": "message", "role": "user", "content": "Calibrate the scale."})),
        script("patch", "await tools.apply_patch(load('patch'))"),
        ended(json!({"changes": {"/farm/scale.py": {"type": "add", "content": "TARE = 2\n"}}})),
        printed("patch", ""),
        command_script("list", "cat crates.txt"),
        command_script("calibrate", "./calibrate"),
        ended(json!({"command": ["sh", "-c", "./calibrate"], "exit_code": 3, "aggregated_output": "drift"})),
        printed("list", &filler(8_000)),
        printed("calibrate", &format!("{}\ndrift", filler(300))),
        command_script("test", "pytest -q"),
        printed("test", &format!("{}\n1 failed, 2 passed", filler(300))),
        item(json!({"type": "message", "role": "assistant", "content": "It drifts."})),
    ];
    sandbox.write("rollout.jsonl", lines(&records))
}

fn assert_names_the_work(summary: &Value) {
    assert!(section(summary, 3).contains("scale.py"), "{summary}");
    let errors = section(summary, 4);
    assert!(errors.contains("./calibrate") && errors.contains("pytest -q") && !errors.contains("crates"), "{summary}");
}

#[test]
fn the_summary_of_a_file_and_of_its_stored_copy_names_what_scripts_did() {
    let sandbox = Sandbox::new();
    let file = rollout(&sandbox);
    let summary =
        |target: &[&str]| sandbox.json(&[&["compact", "--keep-recent-tokens", "0"], target].concat())["summary"].take();
    assert_names_the_work(&summary(&[&file]));
    let stored = sandbox.json(&["import", &file]);
    std::fs::remove_file(&file).unwrap();
    assert_names_the_work(&summary(&["--conversation", stored["conversation"].as_str().unwrap()]));
}

#[test]
fn a_fork_keeps_the_setting_that_gives_codex_its_tools_for_subagents() {
    let sandbox = Sandbox::new();
    let fork = sandbox.path("fork.jsonl");
    sandbox.json(&["compact", &rollout(&sandbox), "--keep-recent-tokens", "0", "--out", fork.to_str().unwrap()]);
    assert_eq!(records(&std::fs::read_to_string(fork).unwrap())[0]["payload"]["multi_agent_version"], "v2");
}

#[test]
fn microcompaction_clears_scripts_but_for_those_with_a_failed_command() {
    let sandbox = Sandbox::new();
    let result = sandbox.json(&["microcompact", &rollout(&sandbox), "--age-secs", "0"]);
    assert_eq!(result["cleared"], json!(["m6"]));
}
