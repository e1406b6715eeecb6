//! Section 8: the state at the cut, and the turn under way.

use super::{calls, turns};
use crate::conversation::Phase;
use crate::summary::draft::{Draft, Entry};
use crate::summary::excerpt::Style;
use crate::summary::facts::{self, Facts};
use crate::summary::weights::EntryKind;

pub fn write<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    write_phase(facts, draft);
    if facts.has_tail {
        draft.add(Entry::new(EntryKind::State, 0, "This is the state before the messages that follow the summary."));
    }
    write_repository(facts, draft);
    write_checks(facts, draft);
    match facts.timeline.newer_request {
        Some(newer) => {
            draft.add(Entry::new(
                EntryKind::State,
                0,
                format!("The user's request {newer}, which follows this summary."),
            ));
        }
        None if facts.timeline.turns.is_empty() => {}
        None => turns::write_turn(facts, facts.timeline.turns.len() - 1, draft),
    }
}

fn write_phase<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    let goal = facts.workflow.goal.as_ref();
    let mut say =
        |label, text: String| _ = draft.add(Entry::new(EntryKind::State, 0, label).quote(Style::Message, text));
    if let Some(subgoal) = goal.and_then(|goal| goal.current_subgoal.clone()) {
        say("Current subgoal", subgoal);
    }
    match facts.workflow.phase {
        Phase::Idle => {}
        Phase::Clarifying => say("The scope is being clarified; section 5 has the answers so far.", String::new()),
        Phase::GoalDrafting => say("The goal is being drafted; section 7 has what it lacks.", String::new()),
        phase @ (Phase::GoalActive | Phase::GoalVerifying) => {
            if phase == Phase::GoalVerifying {
                say("The goal is being verified; section 4 has what failed.", String::new());
            }
            if let Some(receipt) = goal.and_then(|goal| goal.receipts.as_ref()?.last()) {
                say("The verifier's last verdict", format!("{}, {}", receipt.verdict, receipt.summary));
            }
        }
        Phase::Reviewing => say("A review is under way.", String::new()),
    }
}

fn write_repository<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    if let Some((branch, call)) = facts.branch {
        draft.add(Entry::new(EntryKind::State, 0, format!("Git branch, as of {}: ", call.id())).code(branch));
    }
    let Some(index) = facts.last_commit else { return };
    let call = &facts.timeline.calls[index];
    let entry = Entry::new(EntryKind::State, 0, format!("Last commit seen ({}): ", call.id()));
    let entry = match facts::commit_line(call).or_else(|| facts::commit_subject(call)) {
        Some(line) => entry.code(line),
        None => calls::name(entry, call, facts),
    };
    let changed = Facts::names_changed_by(&facts.timeline.calls[index + 1..]);
    draft.add(if changed.is_empty() {
        entry.words(". No edit seen since.")
    } else {
        entry.words(". Changed since: ").code(changed)
    });
}

/// Names what ran after the last change to code. Whether that checks the change is for the reader to judge.
fn write_checks<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    let all = &facts.timeline.calls;
    let changes_later = facts.timeline.calls_in_tail.iter().any(|call| !call.action.changes().is_empty());
    let heading = match facts.last_code_change {
        Some(index) if !changes_later => {
            let entry = Entry::new(EntryKind::State, 0, format!("Last change to code ({}): ", all[index].id()));
            let ending = if !facts.latest_checks.is_empty() {
                ". Run since:"
            } else if all[index..].iter().any(|call| call.runs_program()) {
                ". No command since is named like a build or a test."
            } else {
                ". No program was run since."
            };
            draft.add(entry.code(Facts::names_changed_by(&all[index..=index])).words(ending))
        }
        _ => draft.heading("Run so far:"),
    };
    for call in &facts.latest_checks {
        let entry = Entry::new(EntryKind::LatestCheck, call.age, format!("- {} ", call.id()));
        let entry = calls::outcome(calls::name(entry, call, facts), call).under(heading);
        draft.add(if call.failed() {
            entry.briefly().words(" (section 4)")
        } else {
            calls::output(entry, call, facts)
        });
    }
}
