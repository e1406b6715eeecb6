//! What each kind of entry is worth. Every weight of the allocator stands here.
//!
//! The allocator raises one level until the budget is spent. An entry appears once
//! `priority × freshness × level` reaches 1, and then gets `share × freshness × level` bytes, but no fewer than
//! `least` and no more than `most`. The level is about 1 for a full window and the default budget.

use crate::conversation::Phase;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum EntryKind {
    Heading,
    State,
    LatestMessage,
    FirstMessage,
    OpeningMessage,
    RuleMessage,
    ShortMessage,
    LongMessage,
    Nod,
    Answer,
    RequestReminder,
    EarlierRequestReminder,
    TurnOpening,
    CurrentPlan,
    EarlierPlan,
    OnlyRecord,
    EarlierSummary,
    LatestReport,
    BasisOfWork,
    WorkReport,
    Report,
    Proposal,
    Explanation,
    Finding,
    Remark,
    Announcement,
    SubagentReport,
    Commit,
    Run,
    Lookup,
    RepositoryLookup,
    Read,
    EditStep,
    ChangedFile,
    Edit,
    MainEdit,
    TestEdit,
    ReadFiles,
    KnownCommand,
    OpenFailure,
    PastFailure,
    Task,
    Background,
    LatestCheck,
    Checklist,
}

