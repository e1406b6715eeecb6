//! The rewrites in force: making them, undoing them and voiding them.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Act, Clearing, Compaction, CompactionId, Conversation, Entry, Header, MessageId, Slot, Span};
use crate::format::Fingerprint;

#[derive(Debug, Clone, Default)]
pub(super) struct Rewrites {
    pub stack: Vec<Rewrite>,
    /// The first ones belong to an agent's file and cannot be undone.
    sealed: usize,
    replacements: usize,
    /// The opening of the agent's last own compaction.
    inherited: Vec<MessageId>,
    /// Every opening that a context ever had, to recognise it in a host's list.
    pub(super) openings: Vec<Opening>,
}

#[derive(Debug, Clone)]
pub(super) struct Rewrite {
    /// An agent's own compaction has none.
    id: Option<CompactionId>,
    /// Set for a full compaction.
    pub cut: Option<usize>,
    /// The length of the history when it was made.
    pub end: usize,
    /// The first message that it changed, or that follows its summary.
    pub from: usize,
    /// The messages from `from` to `end` lose their thinking.
    pub drops_thinking: bool,
    pub effect: Effect,
}

#[derive(Debug, Clone)]
pub(super) enum Effect {
    Summary {
        compaction: Arc<Compaction>,
        kept_system: Vec<Slot>,
    },
    Replacement {
        opening: Vec<Slot>,
        kept: FxHashSet<MessageId>,
    },
    Clearing(Arc<Clearing>),
    /// Wholly behind a later summary, and dropped from memory.
    Released,
}

#[derive(Debug, Clone)]
pub(super) struct Opening {
    pub kept_system: Vec<(MessageId, Fingerprint)>,
    pub messages: Vec<(String, Fingerprint)>,
    pub span: Option<Span>,
}

impl Conversation {
    /// The opening of the agent's last own compaction, also where a later summary covers it.
    pub fn inherited(&self) -> &[MessageId] {
        &self.rewrites.inherited
    }

    pub fn full_compactions(&self) -> usize {
        self.rewrites.stack.iter().filter(|rewrite| rewrite.cut.is_some()).count()
    }

    pub fn replacements(&self) -> usize {
        self.rewrites.replacements
    }

    /// Our compactions that are in force, oldest first.
    pub fn in_force(&self) -> impl Iterator<Item = CompactionId> {
        self.rewrites.stack.iter().filter_map(|rewrite| rewrite.id)
    }

    pub fn undoable(&self) -> Vec<CompactionId> {
        self.rewrites.stack.iter().skip(self.rewrites.sealed).filter_map(|rewrite| rewrite.id).collect()
    }

    pub fn undo_entry(&self, ids: Vec<CompactionId>) -> Entry {
        let staying = self.rewrites.stack.iter().filter(|rewrite| rewrite.id.is_none_or(|id| !ids.contains(&id)));
        Entry::Undone { cut: staying.filter_map(|rewrite| rewrite.cut).next_back().unwrap_or(0), ids }
    }

    pub(super) fn rewind_entry(&self, length: usize) -> Entry {
        let mut cuts = self.rewrites.stack.iter().filter_map(|rewrite| rewrite.cut);
        Entry::Rewound { length, cut: cuts.rfind(|cut| *cut <= length).unwrap_or(0) }
    }

    /// Forgets the details of summarised messages before `limit`.
    pub fn release(&mut self, limit: usize) {
        let position = self.cut().min(limit);
        if position > self.history.archived() {
            self.history.archive_before(position);
            let behind = |rewrite: &&mut Rewrite| rewrite.cut.unwrap_or(rewrite.end) < position;
            self.rewrites.stack.iter_mut().filter(behind).for_each(|rewrite| rewrite.effect = Effect::Released);
        }
    }

    /// Notes the id, and tells whether the history is still the one that was rewritten.
    fn admits(&mut self, act: &Act) -> bool {
        self.last_ids.compaction = self.last_ids.compaction.max(act.id);
        act.replacements == self.rewrites.replacements && self.history.position(act.last_message).is_some()
    }

