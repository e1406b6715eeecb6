//! Fits a model's sections and the facts from code into one budget. Models overrun their length.

use super::reply::{FENCE, USER_MESSAGES};
use crate::summary::builtin::{self, SummaryInput};
use crate::summary::sections::Sections;
use crate::tokens;

const FILES: usize = 2;
/// Room for an ellipsis and a closing fence.
const ENDING_TOKENS: u64 = 5;

/// Adds the list of files and the user's messages. Together they may claim half of the budget, and
/// they get whatever the model left over. Returns whether the model's text was shortened.
pub fn add_facts(sections: &mut Sections, input: &SummaryInput, budget: u64) -> bool {
    let facts = builtin::Facts::of(input);
    let files = facts.files(budget / 8);
    let budget = budget.saturating_sub(tokens::count(&files) + ENDING_TOKENS);
    let claimed = tokens::count(&facts.user_messages(budget / 7 * 3));
    let shortened = fit(sections, budget.saturating_sub(claimed));
    let written: u64 = sections.0.iter().map(|text| tokens::count(text)).sum();
    sections.0[USER_MESSAGES] = facts.user_messages(budget.saturating_sub(written));
    let described = if sections.0[FILES] == "None." { "" } else { &sections.0[FILES] };
    sections.0[FILES] = format!("{described}\n\n{files}").trim().to_owned();
    shortened
}

/// Shortens the longest sections until the texts fit `budget`. Returns whether any was shortened.
pub fn fit(sections: &mut Sections, mut budget: u64) -> bool {
    let mut texts: Vec<_> = sections.0.iter_mut().map(|text| (tokens::count(text), text)).collect();
    texts.sort_by_key(|(size, _)| *size);
    let (count, mut shortened) = (texts.len(), false);
    for (index, (size, text)) in texts.into_iter().enumerate() {
        let share = budget / (count - index) as u64;
        if size > share {
            *text = start_of(text, share.saturating_sub(ENDING_TOKENS));
            shortened = true;
        }
        budget = budget.saturating_sub(tokens::count(text));
    }
    shortened
}

fn start_of(text: &str, budget: u64) -> String {
    let head = tokens::head(text, budget);
    let gap = ['\n', ' '].into_iter().find_map(|gap| head.rfind(gap).filter(|at| *at > head.len() * 2 / 3));
    let head = &head[..gap.unwrap_or(head.len())];
    let in_code = head.lines().filter(|line| line.trim_start().starts_with(FENCE)).count() % 2 == 1;
    if in_code { format!("{head}\n…\n{FENCE}") } else { format!("{head} …") }
}
