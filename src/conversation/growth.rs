//! Takes the newest steps of a followed file into the state, at a cost that does not depend on the earlier ones.
//!
//! This covers messages and usage reports, which are nearly all that an agent writes. For anything else it gives up,
//! and the caller builds the state again from the whole branch.

use std::collections::VecDeque;

use super::append::BatchBuilder;
use super::meter::Meter;
use super::{
    ActiveBranch, BranchStep, Conversation, FileIdMap, LogEntry, MessageFlag, MessageId, OriginalMessage, TokensByRole,
    placeholder,
};
use crate::format::Role;

/// A new record can change a message a few steps back, as when it adds a result to those of parallel calls.
const MOST_REVERSIBLE_STEPS: usize = 128;

/// What is needed to go on from the steps that a state has taken in.
#[derive(Default)]
pub struct IncrementalBranchReader {
    /// The branch without its steps.
    head: ActiveBranch,
    step_count: usize,
    /// The length of the history when it was last built from the whole branch.
    built_length: usize,
    /// One for each of the last steps, oldest first.
    states_before_steps: VecDeque<StateBeforeStep>,
    /// As the file's steps left it. Our own entries are applied after those, and must not affect the next report.
    meter: Meter,
    /// One of our entries has named another model.
    model_was_set: bool,
}

/// What a step changes, as it was before.
struct StateBeforeStep {
    length: usize,
    meter: Meter,
    tokens_by_role: TokensByRole,
    reported_through: usize,
    last_message: MessageId,
    /// The position of a reply, and the tokens of hidden thinking that a report added to it.
    hidden_thinking: Option<(usize, u64)>,
}

pub struct AddedMessages {
    /// The history is as it was before this position.
    pub first_position: usize,
    pub originals: Vec<OriginalMessage>,
}

impl IncrementalBranchReader {
    /// `state` has taken in all of `branch`, and `overlay` holds our entries that it is about to get.
    pub fn new(branch: ActiveBranch, state: &Conversation, mut overlay: impl Iterator<Item = LogEntry>) -> Self {
        Self {
            step_count: branch.steps.len(),
            head: ActiveBranch { steps: Vec::new(), ..branch },
            built_length: state.history.len(),
            states_before_steps: VecDeque::new(),
            meter: state.meter.clone(),
            model_was_set: overlay.any(
                |entry| matches!(entry, LogEntry::Updated { options, .. } if options.model != state.options.model),
            ),
        }
    }

    /// Gives a state that has our entries the meter of the file, so that it is the same however the file was read.
    pub fn set_meter_of(&self, state: &mut Conversation) {
        let mut meter = self.meter.clone();
        if self.model_was_set {
            meter.set_model(state.model());
        }
        state.meter = meter;
    }

    /// Replaces the steps from `first_step` on by those of `branch`. If that gives `None`, the states are of no more use.
    pub fn advance(
        &mut self,
        (actual, with_fork): (&mut Conversation, Option<&mut Conversation>),
        first_step: usize,
        branch: &ActiveBranch,
        ids: &FileIdMap,
    ) -> Option<AddedMessages> {
        let (old, new) = (&self.head, branch);
        if (&old.model, old.model_since, old.window, &old.agent_windows)
            != (&new.model, new.model_since, new.window, &new.agent_windows)
        {
            return None;
        }
        actual.meter = self.meter.clone();
        let mut added = AddedMessages { first_position: actual.history.len(), originals: Vec::new() };
        for _ in first_step..self.step_count {
            let before_step = self.states_before_steps.pop_back()?;
            added.first_position = added.first_position.min(before_step.first_position());
            before_step.restore(actual);
        }
        for step in &branch.steps {
            let entry = self.entry_for(step, actual, ids, &mut added.originals)?;
            let before_step = StateBeforeStep::apply(entry, actual);
            added.first_position = added.first_position.min(before_step.first_position());
            if self.states_before_steps.len() == MOST_REVERSIBLE_STEPS {
                self.states_before_steps.pop_front();
            }
            self.states_before_steps.push_back(before_step);
        }
        // Our rewrites may have changed or summarised an older message.
        if added.first_position < self.built_length {
            return None;
        }
        (self.step_count, self.meter) = (first_step + branch.steps.len(), actual.meter.clone());
        self.set_meter_of(actual);
        if let Some(with_fork) = with_fork {
            copy_messages(actual, with_fork, added.first_position);
            self.set_meter_of(with_fork);
        }
        Some(added)
    }

