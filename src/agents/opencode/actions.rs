//! opencode's tools, and the text that it puts around their results.

use crate::actions::{Outcome, RawResult, Reply, ReplyDetail, ToolNames, ToolPurpose, ToolUse, Toolset, element};

const REFUSAL: &str = "The user rejected permission to use this specific tool call";
const DISMISSAL: &str = "The user dismissed this question";
const NO_OUTPUT: &str = "(no output)";

pub struct OpencodeTools;

impl Toolset for OpencodeTools {
    fn names(&self) -> ToolNames {
        &[
            (ToolPurpose::Shell, &["bash"]),
            (ToolPurpose::Read, &["read"]),
            (ToolPurpose::Edit, &["edit", "multiedit"]),
            (ToolPurpose::Write, &["write"]),
            (ToolPurpose::Patch, &["apply_patch"]),
            (ToolPurpose::SearchFiles, &["grep", "glob"]),
            (ToolPurpose::SearchWeb, &["websearch", "webfetch"]),
            (ToolPurpose::Tasks, &["todowrite"]),
            (ToolPurpose::Subagent, &["task"]),
            (ToolPurpose::Ask, &["question"]),
            (ToolPurpose::Skill, &["skill"]),
        ]
    }

    fn unwrap_result<'a>(&self, purpose: ToolPurpose, _call: &ToolUse, result: RawResult<'a>) -> Option<Reply<'a>> {
        let text = result.text();
        if result.is_error() {
            return failure(purpose, result);
        }
        match purpose {
            ToolPurpose::Shell if text == NO_OUTPUT => Some(Reply::exited(0, "")),
            ToolPurpose::Read if text.starts_with("<path>") => {
                let content = text.split_once("\n<content>")?.1.rsplit_once("</content>")?.0;
                Some(Reply::new(Outcome::Succeeded, content.trim()))
            }
            ToolPurpose::Subagent => Some(Reply::new(Outcome::Succeeded, element(text, "task_result")?)),
            ToolPurpose::Skill if text.starts_with("<skill_content") => Some(Reply::acknowledged(ReplyDetail::None)),
            _ => None,
        }
    }
}

/// The reader has noted beside the text how the call ended, since the text does not say.
fn failure(purpose: ToolPurpose, result: RawResult<'_>) -> Option<Reply<'_>> {
    let (text, message) = (result.text(), result.message.message.value());
    let block = &message["content"][0];
    if block["interrupted"] == true {
        return Some(Reply::new(Outcome::Interrupted, text));
    }
    if let Some(exit_code) = block.get("exit_code") {
        let (output, remarks) = text.rsplit_once("\n<shell_metadata>").unwrap_or((text, ""));
        return Some(match exit_code.as_i64() {
            Some(code) => Reply::exited(code, if output == NO_OUTPUT { "" } else { output }),
            None if remarks.contains("User aborted the command") => Reply::new(Outcome::Interrupted, output.trim_end()),
            None => Reply::failed(text),
        });
    }
    // A tool of a plugin or a server can fail with any text, so only that of opencode's own counts as the user's.
    let feedback = match text.strip_prefix(REFUSAL) {
        Some(rest) if purpose != ToolPurpose::Other => rest.strip_prefix(" with the following feedback: "),
        Some(_) => None,
        None if text == DISMISSAL => None,
        None => return None,
    };
    Some(Reply::new(Outcome::Refused { feedback: feedback.map(Into::into) }, ""))
}
