//! Turns messages into actions.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::action::{Action, ActionKind, CommandEffect, Outcome, Text};
use super::task_list::NumberedTasks;
use super::tool_use::{self, Reply, ReplyDetail, ToolUse, ToolUseResult};
use super::toolset::{ActionNotice, JobUpdate, ToolPurpose, Toolset};
use super::{arguments, shell};
use crate::conversation::{MessageId, OriginalMessage};

/// The actions in the order of their calls. Of the `toolsets`, the first that knows a wrapper decides.
pub fn read<'a>(
    toolsets: &[&dyn Toolset],
    purpose_of: fn(&str) -> ToolPurpose,
    messages: impl IntoIterator<Item = &'a OriginalMessage>,
) -> Vec<Action<'a>> {
    let messages: Vec<&OriginalMessage> = messages.into_iter().filter(|message| !message.message.view.unsent).collect();
    let mut uses = tool_use::pair_calls_with_results(&messages);
    for toolset in toolsets {
        uses = toolset.expand_scripts(uses);
    }
    let mut reader =
        ActionReader { toolsets, actions: Vec::new(), jobs: FxHashMap::default(), tasks: NumberedTasks::default() };
    let mut uses = uses.into_iter().peekable();
    for (position, message) in messages.into_iter().enumerate() {
        for notice in toolsets.iter().flat_map(|toolset| toolset.notices(message)) {
            reader.read_notice(message.id, notice);
        }
        while let Some(tool_use) = uses.next_if(|tool_use| tool_use.position <= position) {
            reader.read_tool_use(purpose_of(&tool_use.tool), tool_use);
        }
    }
    reader.actions
}

struct ActionReader<'a, 't> {
    toolsets: &'t [&'t dyn Toolset],
    actions: Vec<Action<'a>>,
    /// The index of the action that started each piece of background work.
    jobs: FxHashMap<Text<'a>, usize>,
    tasks: NumberedTasks<'a>,
}