    /// The entry that `plan_branch` makes of this step, if it makes that one alone.
    fn entry_for(
        &self,
        step: &BranchStep,
        state: &Conversation,
        ids: &FileIdMap,
        originals: &mut Vec<OriginalMessage>,
    ) -> Option<LogEntry> {
        let mut builder = BatchBuilder::new(state);
        match step {
            BranchStep::Message(original) => builder.add(ids.renumbered_if_new(original)?),
            BranchStep::OutOfContext(original) => builder.add_out_of_context(ids.renumbered_if_new(original)?),
            BranchStep::Report(report) => {
                let last_reply = state.history.from(self.built_length).iter().rposition(|message| {
                    message.header.role == Role::Assistant && !message.header.is(MessageFlag::OutOfContext)
                })?;
                return Some(LogEntry::Report {
                    report: *report,
                    through: self.built_length + last_reply + 1,
                    current: true,
                });
            }
            BranchStep::Compacted { .. } | BranchStep::ResultsCleared(_) => return None,
        }
        let batch = builder.finish();
        // A placeholder of ours can show that the file is a fork, whose ids begin later.
        if batch.originals.iter().any(|original| placeholder::any_in(&original.message.view)) {
            return None;
        }
        originals.extend(batch.originals);
        match <[LogEntry; 1]>::try_from(batch.entries) {
            // A summary of ours lists pins, and says where the ids go on.
            Ok([LogEntry::Message(header)]) if !header.is(MessageFlag::Summary) => Some(LogEntry::Message(header)),
            _ => None,
        }
    }
}

impl StateBeforeStep {
    fn apply(entry: LogEntry, state: &mut Conversation) -> Self {
        let mut before_step = Self {
            length: state.history.len(),
            meter: state.meter.clone(),
            tokens_by_role: state.tokens_by_role,
            reported_through: state.reported_through,
            last_message: state.last_ids.message,
            hidden_thinking: None,
        };
        match entry {
            LogEntry::Report { report, through, current } => {
                before_step.hidden_thinking = state.take_report(report, through, current);
            }
            message => state.apply(message),
        }
        before_step
    }

    fn restore(self, state: &mut Conversation) {
        state.history.truncate(self.length);
        if let Some((position, tokens)) = self.hidden_thinking {
            state.history.range_mut(position, position + 1)[0].hidden_thinking -= tokens;
        }
        (state.meter, state.tokens_by_role) = (self.meter, self.tokens_by_role);
        (state.reported_through, state.last_ids.message) = (self.reported_through, self.last_message);
    }

    fn first_position(&self) -> usize {
        self.hidden_thinking.map_or(self.length, |(position, _)| position)
    }
}

/// Gives the pending fork the agent's messages from `position` on, as its rewrites would have left them.
fn copy_messages(actual: &Conversation, with_fork: &mut Conversation, position: usize) {
    for message in with_fork.history.from(position) {
        with_fork.tokens_by_role -= message.tokens_by_role();
    }
    with_fork.history.continue_like(&actual.history, position);
    with_fork.rewrites.extend_pending(&mut with_fork.history, position);
    for message in with_fork.history.from(position) {
        with_fork.tokens_by_role += message.tokens_by_role();
    }
    (with_fork.reported_through, with_fork.last_ids.message) = (actual.reported_through, actual.last_ids.message);
}
