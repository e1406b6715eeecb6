//! Section 2: where the work takes place, and the skills and commands that it relies on.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::calls;
use crate::actions::ActionKind;
use crate::summary::draft::{Draft, Entry};
use crate::summary::facts::{ClassifiedAction, Facts};
use crate::summary::weights::EntryKind;

const MOST_COMMANDS: usize = 8;
/// The steps of the latest work show their commands themselves.
const LEAST_COMMAND_AGE: usize = 12;

pub fn write<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    let all = &facts.timeline.calls;
    if !facts.root.0.is_empty() {
        draft.add(Entry::new(EntryKind::State, 0, "Paths are relative to ").code(&*facts.root.0));
    }
    let mut skills = IndexSet::new();
    for call in all.iter().filter(|call| call.ended_without_error()) {
        if let ActionKind::Skill { name } = &call.action.kind {
            skills.insert(&**name);
        }
    }
    if !skills.is_empty() {
        draft.add(Entry::new(EntryKind::State, 0, "Skills that were loaded: ").code(Vec::from_iter(skills).join(", ")));
    }

    let heading = draft.heading("Earlier commands that ran with no error reported, the last of each kind:");
    let mut programs = FxHashSet::default();
    let runs = all.iter().rev().filter(|call| call.runs_program() && call.ended_without_error());
    let latest = runs
        .filter(|call| is_worth_repeating(call))
        .filter(|call| call.family().into_iter().filter(|program| programs.insert(*program)).count() > 0);
    for call in latest.filter(|call| call.age >= LEAST_COMMAND_AGE).take(MOST_COMMANDS) {
        let entry = Entry::new(EntryKind::KnownCommand, call.age, format!("- {} ", call.id()));
        draft.add(calls::name(entry, call, facts).under(heading));
    }
}

/// A script is too long to quote, and a line that hides its exit status may well have failed.
fn is_worth_repeating(call: &ClassifiedAction) -> bool {
    let is_one_line = call.command().is_some_and(|command| !command.line.contains('\n'));
    is_one_line && !call.switches_checkout() && (call.looks_like_check() || call.shows_exit_status())
}
