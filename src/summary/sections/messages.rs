//! Section 6: the user's own words, and nothing else.

use indexmap::IndexMap;

use crate::summary::draft::{Draft, Entry};
use crate::summary::excerpt::{self, Style};
use crate::summary::facts::{Facts, Utterance};
use crate::summary::weights::EntryKind;

/// A message up to this length is quoted whole or not at all.
const SHORT_CHARS: usize = 400;
const NOD_BYTES: usize = 20;
const OPENING_MESSAGES: usize = 3;

pub fn write<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    let mut by_text: IndexMap<&str, Vec<Utterance>> = IndexMap::new();
    for request in facts.timeline.requests() {
        by_text.entry(request.text.trim()).or_default().push(request);
    }
    let latest = facts.timeline.requests().next_back().map(|request| request.id);
    for (index, (text, repeats)) in by_text.into_iter().enumerate() {
        let (first, last) = (repeats[0], repeats[repeats.len() - 1]);
        let is_short = text.chars().nth(SHORT_CHARS).is_none();
        let kind = if Some(last.id) == latest {
            EntryKind::LatestMessage
        } else if Some(last.id) == facts.plan_message {
            EntryKind::CurrentPlan
        } else if index == 0 {
            EntryKind::FirstMessage
        } else if index < OPENING_MESSAGES {
            EntryKind::OpeningMessage
        } else if !excerpt::stated_rules(text).is_empty() {
            EntryKind::RuleMessage
        } else if text.len() < NOD_BYTES {
            EntryKind::Nod
        } else if is_short {
            EntryKind::ShortMessage
        } else {
            EntryKind::LongMessage
        };
        let again = match repeats.len() {
            1 => String::new(),
            2 => format!(", {}", last.id),
            times => format!(" ({times} times, last {})", last.id),
        };
        let style = if kind == EntryKind::CurrentPlan { Style::Document } else { Style::Message };
        let mut entry = Entry::new(kind, last.age, format!("- {}{again}", first.id)).quote(style, text);
        (entry.message, entry.is_indivisible) = (Some(first.id), is_short);
        draft.add(entry);
    }
}
