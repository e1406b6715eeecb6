//! Section 4: what failed, and what fixed it.

use indexmap::IndexSet;

use super::action::Action;
use super::digest::Digest;
use super::outcome::{self, Outcome};
use super::page::Page;
use super::shell::Effect;
use super::{excerpt, paths};
use crate::format::tools::Purpose;
use crate::text::counted;

/// Bounds the work on a very long history.
const MOST_FAILURES: usize = 300;
const LOOK_AHEAD: usize = 1_000;
/// A slip that is further back than this has been worked around.
const RECENT_ACTIONS: usize = 6;

/// One thing that failed, perhaps several times in a row. Numbers are those of actions.
pub struct Failure {
    pub first: usize,
    pub last: usize,
    tries: usize,
    pub state: State,
    /// A failed build, test or program, as opposed to a slip in using a tool.
    matters: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Open,
    /// It was not run again, but something like it passed.
    Unconfirmed(usize),
    Fixed(usize),
}

pub fn find(digest: &Digest) -> Vec<Failure> {
    let all = &digest.all_actions;
    let failed: Vec<usize> =
        (0..digest.actions().len()).filter(|index| all[*index].outcome == Outcome::Failed).collect();
    let mut failures: Vec<Failure> = Vec::new();
    for &index in &failed[failed.len().saturating_sub(MOST_FAILURES)..] {
        let action = &all[index];
        let continues = |failure: &&mut Failure| {
            !matches!(failure.state, State::Fixed(at) if at < index)
                && repeats(action, &all[failure.last])
                && repeats(&all[failure.last], action)
        };
        let passing = |fits: fn(&Action, &Action) -> bool| {
            (index + 1..all.len())
                .take(LOOK_AHEAD)
                .find(|later| all[*later].outcome == Outcome::Succeeded && fits(&all[*later], action))
        };
        let state = passing(repeats)
            .map(State::Fixed)
            .or_else(|| passing(resembles).map(State::Unconfirmed))
            .unwrap_or(State::Open);
        match failures.iter_mut().rfind(continues) {
            Some(failure) => (failure.last, failure.tries, failure.state) = (index, failure.tries + 1, state),
            None => {
                let matters = action.effect() >= Some(Effect::Runs)
                    || matches!(action.purpose, Purpose::Other | Purpose::Delegate);
                failures.push(Failure { first: index, last: index, tries: 1, state, matters });
            }
        }
    }
    failures
}

/// True if `later` tries again what `earlier` tried.
fn repeats(later: &Action, earlier: &Action) -> bool {
    match (&later.command, &earlier.command, earlier.files.first()) {
        (Some(later), Some(earlier), _) => later.covers(earlier),
        (_, None, Some((path, touch))) => later
            .files
            .iter()
            .any(|(other, how)| other == path && (how == touch || later.changes().any(|changed| changed == path))),
        (None, None, None) => later.call.name == earlier.call.name,
        _ => false,
    }
}

fn resembles(later: &Action, earlier: &Action) -> bool {
    later.command.as_ref().zip(earlier.command.as_ref()).is_some_and(|(later, earlier)| later.is_related(earlier))
}

impl Failure {
    /// Still in the way, as far as the log shows.
    pub fn is_open(&self, digest: &Digest) -> bool {
        let is_check = digest.all_actions[self.last].effect() == Some(Effect::Checks);
        let is_recent = self.last + RECENT_ACTIONS >= digest.actions().len();
        let in_this_turn = digest.turns.last().is_some_and(|turn| turn.actions.contains(&self.last));
        // Once the user has gone on and another check has passed, a failed one is history.
        let passes = |action: &Action| action.effect() == Some(Effect::Checks) && action.outcome == Outcome::Succeeded;
        let is_last_verdict = || is_check && !digest.all_actions[self.last..].iter().any(passes);
        self.state == State::Open && (is_recent || (self.matters && in_this_turn) || is_last_verdict())
    }

