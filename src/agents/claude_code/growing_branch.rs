//! Keeps the list of steps up to date as records are added, without making all of it again.
//!
//! A new record can change the last few messages, since several records make one. So the list is taken back to
//! the last point that depends on nothing that has changed, and is continued from there.

use super::branch::{BranchSteps, StepLister};
use super::messages::JoinedMessage;
use super::path::ActivePath;
use super::tree::{Entry, RecordTree};
use crate::agents::files::tracked_vec::TrackedVec;
use crate::conversation::MessageOrigin;

#[derive(Default)]
pub struct GrowingBranch {
    pub listed: BranchSteps,
    path: ActivePath,
    /// One for each record of the path, taken after it.
    checkpoints: Vec<Checkpoint>,
    /// The length of the path up to the last record of a compaction. Such records revise earlier steps, so the list
    /// cannot be taken back further than this.
    settled_length: usize,
}

/// The fields of [`BranchSteps`] at one point of the path, with a length in place of each list.
#[derive(Clone, Copy)]
struct Checkpoint {
    steps: usize,
    messages: usize,
    skipped_nodes: usize,
    model_reply: Option<usize>,
    model_since: usize,
    nodes_read: usize,
    messages_read: usize,
}

impl GrowingBranch {
    pub fn update(&mut self, tree: &mut RecordTree, messages: &mut TrackedVec<JoinedMessage>) {
        let (unchanged_nodes, unchanged_messages) =
            (tree.nodes.take_unchanged_count(), messages.take_unchanged_count());
        let intact_length = self.checkpoints.partition_point(|point| point.nodes_read <= unchanged_nodes);
        let change = self.path.update(tree, intact_length);
        let unchanged_messages = unchanged_messages.min(change.oldest_moved_message);
        let candidates = &self.checkpoints[..change.unchanged_length];
        let valid_length = candidates.partition_point(|point| point.messages_read <= unchanged_messages);

        let is_of_compaction = |node: &usize| match tree.nodes[*node].entry {
            Entry::Boundary(_) | Entry::Copy { .. } => true,
            Entry::Message(message) => messages[message].original.origin == MessageOrigin::Summary,
            Entry::Results { .. } | Entry::Link => false,
        };
        if valid_length >= self.settled_length.max(1) && !self.path.nodes[valid_length..].iter().any(is_of_compaction) {
            self.checkpoints.truncate(valid_length);
            self.checkpoints[valid_length - 1].restore(&mut self.listed);
        } else {
            (self.listed, self.checkpoints) = Default::default();
            self.settled_length = self.path.nodes.iter().rposition(is_of_compaction).map_or(0, |last| last + 1);
        }

        let mut lister = StepLister::new(&mut self.listed, tree, messages, &self.path);
        for node in &self.path.nodes[self.checkpoints.len()..] {
            lister.add_record(*node);
            if self.checkpoints.len() + 1 == self.settled_length {
                lister.finish_compactions();
            }
            self.checkpoints.push(Checkpoint::of(lister.branch));
        }
    }
}

impl Checkpoint {
    fn of(branch: &BranchSteps) -> Self {
        Self {
            steps: branch.steps.len(),
            messages: branch.messages.len(),
            skipped_nodes: branch.skipped_nodes.len(),
            model_reply: branch.model_reply,
            model_since: branch.model_since,
            nodes_read: branch.nodes_read,
            messages_read: branch.messages_read,
        }
    }

    fn restore(self, branch: &mut BranchSteps) {
        branch.steps.truncate(self.steps);
        branch.messages.truncate(self.messages);
        branch.skipped_nodes.truncate(self.skipped_nodes);
        (branch.model_reply, branch.model_since) = (self.model_reply, self.model_since);
        (branch.nodes_read, branch.messages_read) = (self.nodes_read, self.messages_read);
    }
}