/// What an entry's weight depends on, besides its kind.
#[derive(Debug, Clone, Copy)]
pub struct WeightFactors {
    /// The steps that followed: messages of the user, remarks and tool calls.
    pub age: usize,
    pub newer_of_kind: usize,
    /// The length of the text to quote.
    pub bytes: usize,
    pub phase: Phase,
    /// The user's instructions name something in it.
    pub is_in_focus: bool,
    /// A model's text stands above it.
    pub follows_story: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Weight {
    pub priority: f32,
    pub least: usize,
    pub share: f32,
    pub most: usize,
}

/// The `least` of an entry that is quoted whole. No entry's `least` counts for more than a third of the budget.
const WHOLE: usize = usize::MAX;
/// The half-life of what does not age.
const LASTING: f32 = f32::MAX;
/// The user's messages take no more than this part of the budget, unless nothing else wants the room.
pub const MOST_FOR_USER_MESSAGES: f32 = 0.5;
/// The last steps are what the next one continues, so they are nearly whole, and appear at any budget.
/// The newest is worth this much more, and the gain falls to a half with each `LAST_STEPS`.
const LAST_STEP_GAIN: f32 = 2.5;
const LAST_STEPS: f32 = 4.0;
/// An output up to this length is an answer, such as a port or a path, and costs little.
const BRIEF_OUTPUT_BYTES: usize = 240;
const BRIEF_OUTPUT_FACTOR: f32 = 1.5;
/// A model's story retells the reports well, and commands, outputs and the last steps badly.
const RETOLD_FACTOR: f32 = 0.5;
/// A rule holds until it is withdrawn, so a message that may state one stops ageing here.
const LEAST_RULE_FRESHNESS: f32 = 0.7;
/// A longer report has more to say, and gets more room, though not in proportion.
const USUAL_REPORT_BYTES: f32 = 900.0;
/// For what the phase or the user's instructions ask to keep.
const STRESS_FACTOR: f32 = 3.0;

impl EntryKind {
    pub fn weight(self, factors: WeightFactors) -> Weight {
        let WeightFactors { age, newer_of_kind, bytes, phase, is_in_focus, follows_story } = factors;
        // The half-life is the age at which freshness has fallen to a half.
        let (priority, least, share, most, half_life) = match self {
            // A heading appears only with an entry below it.
            Self::Heading => (0.0, 0, 0.0, 0, LASTING),
            // These lines are short, and the next step depends on them.
            Self::State => (60.0, 160, 300.0, 600, LASTING),

            // Nothing else can tell what the user wants, and the latest message is the task.
            Self::LatestMessage => (100_000.0, WHOLE, 4_000.0, WHOLE, LASTING),
            // The first messages set the terms of the work, in whatever language.
            Self::FirstMessage => (1_000.0, 200, 1_500.0, WHOLE, LASTING),
            Self::OpeningMessage => (300.0, 500, 1_500.0, WHOLE, LASTING),
            Self::RuleMessage => (90.0, 300, 900.0, WHOLE, 60.0),
            Self::ShortMessage | Self::Answer => (80.0, 500, 1_500.0, WHOLE, 60.0),
            // Most of a long message is pasted, and that part goes first.
            Self::LongMessage => (80.0, 360, 1_200.0, WHOLE, 60.0),
            // "Go on" says little once it is old.
            Self::Nod => (30.0, 100, 100.0, WHOLE, 60.0),
            // These three repeat the start of a message that section 6 has whole.
            Self::RequestReminder => (20.0, 100, 200.0, 300, LASTING),
            Self::EarlierRequestReminder => (5.0, 100, 200.0, 300, LASTING),
            Self::TurnOpening => (4.0, 40, 90.0, 160, 15.0),

            // A plan is what the user agreed to, and each of its steps is needed until it is carried out.
            Self::CurrentPlan => (50.0, WHOLE, 0.0, 0, LASTING),
            Self::EarlierPlan => (12.0, 250, 2_200.0, 6_000, 60.0),
            // Where a file begins with a summary, nothing else tells of the work before it.
            Self::OnlyRecord => (100.0, 600, 8_000.0, WHOLE, 300.0),
            Self::EarlierSummary => (6.0, 400, 2_000.0, 6_000, 150.0),

            // The agent has summarised each turn itself, in the reply that closed it.
            Self::LatestReport => (100.0, 400, 4_000.0, 8_000, 100.0),
            // After "go and do that", the reply before it is the plan, however long the work has taken.
            Self::BasisOfWork => (100.0, 400, 5_000.0, 8_000, LASTING),
            // A turn that changed files still shapes the code long after an answer to a question has been used.
            Self::WorkReport => (14.0, 220, 1_100.0, 6_000, 150.0),
            Self::Report => (10.0, 170, 1_100.0, 6_000, 60.0),
            // Without the question, the short answer that follows it would mean nothing.
            Self::Proposal => (13.0, 220, 1_100.0, 6_000, 60.0),
            // Remarks between calls hold causes and decisions, most of which the closing reply repeats.
            // The first words after a failure or an objection say what was wrong, and what is done about it.
            Self::Explanation => (9.0, 190, 500.0, 2_000, 100.0),
            Self::Finding => (5.0, 150, 450.0, 2_000, 50.0),
            Self::Remark => (2.8, 150, 400.0, 2_000, 25.0),
            Self::Announcement => (2.0, 160, 200.0, 400, 4.0),
            Self::SubagentReport => (6.0, 200, 1_000.0, 5_000, 50.0),

            // Detail ages fastest. It can be looked up again, and the reports say what came of it.
            Self::Commit => (8.0, 120, 120.0, 200, 80.0),
            Self::Run => (4.5, 130, 450.0, 3_000, 35.0),
            Self::Lookup => (3.0, 130, 400.0, 1_500, 20.0),
            // What git showed of branches, commits and merges is state, and no edit repeats it.
            Self::RepositoryLookup => (5.0, 150, 400.0, 1_500, 120.0),
            Self::Read => (2.0, 80, 300.0, 400, 4.0),
            Self::EditStep => (3.0, 0, 0.0, 0, 8.0),

            // A path costs little, and a change that is forgotten cannot be searched for.
            Self::ChangedFile => (100.0, 0, 0.0, 0, 150.0),
            Self::Edit => (4.5, 150, 500.0, 4_000, 50.0),
            // New code, whose signatures later work calls, the largest edit of a file, and an edit that answers a failure.
            Self::MainEdit => (8.0, 200, 750.0, 6_000, 120.0),
            // Other code does not call a test, so its name is enough.
            Self::TestEdit => (4.5, 130, 350.0, 1_500, 60.0),
            Self::ReadFiles => (2.0, 150, 250.0, 600, LASTING),
            // A command's flags and variables took tries to find.
            Self::KnownCommand => (6.0, 0, 0.0, 0, 100.0),

            Self::OpenFailure => (50.0, 300, 1_200.0, 5_000, 100.0),
            // It keeps the agent from trying the same again.
            Self::PastFailure => (7.0, 130, 350.0, 1_200, 80.0),
            // The agent must not start a second server, but one from long ago has probably been stopped.
            Self::Background => (15.0, 0, 0.0, 0, 40.0),
            // Whether the last change works is the first thing to know.
            Self::LatestCheck => (25.0, 80, 350.0, 1_500, 60.0),
            Self::Task => (40.0, 160, 300.0, 600, LASTING),
            Self::Checklist => (40.0, 250, 900.0, 2_600, 60.0),
        };
        let mut freshness = 1.0 / (1.0 + age as f32 / half_life);
        freshness /= 1.0 + newer_of_kind as f32 / self.crowd();
        if self == Self::RuleMessage {
            freshness = freshness.max(LEAST_RULE_FRESHNESS);
        }
        if is_in_focus {
            freshness = STRESS_FACTOR;
        } else if self.is_stressed_in(phase) {
            freshness *= STRESS_FACTOR;
        }
        let length_factor = match self {
            Self::WorkReport | Self::Report | Self::Proposal => {
                (bytes as f32 / USUAL_REPORT_BYTES).sqrt().clamp(0.8, 1.8)
            }
            _ => 1.0,
        };
        if half_life < LASTING && !self.is_user_message() {
            freshness *= 1.0 + LAST_STEP_GAIN * (-(age as f32) / LAST_STEPS).exp2();
        }
        if follows_story && self.is_retold_by_model() {
            freshness *= RETOLD_FACTOR;
        }
        let is_brief_output = matches!(self, Self::Run | Self::Lookup) && (1..=BRIEF_OUTPUT_BYTES).contains(&bytes);
        let priority = if is_brief_output { priority * BRIEF_OUTPUT_FACTOR } else { priority };
        Weight { priority: priority * freshness, least, share: share * freshness * length_factor, most }
    }

