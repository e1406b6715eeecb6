//! Section 8: the work under way, and its last steps.

use indexmap::IndexSet;

use super::action::Action;
use super::digest::{Digest, Said, Turn};
use super::outcome::{self, Outcome};
use super::page::Page;
use super::shell::{Effect, Touch};
use super::standing::Standing;
use super::{excerpt, pasted, paths, setting};
use crate::conversation::Phase;
use crate::summary::secrets;
use crate::text::{self, counted};

pub const LAST_REMARKS: usize = 3;
const LAST_ACTIONS: usize = 8;
/// How much of their output the latest actions show.
const OUTPUT_BYTES: [usize; 3] = [240, 200, 160];

pub fn write(standing: &Standing, budget: u64) -> String {
    let digest = standing.digest;
    let mut page = Page::new(budget);
    page.part(budget / 3, |page| write_phase(standing, page));
    if let Some(newer) = digest.newer_request() {
        page.add(format!("The user's request from {newer} on, which follows this summary."));
    }
    let Some(turn) = standing.turn else { return page.finish() };
    let request = turn.request.map_or_else(|| "the earlier task".to_owned(), name);
    page.add(match standing.answer() {
        Some(_) => format!("The assistant has answered {request}."),
        None if turn.actions.is_empty() => format!("Work on {request} has not begun."),
        None => format!("Working on {request}, {} so far.", counted(turn.actions.len(), "tool call")),
    });
    page.part(page.room() / 3, |page| {
        let broken_off = digest.broken_off().filter(|_| standing.answer().is_none());
        if let Some(request) = broken_off.and_then(|index| digest.turns[index].request) {
            page.add(format!("It came during the work on {} (section 6), and may only steer that.", request.id));
        }
        write_proposal(digest, broken_off.unwrap_or(digest.turns.len() - 1), page);
    });
    if let Some(answer) = standing.answer() {
        page.part(page.room() * 3 / 4, |page| {
            page.add_fitted(4_000, |bytes| format!("Its reply ({}): {}", answer.id, excerpt::gist(answer.text, bytes)));
        });
    }
    write_changes(&digest.actions()[turn.actions.clone()], &mut page);
    write_steps(digest, turn, &mut page);
    page.finish()
}

fn name(request: Said) -> String {
    format!("{} {}", request.id, excerpt::quoted(&pasted::shorten(&secrets::mask(request.text), 400, request.id), 110))
}

fn write_phase(Standing { digest, goal, .. }: &Standing, page: &mut Page) {
    if let Some(subgoal) = goal.and_then(|goal| goal.current_subgoal.as_ref()) {
        page.add(format!("Current subgoal: {}", excerpt::line(subgoal, 300)));
    }
    match digest.workflow.phase {
        Phase::Idle => {}
        Phase::Clarifying => {
            _ = page
                .add("The scope is being clarified: section 5 has what is settled, section 7 what is open.".to_owned())
        }
        Phase::GoalDrafting => _ = page.add("The goal is being drafted; section 7 has what it lacks.".to_owned()),
        phase @ (Phase::GoalActive | Phase::GoalVerifying) => {
            if let Some(receipt) = goal.and_then(|goal| goal.receipts.as_ref()?.last()) {
                page.add(format!(
                    "The verifier's last verdict: {}",
                    excerpt::line(&format!("{}, {}", receipt.verdict, receipt.summary), 300)
                ));
            }
            let checks = setting::last_runs(digest).into_iter().filter(|_| phase == Phase::GoalVerifying);
            page.add_list("Verification so far:", checks.map(|action| ((), step(digest, action, OUTPUT_BYTES[2]))));
        }
        Phase::Reviewing => {
            let files = digest
                .actions()
                .iter()
                .rev()
                .flat_map(|action| &action.files)
                .filter(|(_, touch)| *touch == Touch::Read);
            let files = Some(joined(files.map(|(path, _)| path.as_str()))).filter(|files| !files.is_empty());
            let files = files.as_deref().unwrap_or("no file yet");
            page.add_fitted(600, |bytes| {
                format!("A review is under way; section 5 has its findings. Inspected: {}", excerpt::line(files, bytes))
            });
        }
    }
}

