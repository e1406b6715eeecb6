//! Fits a model's sections and the facts from code into one budget. Models overrun their length.

use super::reply::{FENCE, USER_MESSAGES};
use crate::conversation::FACTS_LABEL;
use crate::summary::builtin::{self, SummaryInput};
use crate::summary::sections::Sections;
use crate::tokens;

/// Room for an ellipsis and a closing fence.
const ENDING_TOKENS: u64 = 5;

/// Puts the built-in summary's facts below the model's text, section by section. They may claim half of
/// the budget, and get whatever the model left over. Returns whether the model's text was shortened.
pub fn add_facts(sections: &mut Sections, input: &SummaryInput, budget: u64) -> bool {
    sections.0[USER_MESSAGES].clear();
    sections.0.iter_mut().filter(|text| text.trim() == "None.").for_each(String::clear);
    let labels = sections.0.iter().filter(|text| !text.is_empty()).count() as u64 * tokens::count(FACTS_LABEL);
    let budget = budget.saturating_sub(labels);
    let size = |sections: &Sections| sections.0.iter().map(|text| tokens::count(text)).sum::<u64>();
    let claimed = size(&builtin::complement_story(input, budget / 2));
    let shortened = fit(sections, budget.saturating_sub(claimed));
    let facts = builtin::complement_story(input, budget.saturating_sub(size(sections)));
    for (story, facts) in sections.0.iter_mut().zip(facts.0) {
        if !story.is_empty() && !facts.is_empty() {
            story.push_str(FACTS_LABEL);
        }
        story.push_str(&facts);
    }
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
