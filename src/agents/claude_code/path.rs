//! The records from the root to the last one, kept up to date without walking all of them again.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::tree::RecordTree;

#[derive(Default)]
pub struct ActivePath {
    pub nodes: IndexSet<usize, FxBuildHasher>,
    /// The messages that these records put on the branch, each with the first position that does.
    messages: IndexMap<usize, usize, FxBuildHasher>,
}

pub struct PathChange {
    /// The path is as it was for this many records.
    pub unchanged_length: usize,
    /// The oldest message that has joined or left the path, or `usize::MAX`.
    pub oldest_moved_message: usize,
}

impl ActivePath {
    pub fn has_message(&self, message: usize) -> bool {
        self.messages.contains_key(&message)
    }

    /// The first `intact_length` records of the path must have kept their parents and their entries.
    pub fn update(&mut self, tree: &RecordTree, intact_length: usize) -> PathChange {
        let (mut added, mut unchanged_length) = (Vec::new(), 0);
        for node in tree.ancestors(tree.leaf) {
            match self.nodes.get_index_of(&node) {
                Some(position) if position < intact_length => {
                    unchanged_length = position + 1;
                    break;
                }
                _ => added.push(node),
            }
        }
        self.nodes.truncate(unchanged_length);
        let mut oldest_moved_message = usize::MAX;
        while let Some((&message, &position)) = self.messages.last()
            && position >= unchanged_length
        {
            oldest_moved_message = oldest_moved_message.min(message);
            self.messages.pop();
        }
        for node in added.into_iter().rev() {
            if let Some(message) = tree.nodes[node].entry.leading_message()
                && !self.has_message(message)
            {
                oldest_moved_message = oldest_moved_message.min(message);
                self.messages.insert(message, self.nodes.len());
            }
            self.nodes.insert(node);
        }
        PathChange { unchanged_length, oldest_moved_message }
    }
}
