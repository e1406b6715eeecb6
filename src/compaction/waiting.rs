//! Finds the calls that still wait for their results. They must stay in the context.

use rustc_hash::FxHashSet;

use crate::conversation::{ContextMessage, MessageFlag, MessageHeader};
use crate::format::{Link, LinkKind, Role};

/// The index of the earliest message that a message still to come will answer or continue.
pub fn first_waiting(messages: &[ContextMessage]) -> Option<usize> {
    let exchanges = open_exchanges(messages).into_iter().map(|exchange| exchange.index);
    exchanges.chain(first_waiting_call(messages)).min()
}

/// Only the calls of the last reply can wait.
fn first_waiting_call(messages: &[ContextMessage]) -> Option<usize> {
    let mut answered = FxHashSet::default();
    let mut waiting = None;
    let mut in_reply = false;
    for (index, ContextMessage { header, .. }) in not_lost(messages).rev() {
        if header.is_reply() {
            in_reply = true;
        } else if abandons_calls(header) || (in_reply && header.role != Role::Assistant) {
            break;
        }
        answered.extend(header.results.iter().map(|result| &result.call));
        // A reference may stand for a call whose id we do not know.
        if header.is(MessageFlag::BindsNext) || header.calls.iter().any(|call| !answered.contains(&call.id)) {
            waiting = Some(index);
        }
    }
    waiting
}

/// The messages with their indexes, but for those that an agent has lost from its context.
fn not_lost(messages: &[ContextMessage]) -> impl DoubleEndedIterator<Item = (usize, &ContextMessage)> {
    messages.iter().enumerate().filter(|(_, message)| !message.header.is(MessageFlag::OutOfContext))
}

/// True where the user has gone on without the results, or a reply was aborted.
fn abandons_calls(header: &MessageHeader) -> bool {
    match header.role {
        Role::User => header.results.is_empty() && header.is(MessageFlag::UserWords),
        Role::Assistant => header.is(MessageFlag::Unsent),
        Role::System | Role::Tool => false,
    }
}

struct OpenExchange<'a> {
    link: &'a Link,
    index: usize,
    /// How many replies have begun since a message last continued it.
    replies_since: usize,
}

fn open_exchanges(messages: &[ContextMessage]) -> Vec<OpenExchange<'_>> {
    let mut open: Vec<OpenExchange> = Vec::new();
    let mut in_reply = false;
    for (index, ContextMessage { header, .. }) in not_lost(messages) {
        let begins_reply = header.is_reply() && !in_reply;
        in_reply = header.is_reply();
        open.retain_mut(|exchange| {
            exchange.replies_since += usize::from(begins_reply);
            // A whole reply has passed it over, so its end will not come.
            let is_abandoned = abandons_calls(header) || exchange.replies_since > 1;
            let is_answered = header.results.iter().any(|result| result.call == exchange.link.id);
            !is_answered && (exchange.link.kind == LinkKind::OpensInBackground || !is_abandoned)
        });
        for link in &header.links {
            match link.kind {
                LinkKind::Opens | LinkKind::OpensInBackground => {
                    open.push(OpenExchange { link, index, replies_since: 0 })
                }
                LinkKind::Closes => open.retain(|exchange| exchange.link.id != link.id),
                LinkKind::Continues => {
                    for exchange in open.iter_mut().filter(|exchange| exchange.link.id == link.id) {
                        exchange.replies_since = 0;
                    }
                }
            }
        }
    }
    open
}
