//! Lists the messages on the path to the last record, with the agent's compactions between them.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::messages::JoinedMessage;
use super::path::ActivePath;
use super::tree::{Entry, RecordTree};
use super::without_new_summary;
use crate::agents::files::record;
use crate::agents::files::tracked_vec::TrackedVec;
use crate::conversation::{BranchStep, MessageOrigin, OriginalMessage, ResultClearedByAgent};
use crate::format::Role;

#[derive(Default)]
pub struct BranchSteps {
    pub steps: TrackedVec<BranchStep>,
    /// The first reply of the model that is in use, and its step.
    pub model_reply: Option<usize>,
    pub model_since: usize,
    /// The messages that have a step.
    pub messages: IndexSet<usize, FxBuildHasher>,
    /// The records beside the path that the agent has lost.
    pub skipped_nodes: IndexSet<usize, FxBuildHasher>,
    /// The steps depend only on the records and the messages with lower indices than these.
    pub nodes_read: usize,
    pub messages_read: usize,
}

/// Adds the steps of records in the order of the path. To read a compaction, it must have begun at the root.
pub struct StepLister<'a> {
    pub branch: &'a mut BranchSteps,
    tree: &'a RecordTree,
    messages: &'a [JoinedMessage],
    path: &'a ActivePath,
    last_compaction: Option<LastCompaction>,
    /// The compactions before that one which have not been undone.
    earlier_compactions: Vec<EarlierCompaction>,
    /// The replies on the branch that a mod would keep if they were in its tail.
    replies: Vec<usize>,
}

struct LastCompaction {
    step: usize,
    replies_before: usize,
    /// The messages that it has kept so far.
    kept: FxHashSet<usize>,
    is_by_mod: bool,
}

struct EarlierCompaction {
    step: usize,
    replies_before_tail: usize,
}

impl<'a> StepLister<'a> {
    pub fn new(
        branch: &'a mut BranchSteps,
        tree: &'a RecordTree,
        messages: &'a [JoinedMessage],
        path: &'a ActivePath,
    ) -> Self {
        Self {
            branch,
            tree,
            messages,
            path,
            last_compaction: None,
            earlier_compactions: Vec::new(),
            replies: Vec::new(),
        }
    }

    pub fn add_record(&mut self, node: usize) {
        self.branch.nodes_read = self.branch.nodes_read.max(node + 1);
        match &self.tree.nodes[node].entry {
            Entry::Message(message) | Entry::Results { reply: message, .. } => self.add(*message, BranchStep::Message),
            Entry::Copy { kept, cleared, .. } if self.branch.messages.contains(kept) => {
                self.last_compaction.iter_mut().for_each(|compaction| compaction.is_by_mod = true);
                self.keep(*kept);
                if let Some(result) = cleared {
                    BranchStep::push_cleared(self.branch.steps.all_mut(), *result);
                }
            }
            Entry::Copy { kept, .. } => self.add(*kept, BranchStep::Message),
            Entry::Boundary(preserved) => self.add_compaction(preserved),
            Entry::Link => self.add_skipped_at(node),
        }
    }

    /// Call this after the last record that belongs to a compaction.
    pub fn finish_compactions(&mut self) {
        self.finish_last_compaction();
        let BranchSteps { steps, model_since, .. } = self.branch;
        *model_since -= steps[..*model_since].iter().filter(|step| without_new_summary::is_removed(step)).count();
        steps.all_mut().retain(|step| !without_new_summary::is_removed(step));
    }

    fn add_skipped_at(&mut self, link: usize) {
        let is_new = |node| !self.path.nodes.contains(&node) && self.branch.skipped_nodes.insert(node);
        for node in self.tree.skipped_at(link, is_new) {
            self.branch.nodes_read = self.branch.nodes_read.max(node + 1);
            let Some(message) = self.tree.nodes[node].entry.leading_message() else { continue };
            self.branch.messages_read = self.branch.messages_read.max(message + 1);
            if !self.path.has_message(message) {
                self.add(message, BranchStep::OutOfContext);
            }
        }
    }

