use serde_json::{Value, json};

use super::script_calls;
use crate::agents::toolsets::tests::actions_of;

const PATCH: &str = "*** Begin Patch\n*** Update File: a.py\n@@\n-old\n+new\n*** End Patch";
const PATCHED: &str = r#"change | Succeeded | edited a.py "old\n">"new\n""#;

fn item(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn message(role: &str, text: &str) -> Value {
    item(json!({"type": "message", "role": role, "content": text}))
}

fn call(id: &str, tool: &str, arguments: Value) -> Value {
    item(json!({"type": "function_call", "call_id": id, "name": tool, "arguments": arguments.to_string()}))
}

fn result(id: &str, output: impl Into<Value>) -> Value {
    item(json!({"type": "function_call_output", "call_id": id, "output": output.into()}))
}

fn script(id: &str, source: &str) -> Value {
    item(json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source}))
}

fn printed(id: &str, status: &str, texts: &[&str]) -> Value {
    let header = format!("Script {status}\nWall time 0.1 seconds\nOutput:\n");
    let blocks = [header.as_str()].into_iter().chain(texts.iter().copied());
    result(id, blocks.map(|text| json!({"type": "input_text", "text": text})).collect::<Vec<_>>())
}

fn command_event(line: &str, exit_code: i64, output: &str) -> Value {
    let command = json!({"type": "CommandExecution", "id": "exec-1", "command": ["bash", "-lc", line],
        "exit_code": exit_code, "aggregated_output": output});
    json!({"type": "event_msg", "payload": {"type": "item_completed", "item": command}})
}

fn patch_event() -> Value {
    let changes = json!({"/farm/a.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-old\n+new\n"}});
    json!({"type": "event_msg", "payload": {"type": "patch_apply_end", "call_id": "exec-2", "changes": changes}})
}

