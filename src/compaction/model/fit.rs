//! Keeps a model's sections to a budget, since models overrun the length that they are given.

use super::reply::FENCE;
use crate::compaction::sections::Sections;
use crate::tokens;

/// Room for an ellipsis and a closing fence.
const ENDING_TOKENS: u64 = 5;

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
