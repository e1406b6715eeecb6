//! The tools of editors, of agents' extensions and of the providers' own APIs.

use super::action::Outcome;
use super::tool_use::{RawResult, Reply, ReplyDetail, ToolUse};
use super::toolset::{ToolNames, ToolPurpose, Toolset, quoted_answers};
use crate::text;

/// It comes after the agents' toolsets, and reads every result that none of them has read.
pub struct CommonTools {
    /// An agent marks or wraps each failed command. A host may only say so somewhere in the output.
    pub searches_command_output: bool,
}

impl Toolset for CommonTools {
    fn names(&self) -> ToolNames {
        &[
            (
                ToolPurpose::Shell,
                &[
                    "bash",
                    "shell",
                    "local_shell",
                    "powershell",
                    "run_command",
                    "cmd_runner",
                    "run_in_terminal",
                    "run_terminal_cmd",
                    "run_shell_command",
                    "execute_command",
                ],
            ),
            (ToolPurpose::Read, &["read", "read_file"]),
            (
                ToolPurpose::Edit,
                &[
                    "edit",
                    "edit_file",
                    "insert_edit_into_file",
                    "replace_string_in_file",
                    "multi_replace_string_in_file",
                    "search_replace",
                    "str_replace_based_edit_tool",
                    "str_replace_editor",
                ],
            ),
            (ToolPurpose::Write, &["write", "write_file", "create_file", "write_to_file"]),
            (ToolPurpose::Delete, &["delete_file"]),
            (ToolPurpose::Patch, &["apply_patch"]),
            (ToolPurpose::SearchFiles, &["grep", "glob", "grep_search", "file_search", "list_dir"]),
            (ToolPurpose::SearchWeb, &["web_search", "websearch", "web_fetch", "webfetch", "fetch_webpage"]),
            (ToolPurpose::Tasks, &["todo", "todo_write", "manage_todo_list"]),
            (ToolPurpose::Subagent, &["subagent", "runsubagent"]),
            (ToolPurpose::Ask, &["ask_user", "ask_user_question", "ask_followup_question"]),
        ]
    }

    fn unwrap_result<'a>(&self, purpose: ToolPurpose, call: &ToolUse, result: RawResult<'a>) -> Option<Reply<'a>> {
        let output = result.text();
        if purpose == ToolPurpose::Shell && !self.searches_command_output && !result.is_error() {
            return Some(Reply::new(Outcome::Succeeded, output));
        }
        if purpose == ToolPurpose::Shell
            && let Some(exit_code) = stated_exit_code(output)
            && (exit_code != 0 || !result.is_error())
        {
            return Some(Reply::exited(exit_code, output));
        }
        if result.is_error() || is_unmarked_error(purpose, output) {
            return Some(Reply::failed(output));
        }
        if purpose == ToolPurpose::Ask {
            let mut answers = quoted_answers(&call.arguments, output);
            if call.arguments["question"].is_string() {
                answers = vec![Some(output.strip_prefix("User selected: ").unwrap_or(output).into())];
            }
            if answers.iter().any(Option::is_some) {
                return Some(Reply::acknowledged(ReplyDetail::Answers(answers)));
            }
        }
        Some(Reply::new(Outcome::Succeeded, output))
    }
}

/// Hosts state it on the first or the last line.
fn stated_exit_code(output: &str) -> Option<i64> {
    let first_line = text::head(output, 200).lines().next()?;
    let last_line = text::tail(output.trim_end(), 120).lines().next_back()?;
    for line in [first_line, last_line] {
        for label in ["exited with code", "Exit code:", "Exit Code:", "Exit code", "\"exit_code\":"] {
            let Some((before, after)) = line.split_once(label) else { continue };
            // Further into a line, the words are more likely a part of what the command printed.
            if before.len() < 20 || label.starts_with('"') {
                return after.trim_start().split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok();
            }
        }
    }
    None
}

/// Some formats cannot mark an error, and some tools do not.
fn is_unmarked_error(purpose: ToolPurpose, output: &str) -> bool {
    let start = text::head(output.trim_start(), 160);
    let begins_with = |openings: &[&str]| openings.iter().any(|opening| start.starts_with(opening));
    let says_not_found = || output.len() < 160 && start.trim_end_matches(['.', '\n']).ends_with(" not found");
    match purpose {
        // The text is a file's or a subagent's, and can begin with anything.
        ToolPurpose::Read | ToolPurpose::Subagent | ToolPurpose::Ask => false,
        ToolPurpose::Shell | ToolPurpose::SearchFiles | ToolPurpose::SearchWeb => begins_with(&["Error:", "Error "]),
        _ => {
            begins_with(&["Error:", "error:", "Error ", "Failed to ", "Could not ", "No task found"])
                || begins_with(&["{\"success\":false", "{\"error\":\"", "{\"error\":{"])
                || says_not_found()
        }
    }
}
