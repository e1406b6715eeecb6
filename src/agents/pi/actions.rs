//! pi's own tools. Those of its extensions are among the common ones.

use crate::actions::{ActionNotice, Outcome, RawResult, Reply, ToolNames, ToolPurpose, ToolUse, Toolset};
use crate::conversation::OriginalMessage;
use crate::format::Role;

pub struct PiTools;

impl Toolset for PiTools {
    fn names(&self) -> ToolNames {
        &[
            (ToolPurpose::Shell, &["bash"]),
            (ToolPurpose::Read, &["read"]),
            (ToolPurpose::Edit, &["edit"]),
            (ToolPurpose::Write, &["write"]),
            (ToolPurpose::SearchFiles, &["grep", "find", "ls"]),
        ]
    }

    fn unwrap_result<'a>(&self, purpose: ToolPurpose, _call: &ToolUse, result: RawResult<'a>) -> Option<Reply<'a>> {
        let text = result.text();
        // pi adds its own words as a last paragraph.
        let (output, last_paragraph) = match memchr::memmem::rfind(text.as_bytes(), b"\n\n") {
            Some(at) => (&text[..at], &text[at + 2..]),
            None => ("", text),
        };
        match (purpose, result.is_error()) {
            (_, true) if matches!(last_paragraph, "Command aborted" | "Operation aborted") => {
                Some(Reply::new(Outcome::Interrupted, output))
            }
            (ToolPurpose::Shell, true) => {
                let exit_code = last_paragraph.strip_prefix("Command exited with code ")?.trim().parse().ok()?;
                Some(Reply::exited(exit_code, if output == NO_OUTPUT { "" } else { output }))
            }
            (ToolPurpose::Shell, false) if text == NO_OUTPUT => Some(Reply::exited(0, "")),
            (ToolPurpose::Read, false)
                if last_paragraph.starts_with('[') && last_paragraph.ends_with("to continue.]") =>
            {
                Some(Reply::new(Outcome::Succeeded, output))
            }
            _ => None,
        }
    }

    fn notices<'a>(&self, message: &'a OriginalMessage) -> Vec<ActionNotice<'a>> {
        let view = &message.message.view;
        if view.role != Role::User {
            return Vec::new();
        }
        let skill = |text: &'a String| Some(text.strip_prefix("<skill name=\"")?.split_once('"')?.0);
        [&view.aside, &view.text].into_iter().filter_map(skill).map(ActionNotice::SkillLoaded).collect()
    }
}

const NO_OUTPUT: &str = "(no output)";

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::agents::toolsets::tests::actions_of;

    #[test]
    fn only_pis_own_last_words_tell_how_a_command_ended() {
        for (result, is_error, expected) in [
            ("(no output)", false, "$ ./x | Succeeded"),
            ("Exit code 1", false, r#"$ ./x | Succeeded | "Exit code 1""#),
            ("half\n\nCommand aborted", true, r#"$ ./x | Interrupted | "half""#),
            ("Command aborted\n\nCommand exited with code 4", true, r#"$ ./x | Failed 4 | "Command aborted""#),
        ] {
            let call = json!({"type": "toolCall", "id": "1", "name": "bash", "arguments": {"command": "./x"}});
            let records = [
                json!({"type": "session", "id": "s", "cwd": "/farm"}),
                json!({"type": "message", "message": {"role": "assistant", "content": [call]}}),
                json!({"type": "message", "message":
                    {"role": "toolResult", "toolCallId": "1", "content": result, "isError": is_error}}),
            ];
            assert_eq!(actions_of(&records), [expected]);
        }
    }
}
