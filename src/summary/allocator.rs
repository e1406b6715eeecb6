//! Shares out a budget among the entries of a draft, by their weights.

use rustc_hash::FxHashMap;

use super::draft::{Draft, Entry};
use super::excerpt::Focus;
use super::weights::{EntryKind, MOST_FOR_USER_MESSAGES, Weight, WeightFactors};
use crate::conversation::Phase;
use crate::tokens;

/// A first guess. Each attempt corrects it by the tokens that the text really has.
const BYTES_PER_TOKEN: f32 = 3.8;
const FULL_ENOUGH: f32 = 0.96;
const ATTEMPTS_TO_FILL: usize = 4;
/// Levels are searched between these powers of two. At the first nothing appears, and at the second all that can.
const LEVEL_EXPONENTS: (f32, f32) = (-20.0, 12.0);
const SEARCH_STEPS: usize = 14;

/// What the weights of all entries depend on.
pub struct WeightContext<'a> {
    pub phase: Phase,
    pub focus: &'a Focus,
    pub follows_story: bool,
}

/// What an entry asks for, in bytes.
struct SpaceRequest {
    weight: Weight,
    label: usize,
    quotation: usize,
    parent: Option<usize>,
    is_user_message: bool,
}

impl SpaceRequest {
    fn of(entry: &Entry, newer_of_kind: usize, context: &WeightContext) -> Self {
        let quotation = entry.quoted_text().len();
        let WeightContext { phase, focus, follows_story } = *context;
        let is_in_focus = entry.is_named_by(focus);
        let mut weight = entry.kind.weight(WeightFactors {
            age: entry.age,
            newer_of_kind,
            bytes: quotation,
            phase,
            is_in_focus,
            follows_story,
        });
        if entry.is_indivisible {
            weight.least = quotation;
        }
        if entry.is_known {
            weight.priority = 0.0;
        }
        let is_user_message = entry.kind.is_user_message();
        Self { weight, label: entry.label_bytes(), quotation, parent: entry.parent, is_user_message }
    }
}

/// The text of each section, within `budget` tokens in all.
pub fn fit(draft: &Draft, budget: u64, context: &WeightContext) -> Vec<String> {
    let requests = requests(draft, context);
    let mut bytes = budget as f32 * BYTES_PER_TOKEN;
    let mut best: Option<(u64, Vec<String>)> = None;
    for attempt in 1.. {
        let sections = draft.show(&share_out(&requests, bytes as usize), context.focus);
        let used: u64 = sections.iter().map(|text| tokens::count(text)).sum();
        let best_used = best.as_ref().map(|(used, _)| *used);
        if used <= budget && Some(used) > best_used {
            best = Some((used, sections));
        }
        let is_full = used <= budget && used as f32 >= budget as f32 * FULL_ENOUGH;
        if is_full || bytes < 1.0 || Some(used) == best_used || (attempt >= ATTEMPTS_TO_FILL && best.is_some()) {
            break;
        }
        // Aiming lower with each attempt makes sure that one fits.
        let aim = budget as f32 * 0.985_f32.powi(attempt as i32);
        bytes *= (aim / used.max(1) as f32).min(2.0);
    }
    best.map(|(_, sections)| sections).unwrap_or_default()
}

fn requests(draft: &Draft, context: &WeightContext) -> Vec<SpaceRequest> {
    let mut ages: FxHashMap<EntryKind, Vec<usize>> = FxHashMap::default();
    for entry in &draft.entries {
        ages.entry(entry.kind).or_default().push(entry.age);
    }
    ages.values_mut().for_each(|ages| ages.sort_unstable());
    let newer_of_kind = |entry: &Entry| ages[&entry.kind].partition_point(|age| *age < entry.age);
    draft.entries.iter().map(|entry| SpaceRequest::of(entry, newer_of_kind(entry), context)).collect()
}