impl<'a> ActionReader<'a, '_> {
    fn read_tool_use(&mut self, purpose: ToolPurpose, tool_use: ToolUse<'a>) {
        let reply = self.reply(purpose, &tool_use);
        if matches!(purpose, ToolPurpose::PollCommand | ToolPurpose::ManageJob)
            && self.read_job_news(purpose, &tool_use, reply.as_ref())
        {
            return;
        }
        let kind = match &tool_use.arguments {
            Cow::Borrowed(arguments) => arguments::action_kind(purpose, arguments),
            Cow::Owned(arguments) => arguments::action_kind(purpose, arguments).into_owned(),
        };
        let mut action = Action {
            call_message: tool_use.call_message,
            result_message: None,
            tool: tool_use.tool,
            kind,
            outcome: Outcome::Unanswered,
            output: "".into(),
        };
        if let Some((message, Reply { outcome, output, detail })) = reply {
            (action.result_message, action.outcome, action.output) = (Some(message), outcome, output);
            if let (ToolPurpose::Tasks, ActionKind::Other { .. }, Outcome::Succeeded, Cow::Borrowed(arguments)) =
                (purpose, &action.kind, &action.outcome, tool_use.arguments)
            {
                action.kind = self.tasks.apply(arguments, detail).map_or(action.kind, ActionKind::TaskList);
            } else {
                self.add_detail(&mut action, detail);
            }
        }
        correct_by_output(&mut action);
        // A list that was not accepted is not the state of the tasks.
        if matches!(action.kind, ActionKind::TaskList(_)) && matches!(action.outcome, Outcome::Failed { .. }) {
            action.kind = ActionKind::Other { subject: None };
        }
        let skills = skills_read_by(&action);
        self.actions.push(action);
        self.actions.extend(skills);
    }

    fn reply(&self, purpose: ToolPurpose, tool_use: &ToolUse<'a>) -> Option<(MessageId, Reply<'a>)> {
        match &tool_use.result {
            ToolUseResult::Missing => None,
            ToolUseResult::Derived(message, reply) => Some((*message, reply.clone())),
            ToolUseResult::Raw(raw) => {
                let reply = self.toolsets.iter().find_map(|toolset| toolset.unwrap_result(purpose, tool_use, *raw))?;
                Some((raw.message.id, reply))
            }
        }
    }

    fn add_detail(&mut self, action: &mut Action<'a>, detail: ReplyDetail<'a>) {
        match (&mut action.kind, detail) {
            (_, ReplyDetail::Job(job)) => {
                self.jobs.insert(job, self.actions.len());
            }
            (ActionKind::Questions(questions), ReplyDetail::Answers(answers)) => {
                for (question, answer) in questions.iter_mut().zip(answers) {
                    question.answer = answer;
                }
            }
            (ActionKind::Plan { text, path }, ReplyDetail::Plan { text: approved, path: saved }) => {
                if let Some(approved) = approved {
                    *text = approved.into();
                }
                *path = saved.map(Text::Borrowed).or(path.take());
            }
            _ => {}
        }
    }

    /// Adds what a call learnt about background work to the action that started it. Gives false if
    /// that action is not known, so that the call stands for itself.
    fn read_job_news(
        &mut self,
        purpose: ToolPurpose,
        tool_use: &ToolUse<'a>,
        reply: Option<&(MessageId, Reply<'a>)>,
    ) -> bool {
        let Some((message, reply)) = reply else { return false };
        let mut updates = Vec::new();
        if let ToolUseResult::Raw(raw) = tool_use.result {
            updates.extend(self.toolsets.iter().flat_map(|toolset| toolset.job_updates(tool_use, raw)));
        }
        // A poll that failed without an exit code never reached the command.
        if updates.is_empty()
            && !matches!(reply.outcome, Outcome::Failed { exit_code: None })
            && let Some(job) = tool_use.job()
            && purpose == ToolPurpose::PollCommand
        {
            updates.push(JobUpdate { job: job.into(), outcome: reply.outcome.clone(), output: reply.output.clone() });
        }
        let mut is_known = false;
        for update in updates {
            is_known |= self.update_job(*message, update);
        }
        is_known
    }

    fn update_job(&mut self, message: MessageId, update: JobUpdate<'a>) -> bool {
        let Some(action) = self.jobs.get(&update.job).map(|&index| &mut self.actions[index]) else { return false };
        let is_command = matches!(action.kind, ActionKind::Command(_));
        // A subagent can be given more work and report again. A command ends once.
        let is_news = match action.outcome {
            Outcome::Running | Outcome::Unknown => true,
            _ => !is_command && update.outcome == Outcome::Succeeded && update.output != action.output,
        };
        if is_command && !action.output.is_empty() {
            if !action.output.ends_with(update.output.as_ref()) {
                action.output.to_mut().push_str(&update.output);
            }
        } else if !update.output.is_empty() && (is_news || is_command) {
            action.output = update.output;
        }
        if is_news {
            (action.result_message, action.outcome) = (Some(message), update.outcome);
        }
        correct_by_output(action);
        true
    }

    fn read_notice(&mut self, message: MessageId, notice: ActionNotice<'a>) {
        match notice {
            ActionNotice::Job(update) => {
                self.update_job(message, update);
            }
            ActionNotice::SkillLoaded(name) => {
                // The host sends a skill's text after the call that asked for it.
                let mut latest_calls = self.actions.iter().rev().take(8);
                let was_called = latest_calls.any(|action| match &action.kind {
                    ActionKind::Skill { name: called } => called.rsplit(':').next() == Some(name),
                    _ => false,
                });
                if !was_called {
                    self.actions.push(action_without_call(message, "skill", ActionKind::Skill { name: name.into() }));
                }
            }
            ActionNotice::PlanProposed(text) => {
                let plan = action_without_call(message, "plan", ActionKind::Plan { text: text.into(), path: None });
                self.actions.push(Action { outcome: Outcome::Unanswered, result_message: None, ..plan });
            }
            ActionNotice::PlanApproved => {
                if let Some(plan) =
                    self.actions.iter_mut().rfind(|action| matches!(action.kind, ActionKind::Plan { .. }))
                {
                    (plan.result_message, plan.outcome) = (Some(message), Outcome::Succeeded);
                }
            }
        }
    }
}

fn action_without_call<'a>(message: MessageId, tool: &'static str, kind: ActionKind<'a>) -> Action<'a> {
    let (tool, output) = (tool.into(), "".into());
    Action { call_message: message, result_message: Some(message), tool, kind, outcome: Outcome::Succeeded, output }
}

/// A pipe hides a check's exit status, and not every host states one. The check's own words then decide.
fn correct_by_output(action: &mut Action) {
    if let (ActionKind::Command(command), Outcome::Succeeded | Outcome::Unknown) = (&action.kind, &action.outcome)
        && command.effect == CommandEffect::Checks
        && shell::states_failure(&action.output)
    {
        action.outcome = Outcome::Failed { exit_code: None };
    }
}

/// An agent without a tool for skills loads one by reading its file. Installed skills are under a
/// hidden folder; one elsewhere is more likely what the agent is working on.
fn skills_read_by<'a>(action: &Action<'a>) -> Vec<Action<'a>> {
    let paths = match (&action.kind, &action.outcome) {
        (ActionKind::Read { path, .. }, Outcome::Succeeded) => std::slice::from_ref(path),
        (ActionKind::Command(command), Outcome::Succeeded | Outcome::Unknown) => &command.reads,
        _ => &[],
    };
    let skill = |path: &Text| {
        let mut folders = path.strip_suffix("SKILL.md")?.rsplit(['/', '\\']).skip(1);
        let name = folders.next()?.to_owned();
        if !folders.any(|folder| folder.starts_with('.') && !folder.ends_with('.')) {
            return None;
        }
        Some(action_without_call(action.call_message, "skill", ActionKind::Skill { name: name.into() }))
    };
    paths.iter().filter_map(skill).collect()
}
