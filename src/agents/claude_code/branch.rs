//! Lists the messages on the path to the last record, with the agent's compactions between them.

use rustc_hash::FxHashSet;

use super::messages::JoinedMessage;
use super::tree::{Entry, RecordTree};
use crate::agents::files::record;
use crate::conversation::{BranchStep, MessageOrigin, OriginalMessage};

pub struct BranchSteps<'a> {
    pub steps: Vec<BranchStep>,
    /// The first reply of the model that is in use, and its step.
    pub model_reply: Option<&'a JoinedMessage>,
    pub model_since: usize,
    messages: &'a [JoinedMessage],
    listed: Vec<bool>,
    /// The step of the last compaction.
    compaction: Option<usize>,
    /// The messages that this compaction has kept so far.
    kept: FxHashSet<usize>,
    /// The replies on the branch that a mod would keep if they were in its tail.
    replies: Vec<usize>,
    /// How many of those came before the last compaction, if a mod made it.
    replies_before_copies: Option<usize>,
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
            compaction: None,
            kept: FxHashSet::default(),
            replies: Vec::new(),
            replies_before_copies: None,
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
                    branch.replies_before_copies = Some(branch.replies.len());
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
        branch.keep_only_the_tail_of_copies();
        branch
    }

    fn add(&mut self, index: usize, step_of: fn(OriginalMessage) -> BranchStep) {
        if std::mem::replace(&mut self.listed[index], true) {
            return;
        }
        let message = &self.messages[index];
        match (step_of(message.original.clone()), self.compaction.map(|step| &mut self.steps[step])) {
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
                if message.model.is_some() && !(view.text.is_empty() && view.calls.is_empty()) {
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
        self.keep_only_the_tail_of_copies();
        self.compaction = Some(self.steps.len());
        self.kept.clear();
        self.steps.push(BranchStep::Compacted { opening: Vec::new(), kept: Vec::new() });
        for message in preserved {
            if self.listed[*message] {
                self.keep(*message);
            }
        }
    }

    /// Our mod also keeps the early calls that loaded tools. They do not count as kept, since all that follows the first
    /// kept message is taken for the tail, which no summary needs to cover.
    fn keep_only_the_tail_of_copies(&mut self) {
        if let Some(replies_before) = self.replies_before_copies.take()
            && let Some(dropped) = self.replies[..replies_before].iter().rfind(|reply| !self.kept.contains(reply))
            && let Some(BranchStep::Compacted { kept, .. }) = self.compaction.map(|step| &mut self.steps[step])
        {
            kept.retain(|id| *id > self.messages[*dropped].original.id);
        }
    }

    fn keep(&mut self, index: usize) {
        if let Some(BranchStep::Compacted { kept, .. }) = self.compaction.map(|step| &mut self.steps[step])
            && self.kept.insert(index)
        {
            let with_results = std::iter::once(index).chain(self.messages[index].results);
            kept.extend(with_results.map(|message| self.messages[message].original.id));
        }
    }
}
