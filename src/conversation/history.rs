//! The messages of the active branch, by position.

use std::sync::Arc;

use super::context_message::MessageStub;
use super::{ContextMessage, MessageHeader, MessageId, revision};
use crate::format::LinkKind;

/// How far back a result's call is looked for. It bounds the cost of results that have no call.
const CALL_SEARCH_DEPTH: usize = 2_000;

/// Summarised messages are released: they shrink to stubs, so that memory grows with the context
/// and hardly with the history.
#[derive(Debug, Clone, Default)]
pub struct History {
    released: Vec<MessageStub>,
    messages: Vec<ContextMessage>,
    /// For each position, the hash of all messages up to and including that one.
    hashes: Vec<u64>,
}

impl History {
    pub fn len(&self) -> usize {
        self.released.len() + self.messages.len()
    }

    pub(super) fn released(&self) -> usize {
        self.released.len()
    }

    pub fn stub(&self, position: usize) -> Option<MessageStub> {
        match position.checked_sub(self.released.len()) {
            Some(index) => self.messages.get(index).map(ContextMessage::stub),
            None => self.released.get(position).copied(),
        }
    }

    pub fn last_before(&self, position: usize) -> Option<MessageStub> {
        self.stub(position.checked_sub(1)?)
    }

    pub fn stubs(&self) -> impl DoubleEndedIterator<Item = MessageStub> {
        self.released.iter().copied().chain(self.messages.iter().map(ContextMessage::stub))
    }

    pub fn position(&self, id: MessageId) -> Option<usize> {
        self.stubs().rev().position(|stub| stub.id == id).map(|from_end| self.len() - 1 - from_end)
    }

    /// The hash of the first `count` messages.
    pub fn hash(&self, count: usize) -> Option<u64> {
        self.hashes.get(count.checked_sub(1)?).copied()
    }

    /// The messages from `position` on, except those that were released.
    pub fn from(&self, position: usize) -> &[ContextMessage] {
        &self.messages[self.index(position)..]
    }

    pub(super) fn range_mut(&mut self, from: usize, to: usize) -> &mut [ContextMessage] {
        let range = self.index(from.min(to))..self.index(to);
        &mut self.messages[range]
    }

    fn index(&self, position: usize) -> usize {
        position.saturating_sub(self.released.len()).min(self.messages.len())
    }

    pub(super) fn push(&mut self, header: MessageHeader) -> &ContextMessage {
        let hash_before = self.hashes.last().copied().unwrap_or(0);
        self.hashes.push(revision::with_message(hash_before, header.id, header.fingerprint));
        let mut message = ContextMessage::new(header);
        let mut needed = Vec::new();
        for (result, state) in message.header.results.iter().zip(&mut message.results) {
            let call = self.recent().find_map(|(position, earlier)| {
                Some((position, earlier, earlier.calls.iter().find(|call| call.id == result.call)?))
            });
            match call {
                Some((position, earlier, call)) => {
                    state.tool = Some(Arc::clone(&call.tool));
                    state.goes_to_program = earlier.links.iter().any(|link| link.kind == LinkKind::Continues);
                    needed.push(position);
                }
                None => needed.extend(self.opening_of(&result.call)),
            }
        }
        let links = &message.header.links;
        for link in links.iter().filter(|link| !links.iter().any(|own| own.opens() && own.id == link.id)) {
            needed.extend(self.opening_of(&link.id));
        }
        message.first_needed = needed.into_iter().min();
        self.messages.push_mut(message)
    }

    /// The latest messages with their positions, newest first.
    fn recent(&self) -> impl Iterator<Item = (usize, &MessageHeader)> {
        let newest_first = self.messages.iter().enumerate().rev().take(CALL_SEARCH_DEPTH);
        newest_first.map(|(index, message)| (self.released.len() + index, &*message.header))
    }

    /// The position of the message that began the exchange `id`.
    fn opening_of(&self, id: &str) -> Option<usize> {
        let opens = |header: &MessageHeader| header.links.iter().any(|link| link.opens() && link.id == id);
        self.recent().find(|(_, header)| opens(header)).map(|(position, _)| position)
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.messages.truncate(self.index(length));
        self.hashes.truncate(self.len());
    }

    /// Replaces the messages from `position` on by those of `other`, which is the same before that.
    pub(super) fn continue_like(&mut self, other: &Self, position: usize) {
        self.truncate(position);
        self.messages.extend_from_slice(other.from(position));
        self.hashes.extend_from_slice(&other.hashes[position..]);
    }

    pub(super) fn release_before(&mut self, position: usize) {
        let released = self.messages.drain(..self.index(position));
        self.released.extend(released.map(|message| message.stub()));
        self.messages.shrink_to(self.messages.len() * 2);
    }
}