/// The bytes for each entry's quotation, or `None` for an entry that is left out.
fn share_out(requests: &[SpaceRequest], bytes: usize) -> Vec<Option<usize>> {
    let at = |level: f32, user_level: f32| rooms(requests, bytes, level, user_level);
    let others_want = size(requests, &at(LEVEL_EXPONENTS.1.exp2(), 0.0));
    let for_user = bytes.saturating_sub(others_want).max((bytes as f32 * MOST_FOR_USER_MESSAGES) as usize);
    let user_level = highest_level(|level| size(requests, &at(0.0, level)) <= for_user);
    let level = highest_level(|level| size(requests, &at(level, level.min(user_level))) <= bytes);
    at(level, level.min(user_level))
}

fn highest_level(fits: impl Fn(f32) -> bool) -> f32 {
    let (mut low, mut high) = LEVEL_EXPONENTS;
    for _ in 0..SEARCH_STEPS {
        let middle = low.midpoint(high);
        if fits(middle.exp2()) {
            low = middle;
        } else {
            high = middle;
        }
    }
    low.exp2()
}

fn rooms(requests: &[SpaceRequest], bytes: usize, level: f32, user_level: f32) -> Vec<Option<usize>> {
    let mut rooms = vec![None; requests.len()];
    // A parent stands before its entries, so going backwards meets it after them.
    for (index, request) in requests.iter().enumerate().rev() {
        let Weight { priority, least, share, most } = request.weight;
        let level = if request.is_user_message { user_level } else { level };
        if priority * level >= 1.0 || rooms[index].is_some() {
            let room = ((share * level) as usize).min(most).max(least.min(bytes / 3));
            rooms[index] = Some(room.min(request.quotation));
            if let Some(parent) = request.parent {
                rooms[parent] = Some(0);
            }
        }
    }
    rooms
}

fn size(requests: &[SpaceRequest], rooms: &[Option<usize>]) -> usize {
    requests.iter().zip(rooms).filter_map(|(request, room)| Some(request.label + (*room)?)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::summary::excerpt::Style;

    fn sentences(topic: &str, count: usize) -> String {
        (0..count).map(|number| format!("This is sentence {number} about the {topic}.\n")).collect()
    }

    fn fitted(entries: impl IntoIterator<Item = (EntryKind, usize, String)>, budget: u64) -> String {
        let mut draft = Draft::default();
        for (kind, age, text) in entries {
            draft.add(Entry::new(kind, age, "- said").quote(Style::Prose, text));
        }
        draft.end_section();
        fit(&draft, budget, &WeightContext { phase: Phase::Idle, focus: &Focus::new(""), follows_story: false })
            .concat()
    }

    #[test]
    fn every_budget_is_kept_and_a_large_one_is_nearly_filled() {
        for budget in [0, 1, 20, 100, 1_000, 3_000] {
            let used =
                tokens::count(&fitted((0..40).map(|age| (EntryKind::Report, age * 9, sentences("한글", 30))), budget));
            assert!(used <= budget && (budget < 1_000 || used * 10 >= budget * 9), "{used} of {budget}");
        }
    }

    #[test]
    fn old_entries_shrink_first_and_detail_goes_before_reports() {
        let entries =
            [(EntryKind::Report, 200, "past"), (EntryKind::Lookup, 200, "detail"), (EntryKind::Report, 30, "present")];
        let text = fitted(entries.map(|(kind, age, topic)| (kind, age, sentences(topic, 60))), 300);
        let [past, detail, present] = ["past", "detail", "present"].map(|topic| text.matches(topic).count());
        assert!(detail == 0 && past > 0 && present > past, "{text}");
    }

    #[test]
    fn neither_a_plan_nor_the_users_messages_crowd_out_the_rest() {
        let messages = (0..200).map(|age| (EntryKind::ShortMessage, age, sentences("wish", 1)));
        let others =
            [(EntryKind::CurrentPlan, 0, sentences("plan", 300)), (EntryKind::Report, 9, sentences("work", 300))];
        let text = fitted(messages.chain(others), 2_000);
        let percent = |topic| text.lines().filter(|line| line.contains(topic)).map(tokens::count).sum::<u64>() / 20;
        assert!(percent("wish") <= 50 && (25..=36).contains(&percent("plan")) && percent("work") >= 8, "{text}");
    }
}
