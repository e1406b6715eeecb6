//! News of commands and subagents that run in the background.

use crate::actions::{JobUpdate, Outcome, RawResult, ToolUse, element};
use crate::text;

/// Reads the result of a tool that polls or stops such work.
pub fn polled_update<'a>(call: &ToolUse, result: RawResult<'a>) -> Option<JobUpdate<'a>> {
    let (Some(job), text, false) = (call.job(), result.text(), result.is_error()) else { return None };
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
        return None;
    };
    Some(JobUpdate { job: job.into(), outcome, output })
}

pub fn task_notification(notification: &str) -> Option<JobUpdate<'_>> {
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
