//! What is added after a summary that an agent wrote itself: the workflow, the pins, and the facts that it lacks.

use super::sections::HEADINGS;
use super::{SummaryInput, builtin, frame};
use crate::conversation::{OriginalMessage, Pin};

const INTRODUCTION: &str = "# Facts from before the compaction\nA program took these from the original messages. They are a \
    record, not a new request. The recall tool gives any message by its id, such as m12, and searches them all.";
/// With less room than this, the facts would be too few to help.
const LEAST_TOKENS: u64 = 150;

#[derive(Clone, Copy)]
pub struct SupplementLimits {
    /// For the facts. The workflow and the pins come on top.
    pub tokens: u64,
    /// For the whole text, where the agent would cut a longer one. The pins are never left out for it.
    pub characters: Option<usize>,
}

/// `still_known` are the messages that the model has after the agent's compaction.
pub fn supplement(
    input: &SummaryInput,
    still_known: &[OriginalMessage],
    pins: &[Pin],
    limits: SupplementLimits,
) -> String {
    let known: String = still_known.iter().map(|original| original.message.view.full_text() + "\n").collect();
    // The pins come first, so that they are the last to suffer if the agent cuts the text after all.
    let start = frame::summary(INTRODUCTION, pins, &input.workflow);
    let mut budget = limits.tokens;
    while budget >= LEAST_TOKENS {
        let text = [start.as_str(), &missing_facts(input, &known, budget)].concat();
        if limits.characters.is_none_or(|most| text.encode_utf16().count() <= most) {
            return text;
        }
        budget = budget * 3 / 4;
    }
    start
}

fn missing_facts(input: &SummaryInput, known: &str, budget: u64) -> String {
    let mut facts = String::new();
    for (heading, text) in HEADINGS.iter().zip(builtin::summarise(input, budget).0) {
        if !text.trim().is_empty() && !known.contains(text.trim()) {
            facts.extend(["\n\n## ", heading, "\n", text.trim_end()]);
        }
    }
    facts
}
