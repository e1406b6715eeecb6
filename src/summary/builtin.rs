//! The summariser that needs no model. It only quotes and counts, always from the originals.

use super::allocator::{self, WeightContext};
use super::excerpt;
use super::facts::{Facts, Timeline};
pub use super::input::SummaryInput;
use super::sections::{self, Sections};

/// The text under the nine headings takes at most `budget` tokens.
pub fn summarise(input: &SummaryInput, budget: u64) -> Sections {
    write(input, budget, false)
}

/// The same, to stand below a model's text.
pub fn complement_story(input: &SummaryInput, budget: u64) -> Sections {
    write(input, budget, true)
}

fn write(input: &SummaryInput, budget: u64, follows_story: bool) -> Sections {
    let timeline = Timeline::of(input);
    let facts = Facts::of(input, &timeline);
    let context = WeightContext { phase: input.workflow.phase, focus: &facts.focus, follows_story };
    let texts = allocator::fit(&sections::draft(&facts), budget, &context);
    Sections(texts.try_into().unwrap_or_default())
}

/// What the user worded as a rule, and the errors with their fixes, as notes of one line each.
pub fn lessons(input: &SummaryInput) -> Vec<String> {
    let timeline = Timeline::of(input);
    let facts = Facts::of(input, &timeline);
    let rules = timeline.requests().flat_map(|request| excerpt::stated_rules(request.text));
    let rules = rules.map(|rule| format!("The user said: {}", excerpt::safe(rule.trim_start_matches("- "))));
    rules.chain(sections::fixes(&facts)).collect()
}
