//! What failed, and what the log shows of it afterwards.

use super::calls::ClassifiedAction;
use super::timeline::Timeline;
use crate::actions::CommandEffect;

/// These bound the work on a very long history.
const MOST_FAILURES: usize = 200;
const LOOK_AHEAD_CALLS: usize = 500;

/// One command that failed, perhaps several times in a row. Numbers are indices of the timeline's calls.
pub struct Failure {
    pub last: usize,
    pub tries: usize,
    pub rerun: Rerun,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rerun {
    /// Files were changed, and then the same command's output says that it passed.
    Fixed(usize),
    /// It ran again, and no error was reported.
    RanAgain(usize),
    /// The same program ran again, with other arguments.
    RanDifferently(usize),
    RanAgainInTail,
    NotRunAgain,
}

pub fn find(timeline: &Timeline) -> Vec<Failure> {
    let calls = &timeline.calls;
    let failed: Vec<usize> =
        (0..calls.len()).filter(|index| calls[*index].failed() && matters(&calls[*index])).collect();
    let mut failures: Vec<Failure> = Vec::new();
    for &last in &failed[failed.len().saturating_sub(MOST_FAILURES)..] {
        let is_same = |earlier: &Failure| {
            let has_ended = matches!(earlier.rerun, Rerun::Fixed(at) | Rerun::RanAgain(at) if at < last);
            !has_ended && calls[last].repeats(&calls[earlier.last])
        };
        let earlier = failures.iter().rposition(is_same).map(|index| failures.remove(index));
        let tries = earlier.map_or(1, |earlier| earlier.tries + 1);
        failures.push(Failure { last, tries, rerun: rerun(timeline, last) });
    }
    failures
}

/// A search that finds nothing and a tool that was called wrongly are slips, which the next step mends.
fn matters(call: &ClassifiedAction) -> bool {
    call.command().is_some_and(|command| command.effect > CommandEffect::Inspects)
}

fn rerun(timeline: &Timeline, failed: usize) -> Rerun {
    let (calls, failure) = (&timeline.calls, &timeline.calls[failed]);
    let later = || (failed + 1..calls.len()).take(LOOK_AHEAD_CALLS).filter(|index| calls[*index].ended_without_error());
    if let Some(at) = later().find(|index| calls[*index].repeats(failure)) {
        let changed = calls[failed..at].iter().any(|call| !call.action.changes().is_empty());
        return if changed && calls[at].proves_pass() { Rerun::Fixed(at) } else { Rerun::RanAgain(at) };
    }
    if timeline.calls_in_tail.iter().any(|call| call.repeats(failure)) {
        return Rerun::RanAgainInTail;
    }
    let family = failure.family();
    let is_related = |call: &ClassifiedAction| family.last().is_some_and(|program| call.family().contains(program));
    match later().find(|index| is_related(&calls[*index])) {
        Some(at) => Rerun::RanDifferently(at),
        None => Rerun::NotRunAgain,
    }
}
