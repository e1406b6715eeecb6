//! The summariser that needs no model. It only quotes and counts, always from the originals.

mod action;
mod checklist;
mod current;
mod digest;
mod earlier;
mod excerpt;
mod failures;
mod files;
mod focus;
mod intent;
mod names;
mod outcome;
mod page;
mod pasted;
mod paths;
mod pending;
mod plan;
mod rules;
mod setting;
mod shell;
mod standing;
mod story;
mod words;

use digest::Digest;
use standing::Standing;

use super::sections::Sections;
use crate::conversation::{OriginalMessage, Phase, Workflow};
use crate::tokens;

/// What a summary is made from.
pub struct SummaryInput {
    /// Every original before the cut, from the conversation's first message.
    pub history: Vec<OriginalMessage>,
    /// The opening of the agent's last own compaction.
    pub inherited: Vec<OriginalMessage>,
    /// What stays in the context.
    pub tail: Vec<OriginalMessage>,
    /// The workspace's folder.
    pub folder: Option<String>,
    pub workflow: Workflow,
    pub instructions: Option<String>,
}

/// Percent of the budget that the sections may take. The files get what is left.
struct Shares {
    failures: u64,
    story: u64,
    pending: u64,
    current: u64,
}

const INTENT_SHARE: u64 = 12;
const SETTING_SHARE: u64 = 4;
const NEXT_STEP_SHARE: u64 = 4;
const USUAL_WORDS_SHARE: u64 = 18;
const MOST_WORDS_SHARE: u64 = 55;
const LEAST_FILES_SHARE: u64 = 12;

impl Shares {
    fn of(phase: Phase, has_instructions: bool) -> Self {
        let (failures, story, pending, current) = match phase {
            Phase::Idle | Phase::GoalActive => (7, 19, 7, 16),
            Phase::Clarifying | Phase::GoalDrafting => (3, 32, 10, 12),
            Phase::GoalVerifying => (18, 10, 8, 18),
            Phase::Reviewing => (5, 32, 6, 18),
        };
        Self { failures, story: story + if has_instructions { 10 } else { 0 }, pending, current }
    }
}

/// The text under the nine headings takes at most `budget` tokens.
pub fn summarise(input: &SummaryInput, budget: u64) -> Sections {
    let digest = Digest::of(input);
    let (rules, failures) = (rules::find(&digest), failures::find(&digest));
    let standing = Standing::new(&digest, &failures);
    let shares = Shares::of(input.workflow.phase, input.instructions.is_some());
    let share = |percent: u64| budget * percent / 100;
    let mut sheet = Sheet { sections: Sections::default(), room: budget };

    let words = |usual: u64, most: u64| words::write(&digest, &rules, usual, most);
    sheet.write(6, share(MOST_WORDS_SHARE), |most| words(share(USUAL_WORDS_SHARE), most));
    sheet.write(1, share(INTENT_SHARE), |room| intent::write(&digest, &rules, room));
    // Where the user's words took more than usual, the other sections shrink together.
    let scale = sheet.room.min(share(75));
    let share = |percent: u64| scale * percent / 75;
    let writers: [(usize, u64, Writer); 6] = [
        (8, shares.current, &|room| current::write(&standing, room)),
        (7, shares.pending, &|room| pending::write(&standing, room)),
        (4, shares.failures, &|room| failures::write(&digest, &failures, room)),
        (9, NEXT_STEP_SHARE, &|room| pending::write_next_step(&standing, room)),
        (2, SETTING_SHARE, &|room| setting::write(&digest, room)),
        (5, shares.story, &|room| story::write(&digest, room)),
    ];
    for (number, percent, writer) in writers {
        sheet.write(number, share(percent).min(sheet.room.saturating_sub(share(LEAST_FILES_SHARE))), writer);
    }
    let told = sheet.sections.0.join("\n");
    sheet.write(3, budget, |room| files::write(&digest, &names::rank(&digest), &told, room));

    // What the files did not need goes round once more.
    if sheet.room > budget / 20 {
        sheet.extend(6, sheet.room * 3 / 4, |room| words(room, room));
        sheet.extend(1, sheet.room / 2, |room| intent::write(&digest, &rules, room));
        writers.into_iter().for_each(|(number, _, writer)| sheet.extend(number, sheet.room / 2, writer));
        sheet.extend(6, sheet.room, |room| words(room, room));
    }
    sheet.sections
}

/// Writes a section within the room that it is given.
type Writer<'a> = &'a dyn Fn(u64) -> String;

struct Sheet {
    sections: Sections,
    room: u64,
}

impl Sheet {
    fn write(&mut self, number: usize, most: u64, writer: impl FnOnce(u64) -> String) {
        let most = most.min(self.room);
        let text = writer(most);
        // Pieces counted apart can come to a token more when joined.
        let text = tokens::head(&text, most);
        self.room -= tokens::count(text);
        self.sections.0[number - 1] = text.to_owned();
    }

    /// Writes a section anew, with `more` room than it has taken.
    fn extend(&mut self, number: usize, more: u64, writer: impl FnOnce(u64) -> String) {
        let before = std::mem::take(&mut self.sections.0[number - 1]);
        let taken = tokens::count(&before);
        self.room += taken;
        self.write(number, taken + more, |room| {
            Some(writer(room)).filter(|text| text.len() >= before.len()).unwrap_or(before)
        });
    }
}

/// What code adds to a model's summary.
pub struct Facts<'a> {
    digest: Digest<'a>,
    rules: Vec<rules::Rule>,
}

impl<'a> Facts<'a> {
    pub fn of(input: &'a SummaryInput) -> Self {
        let digest = Digest::of(input);
        Self { rules: rules::find(&digest), digest }
    }

    /// Section 6, within `budget` tokens.
    pub fn user_messages(&self, budget: u64) -> String {
        words::write(&self.digest, &self.rules, budget, budget)
    }

    /// The files that were changed and read, within `budget` tokens.
    pub fn files(&self, budget: u64) -> String {
        let root = if self.digest.root.is_empty() { String::new() } else { setting::root_line(&self.digest) + "\n" };
        let list = files::write(&self.digest, &[], "", budget.saturating_sub(tokens::count(&root)));
        if list.is_empty() { list } else { root + &list }
    }
}

/// The user's standing rules, and the errors with their fixes, as notes of one line each.
pub fn lessons(input: &SummaryInput) -> Vec<String> {
    let digest = Digest::of(input);
    let rules = rules::find(&digest).into_iter().map(|rule| format!("The user's rule: {}", rule.text));
    let fixes = failures::find(&digest).into_iter().filter(|failure| failure.is_lesson(&digest));
    rules.chain(fixes.map(|failure| failure.describe(&digest, false))).collect()
}
