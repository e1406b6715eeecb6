//! The names of Codex's tools, and what it says of plans, questions, skills and subagents.

use serde_json::Value;

use super::names::{COMMAND_TOOL, PATCH_TOOL, POLL_TOOL, RUN_TOOL, WAIT_TOOL};
use super::{scripts, wrapper};
use crate::actions::{
    ActionNotice, JobUpdate, Outcome, RawResult, Reply, ToolNames, ToolPurpose, ToolUse, Toolset, element,
};
use crate::conversation::{OriginalMessage, ToolEvent};
use crate::format::Role;
use crate::json;

/// What Codex's interfaces send, in lower case, when the user accepts a plan.
const PLAN_APPROVALS: [&str; 3] = ["implement the plan", "implement the proposed plan", "please implement this plan"];

pub struct CodexTools;

impl Toolset for CodexTools {
    fn names(&self) -> ToolNames {
        &[
            (ToolPurpose::Shell, &[COMMAND_TOOL, "shell_command", "shell"]),
            (ToolPurpose::Script, &[RUN_TOOL, WAIT_TOOL]),
            (ToolPurpose::PollCommand, &[POLL_TOOL]),
            (ToolPurpose::ManageJob, &["wait_agent", "close_agent"]),
            (ToolPurpose::Read, &["view_image"]),
            (ToolPurpose::Patch, &[PATCH_TOOL]),
            (ToolPurpose::SearchFiles, &["grep_files"]),
            (ToolPurpose::SearchWeb, &["web__run"]),
            (ToolPurpose::Tasks, &["update_plan"]),
            (ToolPurpose::Subagent, &["spawn_agent"]),
            (ToolPurpose::Ask, &["request_user_input"]),
        ]
    }

    fn unwrap_result<'a>(&self, purpose: ToolPurpose, call: &ToolUse, result: RawResult<'a>) -> Option<Reply<'a>> {
        let text = result.text();
        let unwrapped = match purpose {
            ToolPurpose::Shell | ToolPurpose::PollCommand | ToolPurpose::Patch => wrapper::process_reply(text),
            _ => wrapper::structured_reply(&call.tool, &call.arguments, text),
        };
        unwrapped.or_else(|| wrapper::host_error(text))
    }

    fn job_updates<'a>(&self, call: &ToolUse, result: RawResult<'a>) -> Vec<JobUpdate<'a>> {
        if self.purpose(&call.tool) != Some(ToolPurpose::ManageJob) {
            return Vec::new();
        }
        let fields = json::parse(result.text().as_bytes()).unwrap_or_default();
        if let (Some(job), Some(status)) = (call.job(), fields.get("previous_status")) {
            let closed = JobUpdate { job: job.clone().into(), outcome: Outcome::Interrupted, output: "".into() };
            return vec![subagent_update(&job, status).unwrap_or(closed)];
        }
        let statuses = fields["status"].as_object().into_iter().flatten();
        statuses.filter_map(|(job, status)| subagent_update(job, status)).collect()
    }

    fn notices<'a>(&self, message: &'a OriginalMessage) -> Vec<ActionNotice<'a>> {
        let mut notices = Vec::new();
        let view = &message.message.view;
        if view.role == Role::Assistant
            && let Some((before, rest)) = view.text.split_once("<proposed_plan>\n")
            && (before.is_empty() || before.ends_with('\n'))
            && let Some((plan, _)) = rest.rsplit_once("</proposed_plan>")
        {
            notices.push(ActionNotice::PlanProposed(plan.trim()));
        }
        if let Some(first_line) = message.user_words().and_then(|words| words.trim_start().lines().next())
            && PLAN_APPROVALS
                .iter()
                .any(|approval| first_line.trim_end_matches(['.', ':']).eq_ignore_ascii_case(approval))
        {
            notices.push(ActionNotice::PlanApproved);
        }
        for event in message.tool_events.iter() {
            if let ToolEvent::ProcessEnded { session, exit_code } = event {
                let Reply { outcome, output, .. } = Reply::exited(*exit_code, "");
                notices.push(ActionNotice::Job(JobUpdate { job: session.into(), outcome, output }));
            }
        }
        for text in message.host_texts() {
            notices.extend(final_answer(text).map(ActionNotice::Job));
            notices.extend(
                text.split("<skill>").skip(1).filter_map(|skill| element(skill, "name")).map(ActionNotice::SkillLoaded),
            );
            notices
                .extend(text.split("<subagent_notification>").skip(1).filter_map(notification).map(ActionNotice::Job));
        }
        notices
    }

    fn expand_scripts<'a>(&self, uses: Vec<ToolUse<'a>>) -> Vec<ToolUse<'a>> {
        scripts::expand(uses)
    }
}

fn subagent_update(job: &str, status: &Value) -> Option<JobUpdate<'static>> {
    let (outcome, output) = match (status.get("completed"), status.get("errored")) {
        (Some(report), _) => (Outcome::Succeeded, report),
        (_, Some(error)) => (Outcome::Failed { exit_code: None }, error),
        _ => return None,
    };
    Some(JobUpdate {
        job: job.to_owned().into(),
        outcome,
        output: output.as_str().unwrap_or_default().to_owned().into(),
    })
}

fn notification(text: &str) -> Option<JobUpdate<'_>> {
    let fields = json::parse(text.rsplit_once("</subagent_notification>")?.0.as_bytes()).ok()?;
    subagent_update(fields["agent_path"].as_str().or(fields["agent_id"].as_str())?, &fields["status"])
}

/// Newer subagents send their report as a message between agents.
fn final_answer(text: &str) -> Option<JobUpdate<'_>> {
    let (header, report) = text.split_once("Message Type: FINAL_ANSWER\n")?.1.split_once("Payload:\n")?;
    let sender = header.lines().find_map(|line| line.strip_prefix("Sender: "))?;
    Some(JobUpdate { job: sender.into(), outcome: Outcome::Succeeded, output: report.into() })
}