    /// With this many newer entries of its kind, an entry is worth half. Otherwise a session with a hundred
    /// failed test runs would be summarised as nothing else.
    fn crowd(self) -> f32 {
        match self {
            Self::PastFailure | Self::RepositoryLookup => 5.0,
            Self::Explanation | Self::TestEdit | Self::KnownCommand | Self::Commit => 10.0,
            Self::Edit | Self::MainEdit | Self::Run | Self::Lookup => 25.0,
            _ => f32::MAX,
        }
    }

    fn is_retold_by_model(self) -> bool {
        matches!(self, Self::WorkReport | Self::Report | Self::Proposal | Self::PastFailure | Self::ReadFiles)
            || matches!(self, Self::EarlierPlan | Self::EarlierSummary | Self::EarlierRequestReminder)
    }

    fn is_stressed_in(self, phase: Phase) -> bool {
        match phase {
            Phase::Idle => false,
            Phase::Clarifying | Phase::GoalDrafting => {
                matches!(self, Self::Proposal | Self::Answer | Self::Finding | Self::Remark)
            }
            Phase::GoalActive => matches!(self, Self::Task | Self::Checklist | Self::Commit),
            Phase::GoalVerifying => matches!(self, Self::Run | Self::OpenFailure | Self::PastFailure),
            Phase::Reviewing => matches!(self, Self::Finding | Self::Remark | Self::SubagentReport | Self::ReadFiles),
        }
    }

    pub fn is_user_message(self) -> bool {
        matches!(self, Self::LatestMessage | Self::FirstMessage | Self::OpeningMessage | Self::RuleMessage)
            || matches!(self, Self::ShortMessage | Self::LongMessage | Self::Nod)
    }
}
