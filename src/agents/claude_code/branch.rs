//! Lists the messages on the path to the last record, with the agent's compactions between them.

use rustc_hash::FxHashSet;

use super::messages::JoinedMessage;
use super::tree::{Entry, RecordTree};
use super::without_new_summary;
use crate::agents::files::record;
use crate::conversation::{BranchStep, MessageOrigin, OriginalMessage, ResultClearedByAgent};
use crate::format::Role;

pub struct BranchSteps<'a> {
    pub steps: Vec<BranchStep>,
    /// The first reply of the model that is in use, and its step.
    pub model_reply: Option<&'a JoinedMessage>,
    pub model_since: usize,
    messages: &'a [JoinedMessage],
    listed: Vec<bool>,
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

impl<'a> BranchSteps<'a> {
    pub fn collect(tree: &RecordTree, messages: &'a [JoinedMessage]) -> Self {
        let listed = vec![false; messages.len()];
        let mut branch = Self {
            steps: Vec::new(),
            model_reply: None,
            model_since: 0,
            messages,
            listed,
            last_compaction: None,
            earlier_compactions: Vec::new(),
            replies: Vec::new(),
        };
        let path = tree.path_to(tree.leaf);
        let (mut visited, mut on_path) = (vec![false; tree.nodes.len()], vec![false; messages.len()]);
        for node in &path {
            visited[*node] = true;
            if let Some(message) = tree.nodes[*node].entry.leading_message() {
                on_path[message] = true;
            }
        }
        for node in path {
            match &tree.nodes[node].entry {
                Entry::Message(message) | Entry::Results { reply: message, .. } => {
                    branch.add(*message, BranchStep::Message)
                }
                Entry::Copy { kept, cleared, .. } if branch.listed[*kept] => {
                    branch.last_compaction.iter_mut().for_each(|compaction| compaction.is_by_mod = true);
                    branch.keep(*kept);
                    if let Some(result) = cleared {
                        BranchStep::push_cleared(&mut branch.steps, *result);
                    }
                }
                Entry::Copy { kept, .. } => branch.add(*kept, BranchStep::Message),
                Entry::Boundary(preserved) => branch.add_compaction(preserved),
                Entry::Link => {
                    let skipped = tree.skipped_at(node, &mut visited);
                    for message in skipped.into_iter().filter_map(|node| tree.nodes[node].entry.leading_message()) {
                        if !on_path[message] {
                            branch.add(message, BranchStep::OutOfContext);
                        }
                    }
                }
            }
        }
        branch.finish_last_compaction();
        let is_removed = without_new_summary::is_removed;
        branch.model_since -= branch.steps[..branch.model_since].iter().filter(|step| is_removed(step)).count();
        branch.steps.retain(|step| !is_removed(step));
        branch
    }

    fn add(&mut self, index: usize, step_of: fn(OriginalMessage) -> BranchStep) {
        if std::mem::replace(&mut self.listed[index], true) {
            return;
        }
        let message = &self.messages[index];
        let compaction = self.last_compaction.as_ref().map(|compaction| &mut self.steps[compaction.step]);
        match (step_of(message.original.clone()), compaction) {
            (BranchStep::Message(summary), Some(BranchStep::Compacted { opening, .. }))
                if summary.origin == MessageOrigin::Summary && opening.is_empty() =>
            {
                opening.push(summary);
            }
            (step @ BranchStep::Message(_), _) => {
                let same_model =
                    |earlier: &JoinedMessage| (&earlier.model, earlier.window) == (&message.model, message.window);
                if message.model.is_some() && !self.model_reply.is_some_and(same_model) {
                    (self.model_reply, self.model_since) = (Some(message), self.steps.len());
                }
                let view = &message.original.message.view;
                let is_by_model = view.role == Role::Assistant && message.original.origin != MessageOrigin::Host;
                if is_by_model && !(view.text.is_empty() && view.calls.is_empty()) {
                    self.replies.push(index);
                }
                self.steps.push(step);
                self.steps.extend(record::report_step(message.report));
            }
            (step, _) => self.steps.push(step),
        }
        for follower in message.results.iter().chain(&message.unchained_followers) {
            self.add(*follower, step_of);
        }
    }

    fn add_compaction(&mut self, preserved: &[usize]) {
        self.finish_last_compaction();
        let (step, replies_before) = (self.steps.len(), self.replies.len());
        self.last_compaction =
            Some(LastCompaction { step, replies_before, kept: FxHashSet::default(), is_by_mod: false });
        self.steps.push(BranchStep::Compacted { opening: Vec::new(), kept: Vec::new() });
        for message in preserved {
            if self.listed[*message] {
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
            without_new_summary::correct_steps(&mut self.steps[first..], last.step - first);
            return drop_repeated_clearings(&mut self.steps, last.step);
        }
        drop_repeated_clearings(&mut self.steps, last.step);
        let last_dropped = self.replies[..last.replies_before].iter().rposition(|reply| !last.kept.contains(reply));
        // Our mod also keeps some early rows, such as the calls that loaded tools. They do not count as kept, since all
        // that follows the first kept message is taken for the tail, which no summary needs to cover.
        if let (true, Some(dropped), BranchStep::Compacted { kept, .. }) =
            (last.is_by_mod, last_dropped, &mut self.steps[last.step])
        {
            kept.retain(|id| *id > self.messages[self.replies[dropped]].original.id);
        }
        let replies_before_tail = last_dropped.map_or(0, |dropped| dropped + 1);
        self.earlier_compactions.push(EarlierCompaction { step: last.step, replies_before_tail });
    }

    /// `None` if `last` really summarised. Otherwise its context opens as an earlier one did, and reaches as far back.
    fn compactions_that_stand(&self, last: &LastCompaction) -> Option<usize> {
        let summary_at = |step: usize| match &self.steps[step] {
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
            && let BranchStep::Compacted { kept, .. } = &mut self.steps[compaction.step]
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
