//! Sections 7 to 9: what is open, where the work stands, and what comes next.

use super::action::Action;
use super::digest::{Digest, Said, Turn};
use super::excerpt;
use super::failures::Failure;
use super::outcome::{self, Outcome};
use super::page::Page;
use super::plan::{Plan, Status};
use super::setting;
use super::shell::{Effect, Touch};
use crate::conversation::{Goal, MessageId, Phase};
use crate::text::counted;

pub const LAST_REMARKS: usize = 3;
const LAST_ACTIONS: usize = 8;

pub struct Standing<'a> {
    digest: &'a Digest<'a>,
    plan: Plan<'a>,
    /// The kept tail has a newer to-do list.
    plan_is_outdated: bool,
    open_failures: Vec<&'a Failure>,
    goal: Option<&'a Goal>,
    turn: Option<&'a Turn<'a>>,
}

impl<'a> Standing<'a> {
    pub fn new(digest: &'a Digest<'a>, failures: &'a [Failure]) -> Self {
        let plan = Plan::read(digest.actions());
        Self {
            plan_is_outdated: Plan::read(&digest.all_actions).id != plan.id,
            plan,
            open_failures: failures.iter().rev().filter(|failure| failure.is_open(digest)).collect(),
            goal: digest.workflow.goal.as_ref(),
            turn: digest.turns.last(),
            digest,
        }
    }