    pub(super) fn compact(&mut self, compaction: Arc<Compaction>) {
        let Compaction { act, span, .. } = &*compaction;
        if !self.admits(act) || self.history.span(span.cut) != Some(*span) {
            return;
        }
        self.rewrites.openings.push(Opening {
            kept_system: compaction.kept_system.iter().map(|header| (header.id, header.fingerprint)).collect(),
            messages: vec![(act.id.to_string(), compaction.summary_fingerprint)],
            span: Some(*span),
        });
        let kept_system = compaction.kept_system.iter().cloned().map(Slot::new).collect();
        self.push(Rewrite {
            id: Some(act.id),
            cut: Some(span.cut),
            end: self.history.len(),
            from: span.cut,
            drops_thinking: !act.keep_thinking,
            effect: Effect::Summary { compaction, kept_system },
        });
    }

    pub(super) fn clear(&mut self, clearing: Arc<Clearing>) {
        let first = clearing.results.first().and_then(|(id, _)| self.history.position(*id));
        if self.admits(&clearing.act) {
            self.push(Rewrite {
                id: Some(clearing.act.id),
                cut: None,
                end: self.history.len(),
                from: first.unwrap_or(self.history.len()),
                drops_thinking: !clearing.act.keep_thinking,
                effect: Effect::Clearing(clearing),
            });
        }
    }

    pub(super) fn replace(&mut self, opening: Vec<Header>, kept: &[MessageId]) {
        let end = self.history.len();
        let kept: FxHashSet<MessageId> = kept.iter().copied().collect();
        let candidates = self.history.from(0);
        let first_kept = candidates.iter().position(|slot| kept.contains(&slot.header.id));
        let cut = first_kept.map_or(end, |index| end - candidates.len() + index);
        let opening: Vec<Slot> = opening.into_iter().map(|header| self.admit(header)).map(Slot::new).collect();
        self.rewrites.inherited = opening.iter().map(|slot| slot.header.id).collect();
        self.rewrites.replacements += 1;
        self.rewrites.openings.push(Opening {
            kept_system: Vec::new(),
            messages: opening.iter().map(|slot| (slot.header.id.to_string(), slot.header.fingerprint)).collect(),
            span: self.history.span(cut),
        });
        let effect = Effect::Replacement { opening, kept };
        self.push(Rewrite { id: None, cut: Some(cut), end, from: cut, drops_thinking: false, effect });
        self.seal();
    }

    pub(super) fn seal(&mut self) {
        self.rewrites.sealed = self.rewrites.stack.len();
        self.meter.expect_current_reports();
    }

    pub(super) fn undo(&mut self, ids: &[CompactionId]) {
        let undone = |rewrite: &mut Rewrite| rewrite.id.is_some_and(|id| ids.contains(&id));
        for rewrite in self.rewrites.stack.extract_if(.., undone) {
            if rewrite.drops_thinking {
                self.history.slots_mut(rewrite.end, usize::MAX).iter_mut().for_each(|slot| slot.orphaned = true);
            }
        }
        self.just_undone = true;
        self.rewritten();
    }

    pub(super) fn rewind(&mut self, length: usize) {
        self.history.truncate(length);
        let before = self.rewrites.stack.len();
        // A summary needs all that it covers, and a clearing at least one of its results.
        let stays = |rewrite: &Rewrite| rewrite.cut.map_or(rewrite.from < length, |cut| cut <= length);
        self.rewrites.sealed = self.rewrites.stack.iter().take(self.rewrites.sealed).filter(|it| stays(it)).count();
        self.rewrites.stack.retain(stays);
        self.rewrites.stack.iter_mut().for_each(|rewrite| rewrite.end = rewrite.end.min(length));
        let voided = before - self.rewrites.stack.len();
        if self.rewrites.stack.iter().all(|rewrite| rewrite.id.is_some()) {
            self.rewrites.inherited.clear();
        }
        if voided > 0 {
            self.generation += 1;
            self.meter.expect_current_reports();
        }
        self.meter.edited();
        self.refresh();
    }

    fn push(&mut self, rewrite: Rewrite) {
        self.rewrites.stack.push(rewrite);
        self.rewritten();
    }

    fn rewritten(&mut self) {
        let before = self.tally.total();
        self.refresh();
        self.generation += 1;
        self.meter.rewritten(before, self.tally.total());
    }
}
