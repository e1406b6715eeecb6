//! The messages of the active branch, by position.

use super::slot::Mark;
use super::{Header, MessageId, Slot, Span};

/// How far back a result's call is looked for. It bounds the cost of results without one.
const CALL_SEARCH_DEPTH: usize = 2_000;

/// Summarised messages shrink to marks, so that memory follows the live context.
#[derive(Debug, Clone, Default)]
pub struct History {
    archive: Vec<Mark>,
    slots: Vec<Slot>,
}

impl History {
    pub fn len(&self) -> usize {
        self.archive.len() + self.slots.len()
    }

    pub(super) fn archived(&self) -> usize {
        self.archive.len()
    }

    pub fn mark(&self, position: usize) -> Option<Mark> {
        match position.checked_sub(self.archive.len()) {
            Some(index) => self.slots.get(index).map(Slot::mark),
            None => self.archive.get(position).copied(),
        }
    }

    pub fn marks(&self) -> impl DoubleEndedIterator<Item = Mark> {
        self.archive.iter().copied().chain(self.slots.iter().map(Slot::mark))
    }

    pub fn position(&self, id: MessageId) -> Option<usize> {
        self.marks().rev().position(|mark| mark.id == id).map(|from_end| self.len() - 1 - from_end)
    }

    /// The span of the first `cut` messages.
    pub fn span(&self, cut: usize) -> Option<Span> {
        let last = self.mark(cut.checked_sub(1)?)?;
        Some(Span { cut, through: last.id, fingerprint: last.fingerprint })
    }

    /// The messages from `position` on, as far as they are not archived.
    pub fn from(&self, position: usize) -> &[Slot] {
        &self.slots[self.index(position)..]
    }

    pub(super) fn slots_mut(&mut self, from: usize, to: usize) -> &mut [Slot] {
        let range = self.index(from.min(to))..self.index(to);
        &mut self.slots[range]
    }

    fn index(&self, position: usize) -> usize {
        position.saturating_sub(self.archive.len()).min(self.slots.len())
    }

    pub(super) fn push(&mut self, header: Header) -> &Slot {
        let mut slot = Slot::new(header);
        for (result, answer) in slot.header.results.iter().zip(&mut slot.answers) {
            let mut earlier = self.slots.iter().enumerate().rev().take(CALL_SEARCH_DEPTH);
            let call = earlier.find_map(|(index, earlier)| {
                Some((index, earlier.header.calls.iter().find(|call| call.id == result.call)?))
            });
            if let Some((index, call)) = call {
                let position = self.archive.len() + index;
                answer.tool = Some(call.tool.clone());
                slot.first_call = Some(slot.first_call.map_or(position, |first| first.min(position)));
            }
        }
        self.slots.push_mut(slot)
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.slots.truncate(self.index(length));
    }

    pub(super) fn archive_before(&mut self, position: usize) {
        let archived = self.slots.drain(..self.index(position));
        self.archive.extend(archived.map(|slot| slot.mark()));
        self.slots.shrink_to(self.slots.len() * 2);
    }
}