    fn answer(&self) -> Option<Said<'a>> {
        self.turn?.answer()
    }

    /// Questions that the user has not yet had the chance to answer.
    fn open_questions(&self) -> Vec<&'a str> {
        self.answer()
            .filter(|_| self.digest.newer_request().is_none())
            .map(|answer| excerpt::closing_questions(answer.text))
            .unwrap_or_default()
    }

    pub fn pending(&self, budget: u64) -> String {
        let mut page = Page::new(budget);
        let item = |label: &str, text: &str| ((), format!("- {label}{}", excerpt::line(text, 240)));
        let blockers = self
            .goal
            .into_iter()
            .flat_map(|goal| goal.blockers.iter().flatten())
            .map(|blocker| item("Blocked by: ", blocker));
        let subgoals = self
            .goal
            .into_iter()
            .flat_map(|goal| goal.subgoals.iter().flatten())
            .filter(|subgoal| Status::parse(&subgoal.status).is_open());
        let questions = self.open_questions().into_iter().map(|question| item("The user has not answered: ", question));
        let failures = self.open_failures.iter().take(3).map(|failure| {
            let action = &self.digest.all_actions[failure.last];
            ((), format!("- Failed at its last run (section 4): {}", action.describe(&self.digest.root)))
        });
        page.add_list(
            "",
            blockers.chain(subgoals.map(|subgoal| item("Subgoal: ", &subgoal.title))).chain(questions).chain(failures),
        );
        if self.digest.workflow.phase == Phase::GoalDrafting {
            let has = |list: fn(&Goal) -> &Option<Vec<String>>| {
                self.goal.is_some_and(|goal| list(goal).iter().flatten().next().is_some())
            };
            let parts = [
                ("an objective", self.goal.is_some()),
                ("success criteria", has(|goal| &goal.success_criteria)),
                ("constraints", has(|goal| &goal.constraints)),
            ];
            page.add_list(
                "",
                parts.into_iter().filter(|(_, stated)| !stated).map(|(part, _)| item("The goal still lacks ", part)),
            );
        }
        self.write_plan(&mut page);
        self.write_checklist(&mut page);
        page.finish()
    }

    fn write_plan(&self, page: &mut Page) {
        let open: Vec<_> = self.plan.tasks.iter().filter(|task| task.status.is_open()).collect();
        if self.plan_is_outdated && !open.is_empty() {
            page.add("The to-do list is updated after this summary.".to_owned());
            return;
        }
        let done = self.plan.tasks.iter().filter(|task| task.status == Status::Done).count();
        let heading = format!("To-do list ({}), {done} of {} done:", self.plan.id, self.plan.tasks.len());
        let lines = open.iter().map(|task| {
            (
                (),
                format!(
                    "- {}{}",
                    if task.status == Status::UnderWay { "(in progress) " } else { "" },
                    excerpt::line(task.text, 240)
                ),
            )
        });
        page.add_list(&heading, lines);
    }

    fn write_checklist(&self, page: &mut Page) {
        let Some(list) = super::checklist::latest(self.digest.actions()) else { return };
        let lines = list.open.iter().map(|(heading, first, count)| {
            let more = if *count > 1 { format!(" (+{} more)", count - 1) } else { String::new() };
            let under = if heading.is_empty() { String::new() } else { excerpt::line(heading, 80) + ": " };
            ((), format!("- {under}{}{more}", excerpt::line(first, 70)))
        });
        let heading = format!("Unticked in {}:", excerpt::line(list.path, 200));
        let left_out = page.add_list(&heading, lines);
        if left_out > 0 {
            page.add(format!("(and {left_out} more there)"));
        }
    }

    pub fn current(&self, budget: u64) -> String {
        let mut page = Page::new(budget);
        page.part(budget / 3, |page| self.write_phase(page));
        let Some(turn) =
            self.turn.filter(|turn| turn.request.is_some() || !turn.remarks.is_empty() || !turn.actions.is_empty())
        else {
            return page.finish();
        };
        let request = turn.request.map(|request| {
            format!(
                "{} {}",
                request.id,
                excerpt::quoted(
                    &super::pasted::shorten(&crate::compaction::secrets::mask(request.text), 400, request.id),
                    110
                )
            )
        });
        let request = request.unwrap_or_else(|| "the earlier task".to_owned());
        page.add(match (self.digest.newer_request(), self.answer()) {
            (Some(newer), _) => {
                format!("The current work is the user's request from {newer} on, after this summary. Before that:")
            }
            (None, Some(_)) => format!("The assistant has answered {request}."),
            (None, None) if turn.actions.is_empty() => format!("Work on {request} has not begun."),
            (None, None) => format!("Working on {request}, {} so far.", counted(turn.actions.len(), "tool call")),
        });
        page.part(page.room() / 3, |page| self.write_proposal(turn, page));
        if let Some(answer) = self.answer() {
            page.part(page.room() * 3 / 4, |page| {
                page.add_fitted(4_000, |bytes| {
                    format!("Its reply ({}): {}", answer.id, excerpt::gist(answer.text, bytes))
                });
            });
        }
        self.write_changes(turn, &mut page);
        if self.digest.newer_request().is_none() {
            self.write_steps(turn, &mut page);
        }
        page.finish()
    }

    fn write_phase(&self, page: &mut Page) {
        if let Some(subgoal) = self.goal.and_then(|goal| goal.current_subgoal.as_ref()) {
            page.add(format!("Current subgoal: {}", excerpt::line(subgoal, 300)));
        }
        match self.digest.workflow.phase {
            Phase::Idle => {}
            Phase::Clarifying => drop(page.add(
                "The scope is being clarified: section 5 has what is settled, section 7 what is open.".to_owned(),
            )),
            Phase::GoalDrafting => drop(page.add("The goal is being drafted; section 7 has what it lacks.".to_owned())),
            Phase::GoalActive | Phase::GoalVerifying => {
                if let Some(receipt) = self.goal.and_then(|goal| goal.receipts.as_ref()?.last()) {
                    page.add(format!(
                        "The verifier's last verdict: {}",
                        excerpt::line(&format!("{}, {}", receipt.verdict, receipt.summary), 300)
                    ));
                }
                let checks = setting::last_runs(self.digest)
                    .into_iter()
                    .filter(|_| self.digest.workflow.phase == Phase::GoalVerifying);
                page.add_list("Verification so far:", checks.map(|action| ((), self.step(action, 160))));
            }
            Phase::Reviewing => {
                let files = self
                    .digest
                    .actions()
                    .iter()
                    .rev()
                    .flat_map(|action| &action.files)
                    .filter(|(_, touch)| *touch == Touch::Read);
                let files: indexmap::IndexSet<&str> = files.map(|(path, _)| path.as_str()).collect();
                let files = if files.is_empty() {
                    "no file yet".to_owned()
                } else {
                    files.into_iter().collect::<Vec<_>>().join(", ")
                };
                page.add_fitted(600, |bytes| {
                    format!(
                        "A review is under way; section 5 has its findings. Inspected: {}",
                        excerpt::line(&files, bytes)
                    )
                });
            }
        }
    }

    /// A short message such as "yes, do that" points at how the reply before it ended.
    fn write_proposal(&self, turn: &Turn, page: &mut Page) {
        const POINTING_BYTES: usize = 100;
        let before = self.digest.turns.iter().rev().skip(1).take(2).find_map(Turn::answer);
        let points = turn.request.is_some_and(|request| request.text.len() < POINTING_BYTES)
            && self.digest.newer_request().is_none();
        if let Some(reply) = before.filter(|reply| points && reply.text.len() > 400) {
            let flat = excerpt::gist(reply.text, usize::MAX);
            page.add_fitted(420, |bytes| {
                format!(
                    "It follows a reply ({}) that ended: \"…{}\"",
                    reply.id,
                    crate::text::tail(&flat, bytes).split_once(' ').unwrap_or_default().1
                )
            });
        }
    }

    fn write_changes(&self, turn: &Turn, page: &mut Page) {
        let actions = &self.digest.actions()[turn.actions.clone()];
        let Some(last_change) = actions.iter().rposition(|action| action.changes().next().is_some()) else { return };
        let changed: indexmap::IndexSet<&str> = actions
            .iter()
            .rev()
            .flat_map(Action::changes)
            .map(|path| path.rsplit('/').next().unwrap_or(path))
            .collect();
        let check = actions[last_change..].iter().rfind(|action| action.effect() == Some(Effect::Checks));
        let checked = match check.map(|check| (check.outcome, check.result_id)) {
            Some((Outcome::Succeeded, id)) => format!("A check after the last change passed ({id})."),
            Some((Outcome::Failed, id)) => format!("A check after the last change failed ({id})."),
            _ => "No build or test has finished since the last change.".to_owned(),
        };
        page.add(format!(
            "Changed for it: {}. {checked}",
            excerpt::line(&changed.into_iter().collect::<Vec<_>>().join(", "), 200)
        ));
    }

    fn write_steps(&self, turn: &Turn, page: &mut Page) {
        let actions = self.digest.actions()[turn.actions.clone()].iter().rev().take(LAST_ACTIONS).enumerate();
        let actions = actions.map(|(age, action)| {
            (age * 2 + 1, (action.id, 1, usize::MAX - age), self.step(action, if age == 0 { 160 } else { 0 }))
        });
        let remarks = turn
            .remarks
            .iter()
            .rev()
            .filter(|remark| self.answer().is_none_or(|answer| answer.id != remark.id))
            .take(LAST_REMARKS)
            .enumerate();
        let remarks = remarks.map(|(age, remark)| {
            (
                age * 3,
                (remark.id, 0, 0),
                format!("- {} assistant: {}", remark.id, excerpt::gist(remark.text, if age == 0 { 520 } else { 280 })),
            )
        });
        let mut steps: Vec<(usize, (MessageId, u8, usize), String)> = actions.chain(remarks).collect();
        steps.sort();
        page.add_list("Last steps:", steps.into_iter().map(|(_, order, line)| (order, line)));
    }

    /// With `output_bytes`, also how the output of a command ended.
    fn step(&self, action: &Action, output_bytes: usize) -> String {
        let verdict = match action.outcome {
            Outcome::Succeeded if action.effect() == Some(Effect::Checks) => " passed",
            Outcome::Succeeded => "",
            Outcome::Failed => " FAILED",
            Outcome::Running => " is still running",
            Outcome::Declined => " was stopped by the user",
            Outcome::Unanswered => " got no result",
        };
        let tells = output_bytes > 0
            && action.outcome == Outcome::Succeeded
            && action.effect() > Some(Effect::Looks)
            && !action.output.trim().is_empty();
        let output = if tells {
            format!(", output ends: {}", outcome::ending(action.output, output_bytes))
        } else {
            String::new()
        };
        format!("- {} {}{verdict}{output}", action.result_id, action.describe(&self.digest.root))
    }

    pub fn next_step(&self, budget: u64) -> String {
        let mut page = Page::new(budget);
        if let Some(step) = self.step_ahead() {
            page.add_fitted(400, |bytes| crate::text::clip(&step, bytes).into_owned());
        }
        page.finish()
    }

    fn step_ahead(&self) -> Option<String> {
        let digest = self.digest;
        if let Some(newer) = digest.newer_request() {
            return Some(format!("Go on from the messages after this summary; the user wrote again in {newer}."));
        }
        if !self.open_questions().is_empty() {
            return Some("Wait for the user's answer (section 7).".to_owned());
        }
        let task = self.plan.next().filter(|_| !self.plan_is_outdated).map(|task| task.text);
        let task =
            task.or(self.goal.and_then(|goal| goal.current_subgoal.as_deref())).map(|task| excerpt::quoted(task, 200));
        let turn = self.turn?;
        let failure = self.open_failures.first().filter(|failure| turn.actions.contains(&failure.last));
        let failure = failure
            .map(|failure| format!("Get {} to succeed", digest.all_actions[failure.last].describe(&digest.root)));
        let unfinished =
            turn.request.filter(|_| self.answer().is_none()).map(|request| format!("the request {}", request.id));
        let aim = task.or(unfinished);
        let step = match (failure, aim) {
            (Some(failure), Some(aim)) => format!("{failure}, then go on with {aim}."),
            (Some(failure), None) => format!("{failure}."),
            (None, Some(aim)) => format!("Go on with {aim} from where section 8 ends."),
            (None, None) if digest.material.tail.is_empty() => return None,
            (None, None) => String::new(),
        };
        Some(if digest.material.tail.is_empty() {
            step
        } else {
            format!("{step} The messages after this summary show what has been done since.").trim_start().to_owned()
        })
    }
}