/// A short message such as "yes, do that" points at how the reply before it ended.
fn write_proposal(digest: &Digest, turn: usize, page: &mut Page) {
    const ASSENT_BYTES: usize = 30;
    const ANSWER_BYTES: usize = 100;
    let Some(request) = digest.turns[turn].request else { return };
    let is_pointed_at = |reply: &Said| match excerpt::closing_questions(reply.text).is_empty() {
        true => request.text.len() < ASSENT_BYTES && reply.text.len() > 400,
        false => request.text.len() < ANSWER_BYTES,
    };
    if let Some(reply) = digest.turns[..turn].iter().rev().take(2).find_map(Turn::answer).filter(is_pointed_at) {
        let flat = excerpt::gist(reply.text, usize::MAX);
        page.add_fitted(380, |bytes| {
            let end = text::tail(&flat, bytes);
            let end = if end.len() < flat.len() {
                format!("…{}", end.split_once(' ').map_or(end, |(_, rest)| rest))
            } else {
                flat.clone()
            };
            format!("{} follows a reply ({}) that ended: \"{end}\"", request.id, reply.id)
        });
    }
}

fn write_changes(actions: &[Action], page: &mut Page) {
    let changed = joined(actions.iter().rev().flat_map(Action::changes).map(paths::file_name));
    let since_change = actions.iter().rposition(Action::changes_code).map(|last| &actions[last..]);
    let check = since_change.map(|actions| actions.iter().rfind(|action| action.effect() == Some(Effect::Checks)));
    let checked = match check.map(|check| check.map(|check| (check.outcome, check.result_id))) {
        None => String::new(),
        Some(Some((Outcome::Succeeded, id))) => format!(" A check after the last change to code passed ({id})."),
        Some(Some((Outcome::Failed, id))) => format!(" A check after the last change to code failed ({id})."),
        Some(_) => " No build or test has finished since the last change to code.".to_owned(),
    };
    if !changed.is_empty() {
        page.add(format!("Changed for it: {}.{checked}", excerpt::line(&changed, 200)));
    }
}

fn write_steps(digest: &Digest, turn: &Turn, page: &mut Page) {
    let is_over = turn.answer().is_some() || !digest.input.tail.is_empty();
    let actions =
        digest.actions()[turn.actions.clone()].iter().rev().take(LAST_ACTIONS).enumerate().map(|(age, action)| {
            let output_bytes = OUTPUT_BYTES.get(age).filter(|_| age == 0 || !is_over).copied().unwrap_or(0);
            (age * 2 + 1, (action.id, Some(action.result_id)), step(digest, action, output_bytes))
        });
    let remarks =
        turn.remarks.iter().rev().skip(usize::from(turn.answer().is_some())).take(LAST_REMARKS).enumerate().map(
            |(age, remark)| {
                let gist = excerpt::gist(remark.text, if age == 0 { 520 } else { 280 });
                (age * 3, (remark.id, None), format!("- {} assistant: {gist}", remark.id))
            },
        );
    let mut newest_first: Vec<_> = actions.chain(remarks).collect();
    newest_first.sort();
    page.add_list("Last steps:", newest_first.into_iter().map(|(_, order, line)| (order, line)));
}

/// With `output_bytes`, also something of what a command printed.
fn step(digest: &Digest, action: &Action, output_bytes: usize) -> String {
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
        && action.files.is_empty()
        && !action.output.trim().is_empty();
    let output = match action.effect().filter(|_| tells) {
        None => String::new(),
        Some(Effect::Looks | Effect::Tidies) => format!(" printed {}", outcome::beginning(action.output, output_bytes)),
        Some(_) => format!(", output ends: {}", outcome::ending(action.output, output_bytes * 2 / 3)),
    };
    format!("- {} {}{verdict}{output}", action.result_id, action.describe(&digest.root))
}

fn joined<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.collect::<IndexSet<_>>().into_iter().collect::<Vec<_>>().join(", ")
}
