//! The context that follows from the history and the rewrites in force.

use rustc_hash::FxHashMap;

use super::rewrite::{Effect, Rewrite};
use super::slot::Edits;
use super::{Compaction, Conversation, MessageId, Size, Slot, Tally};

/// A message of the context.
#[derive(Debug, Clone, Copy)]
pub enum Piece<'a> {
    Summary(&'a Compaction),
    Message(&'a Slot),
}

impl Piece<'_> {
    pub fn message_id(self) -> Option<MessageId> {
        match self {
            Self::Message(slot) => Some(slot.header.id),
            Self::Summary(_) => None,
        }
    }
}

impl Conversation {
    /// The position of the first message that no summary covers.
    pub fn cut(&self) -> usize {
        self.last_full().and_then(|rewrite| rewrite.cut).unwrap_or(0)
    }

    pub fn live(&self) -> &[Slot] {
        self.history.from(self.cut())
    }

    pub fn summary(&self) -> Option<&Compaction> {
        match &self.last_full()?.effect {
            Effect::Summary { compaction, .. } => Some(compaction),
            _ => None,
        }
    }

    pub fn leading_system(&self) -> &[Slot] {
        &self.system
    }

    /// The messages that the last full compaction put before the tail, but for our summary.
    pub fn opening(&self) -> &[Slot] {
        match self.last_full().map(|rewrite| &rewrite.effect) {
            Some(Effect::Summary { kept_system: slots, .. } | Effect::Replacement { opening: slots, .. }) => slots,
            _ => &[],
        }
    }

    pub fn context(&self) -> impl Iterator<Item = Piece<'_>> {
        let head = self.system.iter().chain(self.opening()).map(Piece::Message);
        let tail = self.live().iter().filter(|slot| slot.in_context()).map(Piece::Message);
        head.chain(self.summary().map(Piece::Summary)).chain(tail)
    }

    fn last_full(&self) -> Option<&Rewrite> {
        self.rewrites.stack.iter().rfind(|rewrite| rewrite.cut.is_some())
    }

    /// Derives each live message's edits, and the tally, from the rewrites in force.
    pub(super) fn refresh(&mut self) {
        let cut = self.cut();
        let mut cleared: FxHashMap<MessageId, Vec<usize>> = FxHashMap::default();
        self.history.slots_mut(cut, usize::MAX).iter_mut().for_each(|slot| slot.edits = Edits::default());
        for rewrite in self.rewrites.stack.iter().filter(|rewrite| rewrite.end > cut) {
            if rewrite.drops_thinking {
                let following = self.history.slots_mut(rewrite.from.max(cut), rewrite.end);
                following.iter_mut().for_each(|slot| slot.edits.without_thinking = true);
            }
            match &rewrite.effect {
                Effect::Clearing(clearing) => {
                    clearing.results.iter().for_each(|(id, result)| cleared.entry(*id).or_default().push(*result));
                }
                Effect::Replacement { kept, .. } => {
                    let earlier = self.history.slots_mut(cut, rewrite.end);
                    earlier.iter_mut().for_each(|slot| slot.edits.left_out = !kept.contains(&slot.header.id));
                }
                _ => {}
            }
        }
        for slot in self.history.slots_mut(cut, usize::MAX) {
            let results = cleared.get(&slot.header.id).map_or(&[][..], Vec::as_slice);
            slot.answers.iter_mut().enumerate().for_each(|(index, answer)| answer.cleared = results.contains(&index));
        }
        self.tally = self.context().fold(Tally::default(), |mut tally, piece| {
            match piece {
                Piece::Summary(compaction) => tally.summary += Size { tokens: compaction.summary_tokens, frames: 1 },
                Piece::Message(slot) => tally += slot.tally(),
            }
            tally
        });
    }
}