    fn add(&mut self, index: usize, step_of: fn(OriginalMessage) -> BranchStep) {
        if !self.branch.messages.insert(index) {
            return;
        }
        self.branch.messages_read = self.branch.messages_read.max(index + 1);
        let message = &self.messages[index];
        let compaction = self.last_compaction.as_ref().map(|compaction| &mut self.branch.steps[compaction.step]);
        match (step_of(message.original.clone()), compaction) {
            (BranchStep::Message(summary), Some(BranchStep::Compacted { opening, .. }))
                if summary.origin == MessageOrigin::Summary && opening.is_empty() =>
            {
                opening.push(summary);
            }
            (step @ BranchStep::Message(_), _) => {
                let same_model =
                    |earlier: &JoinedMessage| (&earlier.model, earlier.window) == (&message.model, message.window);
                if message.model.is_some()
                    && !self.branch.model_reply.is_some_and(|earlier| same_model(&self.messages[earlier]))
                {
                    (self.branch.model_reply, self.branch.model_since) = (Some(index), self.branch.steps.len());
                }
                let view = &message.original.message.view;
                let is_by_model = view.role == Role::Assistant && message.original.origin != MessageOrigin::Host;
                if is_by_model && !(view.text.is_empty() && view.calls.is_empty()) {
                    self.replies.push(index);
                }
                self.branch.steps.push(step);
                self.branch.steps.extend(record::report_step(message.report));
            }
            (step, _) => self.branch.steps.push(step),
        }
        for follower in message.results.iter().chain(&message.unchained_followers) {
            self.add(*follower, step_of);
        }
    }

    fn add_compaction(&mut self, preserved: &[usize]) {
        self.finish_last_compaction();
        let (step, replies_before) = (self.branch.steps.len(), self.replies.len());
        self.last_compaction =
            Some(LastCompaction { step, replies_before, kept: FxHashSet::default(), is_by_mod: false });
        self.branch.steps.push(BranchStep::Compacted { opening: Vec::new(), kept: Vec::new() });
        for message in preserved {
            if self.branch.messages.contains(message) {
                self.keep(*message);
            }
        }
    }

    fn finish_last_compaction(&mut self) {
        let Some(last) = self.last_compaction.take() else { return };
        if last.is_by_mod
            && let Some(standing) = self.compactions_that_stand(&last)
        {
            self.earlier_compactions.truncate(standing);
            let first = self.earlier_compactions.last().map_or(0, |compaction| compaction.step + 1);
            without_new_summary::correct_steps(&mut self.branch.steps.all_mut()[first..], last.step - first);
            return drop_repeated_clearings(self.branch.steps.all_mut(), last.step);
        }
        drop_repeated_clearings(self.branch.steps.all_mut(), last.step);
        let last_dropped = self.replies[..last.replies_before].iter().rposition(|reply| !last.kept.contains(reply));
        // Our mod also keeps some early rows, such as the calls that loaded tools. They do not count as kept, since all
        // that follows the first kept message is taken for the tail, which no summary needs to cover.
        if let (true, Some(dropped), BranchStep::Compacted { kept, .. }) =
            (last.is_by_mod, last_dropped, &mut self.branch.steps[last.step])
        {
            kept.retain(|id| *id > self.messages[self.replies[dropped]].original.id);
        }
        let replies_before_tail = last_dropped.map_or(0, |dropped| dropped + 1);
        self.earlier_compactions.push(EarlierCompaction { step: last.step, replies_before_tail });
    }

    /// `None` if `last` really summarised. Otherwise its context opens as an earlier one did, and reaches as far back.
    fn compactions_that_stand(&self, last: &LastCompaction) -> Option<usize> {
        let summary_at = |step: usize| match &self.branch.steps[step] {
            BranchStep::Compacted { opening, .. } => opening.first().map(|summary| summary.message.view.text.trim()),
            _ => None,
        };
        let standing = match summary_at(last.step) {
            None => 0,
            summary => self.earlier_compactions.iter().rposition(|earlier| summary_at(earlier.step) == summary)? + 1,
        };
        let tail_start = self.earlier_compactions[..standing].last().map_or(0, |earlier| earlier.replies_before_tail);
        let reaches_back = tail_start >= last.replies_before
            || self.replies[..=tail_start].iter().any(|reply| last.kept.contains(reply));
        reaches_back.then_some(standing)
    }

    fn keep(&mut self, index: usize) {
        if let Some(compaction) = &mut self.last_compaction
            && let BranchStep::Compacted { kept, .. } = &mut self.branch.steps[compaction.step]
            && compaction.kept.insert(index)
        {
            let with_results = std::iter::once(index).chain(self.messages[index].results);
            kept.extend(with_results.map(|message| self.messages[message].original.id));
        }
    }
}

/// The copies after a boundary also have the placeholders of earlier clearings, which are no new ones.
fn drop_repeated_clearings(steps: &mut [BranchStep], boundary: usize) {
    let (before, after) = steps.split_at_mut(boundary);
    let key = |result: &ResultClearedByAgent| (result.message, result.index, result.shortened_to.is_some());
    for step in after {
        if let BranchStep::ResultsCleared(results) = step
            && !results.is_empty()
        {
            let known: FxHashSet<_> = without_new_summary::cleared_results(before).map(key).collect();
            results.retain(|result| !known.contains(&key(result)));
        }
    }
}
