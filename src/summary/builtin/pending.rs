//! Sections 7 and 9: what is open, and what comes next.

use super::page::Page;
use super::plan::Status;
use super::shell::Effect;
use super::standing::Standing;
use super::{excerpt, setting};
use crate::conversation::{Goal, Phase};
use crate::text::{self, counted};

const ITEM_BYTES: usize = 240;
const MOST_FAILURES: usize = 3;

fn item(label: &str, text: &str) -> ((), String) {
    ((), format!("- {label}{}", excerpt::line(text, ITEM_BYTES)))
}

pub fn write(standing: &Standing, budget: u64) -> String {
    let (digest, goal) = (standing.digest, standing.goal);
    let mut page = Page::new(budget);
    let request = standing
        .unfinished_request()
        .map(|request| item("Finish and answer ", &format!("{} (section 1).", request.id)));
    let blockers =
        goal.into_iter().flat_map(|goal| goal.blockers.iter().flatten()).map(|blocker| item("Blocked by: ", blocker));
    let subgoals = goal.into_iter().flat_map(|goal| goal.subgoals.iter().flatten());
    let subgoals = subgoals
        .filter(|subgoal| Status::parse(&subgoal.status).is_open())
        .map(|subgoal| item("Subgoal: ", &subgoal.title));
    let questions = standing.open_questions().into_iter().map(|question| item("The user has not answered: ", question));
    let failures = standing.open_failures.iter().take(MOST_FAILURES);
    let failures = failures.map(|failure| {
        item("Failed at its last run (section 4): ", &digest.all_actions[failure.last].describe(&digest.root))
    });
    page.add_list("", request.into_iter().chain(blockers).chain(subgoals).chain(questions).chain(failures));
    if digest.workflow.phase == Phase::GoalDrafting {
        page.add_list("", missing_parts(goal).map(|part| item("The goal still lacks ", part)));
    }
    write_plan(standing, &mut page);
    write_checklist(standing, &mut page);
    page.finish()
}

fn missing_parts(goal: Option<&Goal>) -> impl Iterator<Item = &'static str> {
    let has =
        |list: fn(&Goal) -> &Option<Vec<String>>| goal.is_some_and(|goal| list(goal).iter().flatten().next().is_some());
    let parts = [
        ("an objective", goal.is_some()),
        ("success criteria", has(|goal| &goal.success_criteria)),
        ("constraints", has(|goal| &goal.constraints)),
    ];
    parts.into_iter().filter_map(|(part, stated)| (!stated).then_some(part))
}

fn write_plan(Standing { plan, plan_is_outdated, .. }: &Standing, page: &mut Page) {
    let open: Vec<_> = plan.tasks.iter().filter(|task| task.status.is_open()).collect();
    if *plan_is_outdated && !open.is_empty() {
        page.add("The to-do list is updated after this summary.".to_owned());
        return;
    }
    let done = plan.tasks.iter().filter(|task| task.status == Status::Done).count();
    let heading = format!("To-do list ({}), {done} of {} done:", plan.id, plan.tasks.len());
    let lines =
        open.iter().map(|task| item(if task.status == Status::UnderWay { "(in progress) " } else { "" }, task.text));
    let left_out = page.add_list(&heading, lines);
    note_rest(page, left_out);
}

fn write_checklist(standing: &Standing, page: &mut Page) {
    let Some(list) = &standing.checklist else { return };
    let lines = list.open.iter().map(|(heading, first, count)| {
        let more = if *count > 1 { format!(" (+{} more)", count - 1) } else { String::new() };
        let under = if heading.is_empty() { String::new() } else { excerpt::line(heading, 80) + ": " };
        ((), format!("- {under}{}{more}", excerpt::line(first, 90)))
    });
    let left_out = page.add_list(&format!("Unticked in {}:", excerpt::line(list.path, 200)), lines);
    note_rest(page, left_out);
}

fn note_rest(page: &mut Page, left_out: usize) {
    if left_out > 0 {
        page.add(format!("(and {left_out} more)"));
    }
}

pub fn write_next_step(standing: &Standing, budget: u64) -> String {
    let mut page = Page::new(budget);
    let digest = standing.digest;
    if let Some(newer) = digest.newer_request() {
        page.add(format!("Go on from the messages after this summary; the user wrote again in {newer}."));
    } else if !digest.input.tail.is_empty() {
        page.add("Go on from the messages after this summary.".to_owned());
    } else if !standing.open_questions().is_empty() {
        page.add("Wait for the user's answer (section 7).".to_owned());
    } else {
        steps_ahead(standing).for_each(|step| _ = page.add_fitted(400, |bytes| text::clip(&step, bytes).into_owned()));
    }
    page.finish()
}

fn steps_ahead(standing: &Standing) -> impl Iterator<Item = String> {
    let digest = standing.digest;
    let failing = standing
        .open_failures
        .iter()
        .filter(|failure| standing.turn.is_some_and(|turn| turn.actions.contains(&failure.last)));
    let failing =
        failing.map(|failure| &digest.all_actions[failure.last]).find(|action| action.effect() == Some(Effect::Checks));
    let failing = failing.map(|action| format!("Get {} to pass.", action.describe(&digest.root)));
    let remark = standing.turn.filter(|_| standing.answer().is_none()).and_then(|turn| turn.remarks.last());
    let intent = match remark.map(|remark| (remark, &digest.actions()[remark.after..])) {
        None => standing
            .unfinished_request()
            .map(|request| format!("Carry out {}: {}", request.id, excerpt::quoted(request.text, 160))),
        Some((_, since)) if since.iter().any(|action| setting::commit(action).is_some()) => None,
        Some((remark, since)) => Some(format!(
            "Finish what the assistant last announced ({}, followed by {}): \"{}\"",
            remark.id,
            counted(since.len(), "call"),
            excerpt::gist(remark.text, 240).trim_end_matches(':')
        )),
    };
    let unticked = standing
        .checklist
        .as_ref()
        .and_then(|list| list.open.first())
        .map(|(heading, first, _)| format!("{heading} {first}"));
    let task = standing
        .plan
        .next()
        .map(|task| task.text)
        .or(standing.goal.and_then(|goal| goal.current_subgoal.as_deref()))
        .or(unticked.as_deref());
    [failing, intent, task.map(|task| format!("The task in line: {}", excerpt::quoted(task, 200)))]
        .into_iter()
        .flatten()
}
