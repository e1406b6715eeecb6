//! Claude Code's tools, and the sentences that it puts around their results.

use serde_json::Value;

use crate::actions::{
    self, JobUpdate, Notice, Outcome, RawResult, Reply, ReplyDetail, Task, ToolNames, ToolPurpose, ToolUse, Toolset,
    element,
};
use crate::conversation::{OriginalMessage, ToolEvent};
use crate::text;

const REFUSALS: [&str; 3] = [
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action right now",
    "Permission for this tool use was denied. The tool use was rejected",
];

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
            return error(purpose, result);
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
        let (Some(job), text, false) = (call.job(), result.text(), result.is_error()) else { return Vec::new() };
        let start = text::head(text, 400);
        let (outcome, output) = if start.starts_with('<') && start.contains("<status>") {
            let exit_code = element(start, "exit_code").and_then(|code| code.parse().ok());
            let output = match (element(text, "output").or(element(text, "stdout")), element(text, "stderr")) {
                (Some(output), Some(errors)) => format!("{output}\n{errors}").into(),
                (output, errors) => output.or(errors).unwrap_or_default().into(),
            };
            (job_outcome(element(start, "status"), exit_code), output)
        } else if start.starts_with('{')
            && ["Successfully stopped", "Successfully killed"].iter().any(|words| start.contains(words))
        {
            (Outcome::Interrupted, "".into())
        } else {
            return Vec::new();
        };
        vec![JobUpdate { job: job.into(), outcome, output }]
    }

    fn notices<'a>(&self, message: &'a OriginalMessage) -> Vec<Notice<'a>> {
        let mut notices = Vec::new();
        for text in message.host_texts() {
            if let Some(rest) = text.strip_prefix("Base directory for this skill: ") {
                let folder = rest.lines().next().unwrap_or_default().trim_end_matches(['/', '\\']);
                notices.extend(folder.rsplit(['/', '\\']).next().map(Notice::SkillLoaded));
            }
            notices.extend(text.split("<task-notification>").skip(1).filter_map(task_notification).map(Notice::Job));
        }
        notices
    }
}

/// What a record of a result says about a refusal, which the result's text alone cannot prove.
pub fn refusal_event(record: &Value, call_id: &str) -> Option<ToolEvent> {
    let logged = record["toolUseResult"].as_str()?.strip_prefix("Error: ")?;
    if !REFUSALS.iter().any(|refusal| logged.starts_with(refusal)) {
        return None;
    }
    let call_id = call_id.to_owned();
    // From 2.1 on, the output of a failed command always follows a line with its exit code.
    let version = record["version"].as_str().unwrap_or_default().split('.').map_while(|part| part.parse::<u32>().ok());
    if record["userFeedback"].is_string() {
        Some(ToolEvent::RefusedByUser { call_id })
    } else if version.ge([2, 1]) {
        Some(ToolEvent::NoCommandOutput { call_id })
    } else {
        None
    }
}

fn error(purpose: ToolPurpose, result: RawResult<'_>) -> Option<Reply<'_>> {
    let text = result.text();
    if REFUSALS.iter().any(|refusal| text.starts_with(refusal)) {
        return Some(refusal(purpose, result));
    }
    if let Some(rest) = text.strip_prefix("Exit code ") {
        let (code, output) = rest.split_once('\n').unwrap_or((rest, ""));
        return Some(match output.strip_prefix("[Request interrupted by user for tool use]") {
            Some(output) => Reply::new(Outcome::Interrupted, output),
            None => Reply::new(Outcome::Failed { exit_code: code.trim().parse().ok() }, without_reminders(output)),
        });
    }
    let message =
        text.strip_prefix("<tool_use_error>").map(|rest| rest.split("</tool_use_error>").next().unwrap_or(rest));
    let never_ran = [
        "[Request interrupted",
        "[Tool call skipped",
        "Cancelled: parallel",
        "Sibling tool call errored",
        "[The call was interrupted",
    ];
    if never_ran.iter().any(|opening| message.unwrap_or(text).starts_with(opening)) {
        return Some(Reply::new(Outcome::Interrupted, ""));
    }
    message.map(Reply::failed)
}

fn refusal(purpose: ToolPurpose, result: RawResult<'_>) -> Reply<'_> {
    let Some((_, feedback)) = result.text().split_once("he user said:") else {
        return Reply::new(Outcome::Refused { feedback: None }, "");
    };
    // Only the host writes these tools' errors. Any other tool could print a refusal of its own making.
    let is_hosts_text = matches!(
        purpose,
        ToolPurpose::Edit | ToolPurpose::Write | ToolPurpose::Read | ToolPurpose::Plan | ToolPurpose::Ask
    );
    let is_recorded = result.message.tool_events.iter().any(|event| match event {
        ToolEvent::RefusedByUser { call_id } => *call_id == result.result.call_id,
        ToolEvent::NoCommandOutput { call_id } => *call_id == result.result.call_id && purpose == ToolPurpose::Shell,
        _ => false,
    });
    if !is_hosts_text && !is_recorded {
        return Reply::failed(result.text());
    }
    let feedback = without_reminders(feedback);
    let feedback = feedback.split("\n\nNote: The user's next message").next().unwrap_or(feedback).trim();
    // A user who chooses to discuss the questions has typed nothing yet.
    if feedback.is_empty() || feedback.starts_with("The user wants to clarify these questions") {
        return Reply::new(Outcome::Refused { feedback: None }, "");
    }
    Reply::new(Outcome::Refused { feedback: Some(feedback.into()) }, "")
}

fn without_reminders(mut text: &str) -> &str {
    const CLOSER: &str = "</system-reminder>";
    while text.trim_end().ends_with(CLOSER)
        && let Some((before, _)) = text.rsplit_once("<system-reminder>")
    {
        text = before.trim_end();
    }
    match text.strip_prefix("<system-reminder>").and_then(|rest| rest.split_once(CLOSER)) {
        Some((_, after)) => after.trim_start_matches('\n'),
        None => text,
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

fn task_notification(notification: &str) -> Option<JobUpdate<'_>> {
    // The report is a subagent's text, and may itself hold the names of these elements.
    let (fields, report) = notification.split_once("<result>").unwrap_or((notification, ""));
    let report = report.rsplit_once("</result>").map_or(report, |(report, _)| report).trim();
    let exit_code = element(fields, "summary")
        .and_then(|summary| summary.rsplit_once("exit code "))
        .and_then(|(_, code)| code.trim_end_matches(')').parse().ok());
    let outcome = job_outcome(Some(element(fields, "status")?), exit_code);
    let output = if report.contains('&') {
        report.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").into()
    } else {
        report.into()
    };
    Some(JobUpdate { job: element(fields, "task-id")?.into(), outcome, output })
}

fn job_outcome(status: Option<&str>, exit_code: Option<i64>) -> Outcome<'static> {
    match (status, exit_code) {
        (Some("killed" | "stopped" | "cancelled"), _) => Outcome::Interrupted,
        (Some("completed"), None | Some(0)) => Outcome::Succeeded,
        (Some("completed" | "failed"), _) => Outcome::Failed { exit_code },
        _ => Outcome::Running,
    }
}

#[cfg(test)]
mod tests;
