//! Claude Code's tools, and the sentences that it puts around their results.

use super::reminders::without_reminders;
use super::{errors, jobs};
use crate::actions::{
    self, ActionNotice, JobUpdate, Outcome, RawResult, Reply, ReplyDetail, Task, ToolNames, ToolPurpose, ToolUse,
    Toolset,
};
use crate::conversation::OriginalMessage;
use crate::text;

pub struct ClaudeCodeTools;

impl Toolset for ClaudeCodeTools {
    fn names(&self) -> ToolNames {
        &[
            (ToolPurpose::Shell, &["bash", "powershell"]),
            (ToolPurpose::PollCommand, &["bashoutput"]),
            (ToolPurpose::ManageJob, &["taskoutput", "taskstop", "killbash", "killshell"]),
            (ToolPurpose::Read, &["read", "notebookread"]),
            (ToolPurpose::Edit, &["edit", "multiedit", "notebookedit"]),
            (ToolPurpose::Write, &["write"]),
            (ToolPurpose::SearchFiles, &["grep", "glob", "ls"]),
            (ToolPurpose::SearchWeb, &["websearch", "webfetch"]),
            (ToolPurpose::Tasks, &["todowrite", "taskcreate", "taskupdate", "tasklist"]),
            (ToolPurpose::Plan, &["exitplanmode"]),
            (ToolPurpose::Subagent, &["task", "agent"]),
            (ToolPurpose::Ask, &["askuserquestion"]),
            (ToolPurpose::Skill, &["skill"]),
        ]
    }

    fn unwrap_result<'a>(&self, purpose: ToolPurpose, call: &ToolUse, result: RawResult<'a>) -> Option<Reply<'a>> {
        if result.is_error() {
            return errors::reply(purpose, result);
        }
        let text = without_reminders(result.text());
        let unwrapped = match purpose {
            ToolPurpose::Shell => command_output(text),
            ToolPurpose::Subagent => subagent_report(text),
            ToolPurpose::Tasks => task_reply(text),
            ToolPurpose::Plan => Some(plan_reply(text)),
            ToolPurpose::Ask if call.arguments["questions"].is_array() && text.contains("\"=\"") => {
                Some(Reply::acknowledged(ReplyDetail::Answers(actions::quoted_answers(&call.arguments, text))))
            }
            ToolPurpose::Skill if text.starts_with("Launching skill") => Some(Reply::acknowledged(ReplyDetail::None)),
            ToolPurpose::Other => {
                word_after(text, "launched in background. Task ID: ").map(|job| Reply::running(job, ""))
            }
            _ => None,
        };
        match unwrapped {
            None if text.len() < result.text().len() => Some(Reply::new(Outcome::Succeeded, text)),
            reply => reply,
        }
    }

    fn job_updates<'a>(&self, call: &ToolUse, result: RawResult<'a>) -> Vec<JobUpdate<'a>> {
        Vec::from_iter(jobs::polled_update(call, result))
    }

    fn notices<'a>(&self, message: &'a OriginalMessage) -> Vec<ActionNotice<'a>> {
        let mut notices = Vec::new();
        for text in message.host_texts() {
            if let Some(rest) = text.strip_prefix("Base directory for this skill: ") {
                let folder = rest.lines().next().unwrap_or_default().trim_end_matches(['/', '\\']);
                notices.extend(folder.rsplit(['/', '\\']).next().map(ActionNotice::SkillLoaded));
            }
            notices.extend(
                text.split("<task-notification>").skip(1).filter_map(jobs::task_notification).map(ActionNotice::Job),
            );
        }
        notices
    }
}

/// The word that follows `label` near the start of `text`.
fn word_after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text::head(text, 400).split_once(label)?.1.split([' ', '.', ')', '\n']).next()
}

fn command_output(text: &str) -> Option<Reply<'_>> {
    let first_line = text::head(text, 400).lines().next().unwrap_or_default();
    if first_line.starts_with("Command ") && first_line.contains("background") {
        return word_after(first_line, "ID: ").map(|job| Reply::running(job, ""));
    }
    let output = if text.starts_with('(') && text.ends_with(" completed with no output)") {
        ""
    } else if let Some(rest) = text.strip_prefix("<persisted-output>") {
        rest.trim_end_matches("</persisted-output>").trim()
    } else {
        let (before, last_line) = text.rsplit_once('\n').unwrap_or(("", text));
        if !last_line.starts_with("Shell cwd was reset to ") {
            return None;
        }
        before
    };
    Some(Reply::exited(0, output))
}

fn subagent_report(text: &str) -> Option<Reply<'_>> {
    let receipts = ["Async agent launched", "Spawned successfully"];
    if receipts.iter().any(|receipt| text.starts_with(receipt)) {
        let job = word_after(text, "agentId: ").or_else(|| word_after(text, "agent_id: "));
        return Some(Reply::running(job.unwrap_or_default(), ""));
    }
    // The last lines tell how to reach the subagent again, and what it used.
    let (report, footer) = text.split_at(text.rfind("\nagentId: ").filter(|at| text.len() - at < 600)?);
    let detail = ReplyDetail::Job(word_after(footer, "agentId: ")?.into());
    Some(Reply { outcome: Outcome::Succeeded, output: report.into(), detail })
}

fn task_reply(text: &str) -> Option<Reply<'_>> {
    if let Some((id, _)) = text.strip_prefix("Task #").and_then(|rest| rest.split_once(" created")) {
        return Some(Reply::acknowledged(ReplyDetail::TaskId(id)));
    }
    let tasks: Vec<(&str, Task)> = text.lines().map_while(listed_task).collect();
    if tasks.is_empty() && text != "No tasks found" {
        None
    } else {
        Some(Reply::acknowledged(ReplyDetail::Tasks(tasks)))
    }
}

/// Reads a line such as `#2 [pending] Add a test`.
fn listed_task(line: &str) -> Option<(&str, Task<'_>)> {
    let (id, rest) = line.strip_prefix('#')?.split_once(" [")?;
    let (status, text) = rest.split_once("] ")?;
    Some((id, Task { text: text.into(), status: actions::task_status(status) }))
}

fn plan_reply(text: &str) -> Reply<'_> {
    if !text::head(text, 100).contains("approved") {
        return Reply::new(Outcome::Unknown, text);
    }
    let (opening, plan) = match text.split_once("\n## Approved Plan") {
        Some((opening, rest)) => (opening, rest.split_once('\n').map(|(_, plan)| plan)),
        None => (text, None),
    };
    let path = opening.lines().find_map(|line| line.strip_prefix("Your plan has been saved to: "));
    Reply::acknowledged(ReplyDetail::Plan { text: plan, path })
}
