use serde_json::{Value, json};

use super::read_actions;
use crate::actions::outline::outline;
use crate::agents::Transcript;

/// The actions of a file with these records, each on a line.
pub fn actions_of(records: &[Value]) -> Vec<String> {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    let branch = Transcript::from_reader(lines.as_bytes(), None).unwrap().branch();
    read_actions(&branch.source, branch.originals()).iter().map(outline).collect()
}

#[test]
fn a_hosts_own_conversation_may_use_any_agents_or_editors_tools() {
    let replacement = json!({"filePath": "a.ts", "oldString": "1", "newString": "2"});
    for (tool, arguments, result, expected) in [
        ("Bash", json!({"command": "make"}), "Exit code 2\nno rule", r#"$ make | Failed 2 | "Exit code 2\nno rule""#),
        ("shell", json!({"command": ["bash", "-lc", "ls"]}), "Exit code: 0\nOutput:\na", r#"$ ls | Succeeded | "a""#),
        (
            "run_in_terminal",
            json!({"command": "pytest | tail"}),
            "1 failed",
            r#"$ pytest | tail | Failed | "1 failed""#,
        ),
        ("replace_string_in_file", replacement.clone(), "ok", r#"change | Succeeded | edited a.ts "1">"2""#),
        ("edit_file", replacement, "Error: no match", r#"change | Failed | "Error: no match""#),
        (
            "str_replace_editor",
            json!({"command": "create", "path": "a.py", "file_text": ""}),
            "ok",
            r#"change | Succeeded | wrote a.py """#,
        ),
        (
            "apply_patch",
            json!({"type": "update_file", "path": "a.py", "diff": "@@\n-a\n+b\n"}),
            "ok",
            r#"change | Succeeded | edited a.py "a\n">"b\n""#,
        ),
        ("ask_user", json!({"question": "Which unit?"}), "kg", "ask Which unit? kg | Succeeded"),
        ("close_ticket", json!({}), "Ticket 7 not found", r#"other close_ticket | Failed | "Ticket 7 not found""#),
    ] {
        let call = json!({"id": "1", "function": {"name": tool, "arguments": arguments.to_string()}});
        let messages = [
            json!({"role": "assistant", "tool_calls": [call]}),
            json!({"role": "tool", "tool_call_id": "1", "content": result}),
        ];
        assert_eq!(actions_of(&messages), [expected]);
    }
}