#[test]
fn calls_from_a_script_are_the_same_as_direct_ones_with_and_without_events() {
    let expected = [PATCHED, r#"$ ./weigh | Failed 3 | "no scale""#];
    let direct = [
        call("1", "apply_patch", json!({"input": PATCH})),
        result("1", "Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess."),
        call("2", "exec_command", json!({"cmd": "./weigh"})),
        result("2", "Chunk ID: 1\nProcess exited with code 3\nOutput:\nno scale"),
    ];
    assert_eq!(actions_of(&direct), expected);
    let run =
        script("1", &format!("await tools.apply_patch({PATCH:?}); text(await tools.exec_command({{cmd: './weigh'}}))"));
    let logged = [run.clone(), patch_event(), command_event("./weigh", 3, "no scale"), printed("1", "completed", &[])];
    assert_eq!(actions_of(&logged), expected);
    assert_eq!(actions_of(&[run, printed("1", "completed", &[r#"{"exit_code":3,"output":"no scale"}"#])]), expected);
}

#[test]
fn without_an_exit_code_a_command_has_only_the_outcome_that_its_output_states() {
    let source = "for (const cmd of ['pytest', 'pytest b', 'ls']) text((await tools.exec_command({cmd})).output)";
    assert_eq!(
        actions_of(&[script("1", source), printed("1", "completed", &["1 failed", "", "FAILED x"])]),
        [r#"$ pytest | Failed | "1 failed""#, "$ pytest b | Unknown", r#"$ ls | Unknown | "FAILED x""#]
    );
    assert_eq!(
        actions_of(&[script("1", source), printed("1", "completed", &["1 failed"])])[2..],
        ["$ ls | Unknown", r#"other exec | Succeeded | "1 failed""#]
    );
}

#[test]
fn events_tell_what_a_script_computed_and_which_branch_it_took() {
    let source = "await tools.apply_patch(load('p')); await tools.exec_command({cmd: load('c')});
        if (x) await tools.exec_command({cmd: 'rm b.py'})";
    assert_eq!(
        actions_of(&[script("1", source), patch_event(), command_event("make", 0, ""), printed("1", "completed", &[])]),
        [PATCHED.replace("a.py", "/farm/a.py"), "$ make | Succeeded".into()]
    );
}

#[test]
fn a_patch_that_throws_changes_nothing_and_ends_the_script() {
    let source = format!("await tools.apply_patch({PATCH:?}); await tools.exec_command({{cmd: 'rm b.py'}})");
    assert_eq!(
        actions_of(&[
            script("1", &source),
            printed("1", "failed", &["Script error:\napply_patch verification failed"])
        ]),
        [r#"change | Failed | "apply_patch verification failed""#]
    );
    let caught = format!("try {{ await tools.apply_patch({PATCH:?}) }} catch {{}}");
    assert_eq!(actions_of(&[script("1", &caught), printed("1", "completed", &[])]), ["change | Unknown"]);
}

#[test]
fn waits_polls_and_late_events_belong_to_the_command_that_started() {
    let run = script("1", "text(await tools.exec_command({cmd: './slow'}))");
    let mut records = vec![run, printed("1", "running with cell ID 4", &[])];
    assert_eq!(actions_of(&records), ["$ ./slow | Running"]);
    records.push(call("2", "wait", json!({"cell_id": "4"})));
    records.push(printed("2", "completed", &[r#"{"session_id":9,"output":"one\n"}"#]));
    assert_eq!(actions_of(&records), [r#"$ ./slow | Running | "one""#]);
    records.push(script("3", "text(await tools.write_stdin({session_id: 9}))"));
    let end = printed("3", "completed", &[r#"{"exit_code":2,"output":"two\n"}"#]);
    for ending in [vec![end.clone()], vec![command_event("./slow", 2, "one\ntwo\n"), end]] {
        assert_eq!(actions_of(&[records.clone(), ending].concat()), [r#"$ ./slow | Failed 2 | "one\ntwo""#]);
    }
}

#[test]
fn a_direct_command_that_was_never_polled_ends_with_its_event() {
    let mut ended = command_event("./slow", 0, "");
    ended["payload"]["item"]["id"] = "1".into();
    let started = result("1", "Process running with session ID 9\nOutput:\n");
    let records = [call("1", "exec_command", json!({"cmd": "./slow"})), started, ended, message("assistant", "Done.")];
    assert_eq!(actions_of(&records[..2]), ["$ ./slow | Running"]);
    assert_eq!(actions_of(&records), ["$ ./slow | Succeeded"]);
}

#[test]
fn a_command_that_prints_the_hosts_words_is_still_only_a_failed_command() {
    let output = "Process exited with code 1\nOutput:\nProcess exited with code 0\nexec command rejected by user";
    let actions = actions_of(&[call("1", "exec_command", json!({"cmd": "./x"})), result("1", output)]);
    assert!(actions[0].starts_with("$ ./x | Failed 1"), "{actions:?}");
}

#[test]
fn a_subagents_report_comes_from_a_wait_a_notification_or_a_message() {
    let spawned = [call("1", "spawn_agent", json!({"message": "Audit"})), result("1", r#"{"agent_id":"a7"}"#)];
    assert_eq!(actions_of(&spawned), ["subagent Audit | Running"]);
    let answer = json!([{"type": "input_text", "text": "Message Type: FINAL_ANSWER\nSender: a7\nPayload:\nFine."}]);
    let notification =
        r#"<subagent_notification>{"agent_path":"a7","status":{"completed":"Fine."}}</subagent_notification>"#;
    for report in [
        vec![call("2", "wait_agent", json!({})), result("2", r#"{"status":{"a7":{"completed":"Fine."}}}"#)],
        vec![message("user", notification)],
        vec![item(json!({"type": "agent_message", "author": "a7", "content": answer}))],
    ] {
        assert_eq!(actions_of(&[&spawned[..], &report].concat()), [r#"subagent Audit | Succeeded | "Fine.""#]);
    }
}

#[test]
fn plans_questions_and_skills() {
    let ask = "text(await tools.message_user__request_user_input({questions: [{id: 'u', question: 'Unit?'}]}))";
    let records = [
        message("user", "<skill>\n<name>prune</name>\nCut.\n</skill>"),
        call("1", "exec_command", json!({"cmd": "cat ~/.agents/skills/graft/SKILL.md skills/draft/SKILL.md"})),
        result("1", "Process exited with code 0\nOutput:\n"),
        script("2", ask),
        printed("2", "completed", &[r#"{"answers":{"u":{"answers":["kg"]}}}"#]),
        message("assistant", "<proposed_plan>\nA\n</proposed_plan>"),
        message("user", "Implement the plan only for pears."),
        message("assistant", "Revised:\n<proposed_plan>\nB\n</proposed_plan>"),
        message("user", "Implement the plan."),
    ];
    let mut actions = actions_of(&records);
    actions.retain(|action| !action.starts_with('$'));
    assert_eq!(
        actions,
        [
            "skill prune | Succeeded",
            "skill graft | Succeeded",
            "ask Unit? kg | Succeeded",
            r#"plan "A" in no file | Unanswered"#,
            r#"plan "B" in no file | Succeeded"#,
        ]
    );
}

#[test]
fn the_commands_that_a_script_spells_out() {
    for (source, expected) in [
        (r#"tools.exec_command({"cmd": 'a \'\u00e9\u{41}\ud83c\udf4e\n'})"#, json!(["a 'éA🍎\n"])),
        ("const d = 'src'\nconst c = `ls ${d}` + '/a'; tools.exec_command({n: f(1, 2), cmd: c})", json!(["ls src/a"])),
        (r"tools.exec_command({cmd: [String.raw`a\b`, 'c'].join(' && ')})", json!([r"a\b && c"])),
        ("['a', 'b'].map(cmd => tools.exec_command({cmd})); tools.exec_command({cmd: 'c'})", json!(["a", "b", "c"])),
        (
            "const l = [['x', 'a'], ['y', 'b']]; l.map(async ([n, c]) => tools.exec_command({cmd: c}))",
            json!(["a", "b"]),
        ),
        ("const l = [{cmd: 'a'}, {cmd: 'b'}]; for (const o of l) await tools.exec_command(o)", json!(["a", "b"])),
        ("// tools.exec_command({cmd: 'a'})\ntext('tools.exec_command({})'.replace(/'/g, ''))", json!([])),
        (
            "let c = 'a'; c += 'b'; tools.exec_command({cmd: c}); tools.exec_command({cmd: 'a' + f()})",
            json!([null, null]),
        ),
        ("let c = 'a'; if (x) c = 'b'; tools.exec_command({cmd: c})", json!([null])),
    ] {
        let commands: Value = script_calls::calls(source).iter().map(|call| call.arguments["cmd"].clone()).collect();
        assert_eq!(commands, expected, "{source}");
    }
}

#[test]
fn a_script_that_grows_or_nests_without_end_has_unknown_arguments() {
    for growth in ["const a = a + a;", "const a = [a];", "const a = [a, a];", "const a = `${`${a}${a}`}`;"] {
        let source = format!("const a = 'ab'; {} tools.exec_command({{cmd: a}})", growth.repeat(500));
        assert!(!script_calls::calls(&source)[0].arguments["cmd"].is_string(), "{growth}");
    }
    for opening in ["[", "{a:", "`${", "tools.x("] {
        let calls = script_calls::calls(&format!("tools.exec_command({}", opening.repeat(20_000)));
        assert!(calls[0].arguments["cmd"].is_null(), "{opening}");
    }
}
