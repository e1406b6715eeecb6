//! Section 4: what failed, and what the log shows of it afterwards.

use super::calls;
use crate::summary::draft::{Draft, Entry};
use crate::summary::excerpt::{self, Style};
use crate::summary::facts::{Event, Facts, Failure, Rerun};
use crate::summary::weights::EntryKind;

const NOTE_BYTES: usize = 200;

pub fn write<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    let all = &facts.timeline.calls;
    for failure in &facts.failures {
        let call = &all[failure.last];
        let label = match failure.rerun {
            Rerun::Fixed(_) => "Fixed: ",
            Rerun::NotRunAgain if is_open(failure, facts) => "OPEN: ",
            _ => "",
        };
        let kind = if is_open(failure, facts) { EntryKind::OpenFailure } else { EntryKind::PastFailure };
        let entry = Entry::new(kind, call.age, format!("- {label}{} ", call.id()));
        let mut entry = calls::outcome(calls::name(entry, call, facts), call);
        if failure.tries > 1 {
            entry = entry.words(format!(" ({} tries)", failure.tries));
        }
        draft.add(calls::output(tell_rerun(entry, failure, facts), call, facts));
    }
}

/// It stands in the same entry as the failure, which would mislead without it.
fn tell_rerun<'a>(mut entry: Entry<'a>, failure: &Failure, facts: &Facts) -> Entry<'a> {
    let all = &facts.timeline.calls;
    entry = match failure.rerun {
        Rerun::Fixed(at) => entry.words(format!("; passed in {}", all[at].id())),
        Rerun::RanAgain(at) if !all[at].shows_exit_status() && !all[at].proves_pass() => {
            entry.words(format!("; run again in {}", all[at].id()))
        }
        Rerun::RanAgain(at) => entry.words(format!("; no error reported when run again in {}", all[at].id())),
        Rerun::RanDifferently(at) => entry.words(format!("; run with other arguments in {}", all[at].id())),
        Rerun::RanAgainInTail => entry.words("; run again after this summary"),
        Rerun::NotRunAgain => entry.words("; no rerun seen"),
    };
    if let Rerun::Fixed(at) | Rerun::RanAgain(at) = failure.rerun {
        let changed = Facts::names_changed_by(&all[failure.last..at]);
        if !changed.is_empty() {
            entry = entry.words(" after edits to ").code(changed);
        }
    }
    if all[failure.last].action.output.trim().is_empty() { entry } else { entry.words(". The failure") }
}

/// A check that failed is open until it is some way back and another check has gone well.
/// Anything else is open only while it is the latest news.
pub fn is_open(failure: &Failure, facts: &Facts) -> bool {
    const LATEST_CALLS: usize = 3;
    const LATEST_STEPS: usize = 20;
    let timeline = facts.timeline;
    let mut later = timeline.calls[failure.last + 1..].iter().chain(&timeline.calls_in_tail);
    if failure.rerun != Rerun::NotRunAgain {
        false
    } else if timeline.calls[failure.last].looks_like_check() {
        timeline.calls[failure.last].age < LATEST_STEPS
            || !later.any(|call| call.looks_like_check() && call.ended_without_error())
    } else {
        later.count() < LATEST_CALLS
    }
}

/// Each failure that was fixed, with the assistant's first remark on it, as a note of one line.
pub fn fixes(facts: &Facts) -> Vec<String> {
    let all = &facts.timeline.calls;
    let mut notes = Vec::new();
    for failure in &facts.failures {
        let (Rerun::Fixed(at), call) = (failure.rerun, &all[failure.last]) else { continue };
        let entry = calls::name(Entry::new(EntryKind::PastFailure, 0, "Fixed: "), call, facts).words(" failed");
        let mut note = entry.quote(Style::ErrorOutput, &*call.action.output).show(NOTE_BYTES, &facts.focus);
        let steps = facts.timeline.turns.iter().flat_map(|turn| &turn.steps);
        let remark =
            steps.filter(|step| (call.id()..all[at].id()).contains(&step.id)).find_map(|step| match step.event {
                Event::Remark(text) if !excerpt::only_announces(text) => Some(text),
                _ => None,
            });
        if let Some(remark) = remark {
            note += &format!(" The assistant said: \"{}\"", excerpt::one_line(remark, NOTE_BYTES));
        }
        let changed = Facts::names_changed_by(&all[failure.last..at]);
        notes.push(format!("{note} It passed after edits to {}.", excerpt::one_line(&changed, NOTE_BYTES)));
    }
    notes
}
