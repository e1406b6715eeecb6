//! Results that are marked as errors: failures, interruptions and the user's refusals.

use serde_json::Value;

use super::reminders::without_reminders;
use crate::actions::{Outcome, RawResult, Reply, ToolPurpose};
use crate::conversation::ToolEvent;

const REFUSALS: [&str; 3] = [
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action right now",
    "Permission for this tool use was denied. The tool use was rejected",
];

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

pub fn reply(purpose: ToolPurpose, result: RawResult<'_>) -> Option<Reply<'_>> {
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
