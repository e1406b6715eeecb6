//! Section 5: what was found, decided and done, turn by turn.

use super::action::Action;
use super::digest::{Digest, Said, Turn};
use super::outcome::Outcome;
use super::page::Page;
use super::{earlier, excerpt, setting};
use crate::conversation::{MessageId, Phase};
use crate::format::tools::Purpose;
use crate::search::Search;

/// The latest answers get the most room, and each earlier one less.
const ANSWER_BYTES: [usize; 4] = [420, 280, 200, 170];
/// Among older answers, those of turns that changed files come first.
const LATEST_ANSWERS: usize = 2;
const MOST_ITEMS: usize = 60;
const MOST_PASSAGES: usize = 5;

pub fn write(digest: &Digest, budget: u64) -> String {
    let mut page = Page::new(budget);
    page.part(budget / 4, |page| earlier::quote_start(digest, page));
    page.part(page.room() / 2, |page| write_passages(digest, page));
    page.part(page.room() / 2, |page| write_decisions(digest, page));
    let commits = digest.actions().iter().rev().filter_map(|action| {
        setting::commit(action)
            .map(|(_, hash, subject)| (action.id, format!("- {hash} {} ({})", excerpt::line(subject, 100), action.id)))
    });
    page.part(page.room() / 3, |page| _ = page.add_list("Commits:", commits.take(MOST_ITEMS)));

    // Room that few answers would leave unused goes to quoting them more fully.
    let (finished, current) =
        digest.turns.split_at(digest.turns.len().saturating_sub(usize::from(digest.newer_request().is_none())));
    let fair_bytes = (page.room() as usize * 3 / finished.len().max(1)).min(2_000);
    let mut answered: Vec<(&Turn, Said)> =
        finished.iter().rev().filter_map(|turn| Some((turn, conclusion(turn)?))).collect();
    if let Some(older) = answered.get_mut(LATEST_ANSWERS..) {
        older.sort_by_cached_key(|(turn, answer)| !(digest.changed_files(turn) || digest.focus.names(answer.text)));
    }
    let sizes = ANSWER_BYTES.into_iter().chain(std::iter::repeat(ANSWER_BYTES[3]));
    let answers = answered.into_iter().zip(sizes).map(|((turn, answer), bytes)| {
        let asked = turn.request.map(|request| format!(" (to {})", request.id)).unwrap_or_default();
        (answer.id, format!("- {}{asked}: {}", answer.id, excerpt::gist(answer.text, bytes.max(fair_bytes))))
    });
    page.add_list("What the assistant reported:", answers.take(MOST_ITEMS));
    let findings = current.iter().flat_map(|turn| turn.remarks.iter().rev().skip(super::current::LAST_REMARKS));
    let findings = findings
        .filter(|remark| remark.text.len() > 120)
        .map(|remark| (remark.id, format!("- {}: {}", remark.id, excerpt::gist(remark.text, 260))));
    page.add_list("Earlier in the latest turn:", findings.take(MOST_ITEMS));
    page.finish()
}

/// A turn's answer or, where it was broken off, its longest remark if that says something.
fn conclusion<'a>(turn: &Turn<'a>) -> Option<Said<'a>> {
    const TELLING_BYTES: usize = 200;
    turn.answer().or_else(|| {
        turn.remarks
            .iter()
            .copied()
            .filter(|remark| remark.text.len() > TELLING_BYTES)
            .max_by_key(|remark| remark.text.len())
    })
}

/// Answers that the user gave, calls that they refused, and what subagents reported.
fn write_decisions(digest: &Digest, page: &mut Page) {
    let by_tools =
        digest.actions().iter().rev().filter_map(|action| Some((action.result_id, decision(action, &digest.root)?)));
    let mut lines: Vec<(MessageId, String)> = by_tools.take(MOST_ITEMS).collect();
    if matches!(digest.workflow.phase, Phase::Clarifying | Phase::GoalDrafting) {
        let answered = digest.turns.windows(2).rev().filter_map(|pair| {
            let (questions, answer) = (excerpt::closing_questions(pair[0].answer()?.text), pair[1].request?);
            let line = format!(
                "- Asked {} The user answered ({}): {}",
                excerpt::quoted(&questions.join(" "), 300),
                answer.id,
                excerpt::quoted(answer.text, 300)
            );
            (!questions.is_empty()).then_some((answer.id, line))
        });
        lines.splice(..0, answered.take(MOST_ITEMS));
    }
    page.add_list("Settled along the way:", lines);
}

fn decision(action: &Action, root: &str) -> Option<String> {
    let id = action.result_id;
    match (action.purpose, action.outcome) {
        (_, Outcome::Declined) => {
            let reason = action
                .output
                .split_once("the user said:")
                .map(|(_, said)| format!("; its result quotes them: {}", excerpt::quoted(said, 300)));
            Some(format!("- The user stopped {} ({id}){}", action.describe(root), reason.unwrap_or_default()))
        }
        (Purpose::Ask, Outcome::Succeeded) => {
            Some(format!("- Result of a question to the user ({id}): {}", excerpt::quoted(action.output, 400)))
        }
        (Purpose::Delegate, Outcome::Succeeded) => {
            Some(format!("- {} reported ({id}): \"{}\"", action.describe(root), excerpt::gist(action.output, 240)))
        }
        (Purpose::Plan, Outcome::Succeeded) => action
            .field(&["plan"])
            .map(|plan| format!("- Approved plan ({}): \"{}\"", action.id, excerpt::gist(plan, 500))),
        _ => None,
    }
}

/// The passages that best match what the user's instructions name.
fn write_passages(digest: &Digest, page: &mut Page) {
    let Some(mut search) = digest.focus.query().and_then(|query| Search::new(&query).ok()) else { return };
    let remarks =
        digest.turns.iter().flat_map(|turn| &turn.remarks).map(|remark| (remark.id, "assistant", remark.text));
    let outputs = digest.actions().iter().map(|action| (action.result_id, "tool output", action.output));
    let texts: Vec<(MessageId, &str, &str)> = remarks.chain(outputs).collect();
    texts.iter().enumerate().for_each(|(index, (_, _, text))| search.add(index, text));
    let passages = search.best(MOST_PASSAGES).into_iter().map(|index| {
        let (id, source, text) = texts[index];
        let passage = search.excerpt(&crate::summary::secrets::mask(text));
        (
            id,
            format!(
                "- {id}, {source}: {}",
                excerpt::quoted(&excerpt::data_lines(&passage).collect::<Vec<_>>().join(" "), 480)
            ),
        )
    });
    page.add_list("Details to keep:", passages);
}