    pub fn describe(&self, digest: &Digest, with_ids: bool) -> String {
        let all = &digest.all_actions;
        let from_first = matches!(self.state, State::Fixed(_)) && !all[self.first].output.trim().is_empty();
        let shown = &all[if from_first { self.first } else { self.last }];
        let id = |index: usize| if with_ids { format!(" ({})", all[index].result_id) } else { String::new() };
        let times = if self.tries > 1 { format!(" {} times", self.tries) } else { String::new() };
        let at = if with_ids { format!(" ({})", shown.result_id) } else { String::new() };
        let cause = outcome::cause(shown.output, if self.is_open(digest) { 360 } else { 150 });
        let what = format!("{} failed{times}{at}: {cause}", shown.describe(&digest.root));
        let summarised = digest.actions().len();
        match self.state {
            State::Fixed(at) if at >= summarised => format!("Fixed after this summary: {what}"),
            State::Fixed(at) if self.was_called_wrongly(digest, at) => {
                format!("Fixed: {what} → {} succeeded{}.", all[at].describe(&digest.root), id(at))
            }
            State::Fixed(at) => format!("Fixed: {what}{} → then succeeded{}.", self.remedy(digest, at), id(at)),
            State::Unconfirmed(at) if at < summarised => {
                format!("Not run again: {what} → later {} passed{}.", all[at].describe(&digest.root), id(at))
            }
            _ if self.is_open(digest) => format!("OPEN: {what}{}", self.remedy(digest, summarised)),
            _ => format!("Not run again: {what}{}", self.reaction(digest)),
        }
    }

    /// True if another way of calling it was the fix, not a change to the code.
    fn was_called_wrongly(&self, digest: &Digest, fixed_at: usize) -> bool {
        let all = &digest.all_actions;
        let is_missing = all[self.first].output.contains("command not found");
        all[fixed_at].describe("") != all[self.first].describe("")
            && (is_missing || !all[self.first..fixed_at].iter().any(Action::changes_code))
    }

    /// What was said and changed after the failure, up to the action `end`.
    fn remedy(&self, digest: &Digest, end: usize) -> String {
        let from = if matches!(self.state, State::Fixed(_)) { self.first } else { self.last };
        let changed: IndexSet<&str> = digest.all_actions[from..end].iter().flat_map(Action::changes).collect();
        let changed: Vec<&str> = changed.into_iter().map(paths::file_name).take(4).collect();
        let edits = if changed.is_empty() {
            String::new()
        } else {
            format!(" → edited {}", excerpt::line(&changed.join(", "), 160))
        };
        self.reaction(digest) + &edits
    }

    fn reaction(&self, digest: &Digest) -> String {
        let remark = digest
            .remark_after(self.last)
            .filter(|remark| remark.after <= self.last + 3 && !excerpt::only_announces(remark.text));
        remark
            .map(|remark| format!(" → assistant: \"{}\"", excerpt::gist(remark.text, 150).trim_end_matches(':')))
            .unwrap_or_default()
    }

    pub fn is_lesson(&self, digest: &Digest) -> bool {
        self.matters && matches!(self.state, State::Fixed(at) if at < digest.actions().len())
    }
}

pub fn write(digest: &Digest, failures: &[Failure], budget: u64) -> String {
    const NOTICE_TOKENS: u64 = 16;
    const MOST_LINES: usize = 24;
    let mut ranked: Vec<&Failure> = failures.iter().collect();
    ranked.sort_by_cached_key(|failure| {
        let action = &digest.all_actions[failure.last];
        let is_named = digest.focus.names(action.output) || digest.focus.names(&action.describe(""));
        std::cmp::Reverse((failure.is_open(digest), is_named, failure.matters, failure.last))
    });
    // Slips are only worth their room where little else has gone wrong.
    let slips = if failures.len() <= 3 { 3 } else { 0 };
    let worth_a_line =
        |(rank, failure): &(usize, &Failure)| failure.matters || failure.is_open(digest) || *rank < slips;
    let lines = ranked.into_iter().enumerate().filter(worth_a_line).take(MOST_LINES);
    let lines: Vec<_> = lines
        .map(|(_, failure)| ((!failure.is_open(digest), failure.last), format!("- {}", failure.describe(digest, true))))
        .collect();
    let mut page = Page::new(budget);
    let mut left_out = failures.len() - lines.len();
    page.part(budget.saturating_sub(NOTICE_TOKENS), |page| left_out += page.add_list("", lines));
    if left_out > 0 {
        page.add(format!("({} left out.)", counted(left_out, "older or minor failure")));
    }
    page.finish()
}
