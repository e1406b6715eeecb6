//! Section 1: what the user wants, and the plan for it.

use crate::summary::draft::{Draft, Entry};
use crate::summary::excerpt::Style;
use crate::summary::facts::{Facts, Utterance};
use crate::summary::weights::EntryKind;

/// A shorter message, such as "yes, go on", takes its meaning from the one before.
const BRIEF_BYTES: usize = 40;

pub fn write<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    let requests: Vec<Utterance> = facts.timeline.requests().collect();
    let mut remind = |label: &str, request: &Utterance<'a>| {
        let is_latest = requests.last().is_some_and(|latest| latest.id == request.id);
        let kind = if is_latest { EntryKind::RequestReminder } else { EntryKind::EarlierRequestReminder };
        let entry = Entry::new(kind, request.age, format!("{label} ({})", request.id));
        draft.add(entry.quote(Style::Opening, request.text));
    };
    if let Some((latest, before)) = requests.split_last() {
        if let Some((first, between)) = before.split_first() {
            remind("First request", first);
            if latest.text.len() < BRIEF_BYTES
                && let Some(longer) = between.iter().rfind(|request| request.text.len() >= BRIEF_BYTES)
            {
                remind("Last longer request", longer);
            }
        }
        match facts.timeline.newer_request {
            Some(newer) => {
                remind(&format!("The current request is {newer}, after this summary. The one before"), latest)
            }
            None => remind("Latest request", latest),
        }
    }
    if let Some(document) = &facts.goal_document {
        let entry = Entry::new(EntryKind::CurrentPlan, document.last.age, "The text of ").code(document.path);
        draft.add(entry.words(format!(", as of {}", document.last.id())).quote(Style::Prose, &*document.text));
    }
    if let Some(plan) = &facts.plan {
        let kind = if facts.goal_document.is_some() { EntryKind::EarlierPlan } else { EntryKind::CurrentPlan };
        let label = format!("The assistant's plan, approved by the user ({})", plan.call.action.call_message);
        let mut entry = Entry::new(kind, plan.call.age, label);
        if let Some(path) = plan.path {
            entry = entry.words(", in ").code(path);
        }
        draft.add(entry.quote(Style::Prose, plan.text));
    }
}
