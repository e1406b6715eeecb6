//! Sections 7 and 9: what is open, and what the log points to next.

use super::{calls, errors};
use crate::actions::{self, ActionKind, Outcome, Task, TaskStatus};
use crate::conversation::{Goal, Phase};
use crate::summary::draft::{Draft, Entry};
use crate::summary::excerpt::{self, Style};
use crate::summary::facts::{ClassifiedAction, Event, Facts};
use crate::summary::weights::EntryKind;

pub fn write<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    write_goal(facts, draft);
    if let Some(report) = facts.timeline.current_turn().and_then(|turn| turn.report())
        && asks_user(facts)
    {
        draft.add(Entry::new(
            EntryKind::State,
            0,
            format!("- The user has not answered the question that ends {}.", report.id),
        ));
    }
    for failure in facts.failures.iter().filter(|failure| errors::is_open(failure, facts)) {
        let call = &facts.timeline.calls[failure.last];
        draft.add(calls::name(
            Entry::new(EntryKind::OpenFailure, call.age, "- Failed at its last run (section 4): ").briefly(),
            call,
            facts,
        ));
    }
    for call in facts.timeline.calls.iter().filter(|call| call.action.outcome == Outcome::Running) {
        let entry =
            Entry::new(EntryKind::Background, call.age, format!("- Started in {}, and no end seen: ", call.id()));
        draft.add(calls::name(entry, call, facts));
    }
    write_tasks(facts, draft);
    if let Some(list) = &facts.checklist {
        let entry = Entry::new(EntryKind::Checklist, list.last.age, "Not yet ticked in ").code(list.path);
        draft.add(entry.quote(Style::Checklist, &*list.text));
    }
}

fn write_goal<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    let goal = facts.workflow.goal.as_ref();
    for blocker in goal.into_iter().flat_map(|goal| goal.blockers.iter().flatten()) {
        draft.add(Entry::new(EntryKind::Task, 0, "- Blocked by").quote(Style::Message, blocker));
    }
    for subgoal in goal.into_iter().flat_map(|goal| goal.subgoals.iter().flatten()) {
        if matches!(actions::task_status(&subgoal.status), TaskStatus::Pending | TaskStatus::InProgress) {
            draft.add(Entry::new(EntryKind::Task, 0, "- Subgoal").quote(Style::Message, &subgoal.title));
        }
    }
    if facts.workflow.phase == Phase::GoalDrafting {
        let has = |list: fn(&Goal) -> &Option<Vec<String>>| goal.into_iter().flat_map(list).flatten().next().is_some();
        let parts = [
            ("an objective", goal.is_some()),
            ("success criteria", has(|goal| &goal.success_criteria)),
            ("constraints", has(|goal| &goal.constraints)),
        ];
        for (part, _) in parts.into_iter().filter(|(_, is_stated)| !is_stated) {
            draft.add(Entry::new(EntryKind::State, 0, format!("- The goal still lacks {part}.")));
        }
    }
}

fn asks_user(facts: &Facts) -> bool {
    let report = facts.timeline.current_turn().and_then(|turn| turn.report());
    report.is_some_and(|report| excerpt::closing_questions(report.text).next().is_some())
}

fn last_task_list<'a>(calls: &'a [ClassifiedAction<'a>]) -> Option<(&'a ClassifiedAction<'a>, &'a [Task<'a>])> {
    calls.iter().rev().filter(|call| !call.failed()).find_map(|call| match &call.action.kind {
        ActionKind::TaskList(tasks) => Some((call, &tasks[..])),
        _ => None,
    })
}

fn write_tasks<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    let Some((call, tasks)) = last_task_list(&facts.timeline.calls) else { return };
    let done = tasks.iter().filter(|task| task.status == TaskStatus::Completed).count();
    let is_outdated = last_task_list(&facts.timeline.calls_in_tail).is_some();
    let later = if is_outdated { ", and updated after this summary" } else { "" };
    let heading = draft.heading(format!("Task list as of {}, {done} of {} done{later}:", call.id(), tasks.len()));
    for task in tasks {
        let label = match task.status {
            TaskStatus::InProgress => "- In progress",
            TaskStatus::Pending => "- To do",
            TaskStatus::Completed | TaskStatus::Cancelled => continue,
        };
        draft.add(Entry::new(EntryKind::Task, call.age, label).quote(Style::Message, &*task.text).under(heading));
    }
}

pub fn write_next_step<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    let mut say = |words: String| _ = draft.add(Entry::new(EntryKind::State, 0, words));
    if let Some(newer) = facts.timeline.newer_request {
        return say(format!("Go on from the messages after this summary; the user wrote again in {newer}."));
    }
    if facts.has_tail {
        return say("Go on from the messages after this summary.".to_owned());
    }
    if asks_user(facts) {
        return say("Wait for the user's answer to the question at the end of section 8.".to_owned());
    }
    if let Some(turn) = facts.timeline.current_turn().filter(|turn| turn.report().is_none()) {
        let request = turn.request.map_or("the work".to_owned(), |request| format!("the request {}", request.id));
        match turn.steps.iter().rfind(|step| matches!(step.event, Event::Remark(_))) {
            Some(remark) => {
                say(format!("Go on with {request}, from what the assistant said in {} (section 8).", remark.id))
            }
            None => say(format!("Carry out {request}.")),
        }
    }
    let tasks = last_task_list(&facts.timeline.calls).map_or(&[][..], |(_, tasks)| tasks);
    let with = |status| tasks.iter().find(|task| task.status == status);
    if let Some(task) = with(TaskStatus::InProgress).or(with(TaskStatus::Pending)) {
        draft.add(Entry::new(EntryKind::State, 0, "- The first open task").quote(Style::Opening, &*task.text));
    }
}
