//! The places at which a tail can begin, so that the provider still accepts the list.

use super::waiting;
use crate::conversation::{ContextMessage, Conversation, MessageFlag, RawSize};
use crate::format::Role;

/// Bounds the search for the reasoning that begins a reply.
const LONGEST_REPLY: usize = 200;

#[derive(Debug, Clone, Copy)]
pub struct Boundary {
    /// The tail's first message, as an index into the unsummarised messages.
    pub index: usize,
    pub tail_size: RawSize,
}

/// The latest comes first. The present cut is always the last.
pub fn boundaries(conversation: &Conversation) -> impl Iterator<Item = Boundary> {
    let (messages, start) = (conversation.unsummarised(), conversation.cut());
    let must_stay = waiting::first_waiting(messages).into_iter().chain(pending_reminder(messages));
    let latest = must_stay.min().unwrap_or(messages.len());
    let mut tail_size = RawSize::default();
    let mut first_needed = usize::MAX;
    (0..=messages.len()).rev().filter_map(move |index| {
        let first = messages.get(index);
        if let Some(message) = first {
            tail_size += message.size();
            first_needed = first_needed.min(message.first_needed.unwrap_or(usize::MAX));
        }
        let splits = index > latest
            || first_needed < start + index
            || first.is_some_and(|message| !message.results.is_empty())
            || splits_reply(&messages[..index], first);
        (index == 0 || !splits).then_some(Boundary { index, tail_size })
    })
}

/// An instruction for this turn alone, which the model has yet to read.
fn pending_reminder(messages: &[ContextMessage]) -> Option<usize> {
    let trailing = messages.iter().enumerate().rev().take_while(|(_, message)| message.header.role == Role::System);
    trailing.filter(|(_, message)| message.header.is(MessageFlag::TurnScoped)).map(|(index, _)| index).last()
}

/// Reasoning goes with the items after it, also with those that have not arrived yet.
fn splits_reply(before: &[ContextMessage], next: Option<&ContextMessage>) -> bool {
    let binding = [MessageFlag::LeadsReply, MessageFlag::OnlyThinks, MessageFlag::BindsNext];
    let mut reply =
        before.iter().rev().take(LONGEST_REPLY).take_while(|message| message.header.role == Role::Assistant);
    next.is_none_or(|next| next.header.role == Role::Assistant)
        && reply.any(|message| binding.iter().any(|flag| message.header.is(*flag)))
}
