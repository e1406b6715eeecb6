//! Lists the messages on the path to the last entry, and extends that list as entries are added.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::authorship;
use super::read::{Entry, EntryTree, SOURCE};
use crate::agents::files::record;
use crate::agents::files::tracked_vec::TrackedVec;
use crate::conversation::{ActiveBranch, BranchStep, MessageId, OriginalMessage};
use crate::format::{Format, Message, Role};

/// What later entries of the branch do to earlier ones.
#[derive(Default)]
struct LaterEditsAndUndos<'a> {
    /// For an edited entry, the last entry that edits it and the content that this gives it.
    edits: FxHashMap<usize, (usize, &'a Option<Arc<Message>>)>,
    /// The compactions and clearings that were taken back, each with the entry that did so.
    undone: FxHashMap<usize, usize>,
}

impl<'a> LaterEditsAndUndos<'a> {
    fn of(tree: &'a EntryTree) -> Self {
        let mut later = Self::default();
        let mut clearings: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (node, entry) in tree.entries_on_branch() {
            let taken_back = match entry {
                Entry::Undo(compactions) => Some(compactions.clone()),
                Entry::Cleared { target, .. } => {
                    clearings.entry(*target).or_default().push(node);
                    None
                }
                Entry::Edit { target, replacement } => {
                    later.edits.insert(*target, (node, replacement));
                    clearings.remove(target)
                }
                Entry::Restored { target } => {
                    later.edits.remove(target);
                    clearings.remove(target)
                }
                _ => None,
            };
            later.undone.extend(taken_back.into_iter().flatten().map(|earlier| (earlier, node)));
        }
        later
    }
}

#[derive(Default)]
pub struct BranchSteps {
    pub steps: TrackedVec<BranchStep>,
    /// How many of the tree's entries the steps are up to date with.
    entries_read: usize,
    model: Option<String>,
    provider: Option<String>,
    model_since: usize,
    /// The entry and the id of each message that a compaction could keep.
    keepable: Vec<(usize, MessageId)>,
    /// Replies between a message and its edit, or a rewrite and its undo, were charged for another context.
    reports_stale_until: usize,
}

impl BranchSteps {
    pub fn update(&mut self, tree: &EntryTree) {
        let added = self.entries_read..tree.nodes.len();
        let only_extends = |node: usize| {
            let revises =
                matches!(tree.nodes[node].entry, Entry::Edit { .. } | Entry::Restored { .. } | Entry::Undo(_));
            tree.nodes[node].parent == node.checked_sub(1) && !revises
        };
        if added.clone().all(only_extends) {
            added.for_each(|node| self.add(node, &tree.nodes[node].entry, &LaterEditsAndUndos::default()));
        } else {
            *self = Self::default();
            let later = LaterEditsAndUndos::of(tree);
            tree.entries_on_branch().for_each(|(node, entry)| self.add(node, entry, &later));
        }
        self.entries_read = tree.nodes.len();
    }

    pub fn branch_from(&self, first_step: usize, last_id: MessageId) -> ActiveBranch {
        ActiveBranch {
            source: SOURCE,
            format: Format::Pi,
            model: self.model.clone(),
            provider: self.provider.clone(),
            model_since: self.model_since,
            steps: self.steps[first_step..].to_vec(),
            last_id,
            ..ActiveBranch::default()
        }
    }

    fn add(&mut self, node: usize, entry: &Entry, later: &LaterEditsAndUndos) {
        if let Some(undo) = later.undone.get(&node) {
            self.reports_stale_until = self.reports_stale_until.max(*undo);
            return;
        }
        match entry {
            Entry::Message(original) => self.add_message(node, original, later),
            Entry::Compaction { summary, first_kept } => {
                let start = self.keepable.partition_point(|(earlier, _)| *earlier < first_kept.unwrap_or(node));
                let kept = self.keepable[start..].iter().map(|(_, id)| *id).collect();
                self.steps.push(BranchStep::Compacted { opening: vec![summary.clone()], kept });
            }
            Entry::Cleared { result, .. } => BranchStep::push_cleared(self.steps.all_mut(), *result),
            Entry::Model { model, provider, .. } => self.note_model(model.as_ref(), provider.as_ref()),
            Entry::Edit { .. } | Entry::Restored { .. } | Entry::Undo(_) | Entry::Setting(_) | Entry::Other => {}
        }
    }

    fn add_message(&mut self, node: usize, original: &OriginalMessage, later: &LaterEditsAndUndos) {
        let mut shown = original.clone();
        if let Some((edit, replacement)) = later.edits.get(&node) {
            self.reports_stale_until = self.reports_stale_until.max(*edit);
            let Some(replacement) = replacement else { return };
            shown.message = Arc::clone(replacement);
            if shown.user_words().is_some() {
                shown.set_user_words(&authorship::user_words(&replacement.value()["content"]));
            }
        }
        let view = &original.message.view;
        self.note_model(view.model.as_ref(), view.provider.as_ref());
        if view.role != Role::System {
            self.keepable.push((node, original.id));
        }
        self.steps.push(BranchStep::Message(shown));
        self.steps.extend(record::report_step(view.report.filter(|_| node >= self.reports_stale_until)));
    }

    fn note_model(&mut self, model: Option<&String>, provider: Option<&String>) {
        if model.is_some() && (model, provider) != (self.model.as_ref(), self.provider.as_ref()) {
            (self.model, self.provider, self.model_since) = (model.cloned(), provider.cloned(), self.steps.len());
        }
    }
}
