//! Matches a host's whole list against the history.

use std::sync::Arc;

use super::append::BatchBuilder;
use super::context_message::{MessageStub, is_placeholder};
use super::rewrites::ContextOpening;
use super::{
    Conversation, ConversationSource, EntryBatch, IncomingMessages, LogEntry, MessageFlag, MessageHeader, MessageId,
};
use crate::format::{Message, Role};

#[derive(Debug)]
pub struct SyncResult {
    /// One for each message of the host's list.
    pub ids: Vec<String>,
    pub appended: usize,
    pub rewound: usize,
}

pub fn plan_sync(conversation: &Conversation, incoming: &IncomingMessages) -> (EntryBatch, SyncResult) {
    let mut builder = BatchBuilder::new(conversation);
    if !incoming.messages.is_empty() {
        builder.open(incoming.format, ConversationSource::CLIENT);
    }
    let (system, rest) = incoming.messages.split_at(leading_system(&incoming.messages));
    let opening = conversation.rewrites.past_openings().iter().rfind(|opening| opens_with(conversation, rest, opening));
    let (system, kept_system) = split_kept_system(system, opening);
    let opening_ids = opening.map_or(&[][..], |opening| &opening.messages);
    let rest = &rest[opening_ids.len()..];

    let start = opening.map_or(0, |opening| opening.cut);
    let (matched, length) = match_history(conversation, rest, start);
    let rewound = conversation.history.len() - length;
    if rewound > 0 {
        builder.push(conversation.rewrites.rewind_entry(length));
        builder.length = length;
    }
    let (system_ids, new_system) = sync_system(conversation, &mut builder, system, incoming);
    let moved = moved_hints(conversation, system_ids.iter().zip(system).chain(matched.iter().zip(rest)));
    if !moved.is_empty() {
        builder.push(LogEntry::HintsMoved(moved));
    }
    let added = builder.add_all(&rest[matched.len()..], incoming);
    builder.report_incoming(incoming);

    let names = |ids: &[MessageId]| ids.iter().map(ToString::to_string).collect::<Vec<_>>();
    let opening_ids = opening_ids.iter().map(|(id, _)| id.clone()).collect();
    let ids = [names(&system_ids), names(&kept_system), opening_ids, names(&matched), names(&added)].concat();
    (builder.finish(), SyncResult { ids, appended: new_system + added.len(), rewound })
}

fn opens_with(conversation: &Conversation, messages: &[Arc<Message>], opening: &ContextOpening) -> bool {
    let given = messages.iter().take(opening.messages.len()).map(|message| message.fingerprint());
    !opening.messages.is_empty()
        && given.eq(opening.messages.iter().map(|(_, fingerprint)| *fingerprint))
        && conversation.history.last_before(opening.cut).map(|stub| stub.id) == opening.through
}

/// The ids of the leading messages that match, and the length that the history keeps.
fn match_history(conversation: &Conversation, messages: &[Arc<Message>], start: usize) -> (Vec<MessageId>, usize) {
    let mut ids = Vec::new();
    // Reasoning matches any reasoning, so it holds only if what follows it matches too.
    let mut certain = (0, start);
    let mut position = start;
    while let Some(stub) = conversation.history.stub(position) {
        position += 1;
        if messages.get(ids.len()).is_some_and(|message| matches(message, stub)) {
            ids.push(stub.id);
            if !stub.leads_reply || position == conversation.history.len() {
                certain = (ids.len(), position);
            }
        } else if !stub.optional {
            break;
        } else if !stub.leads_reply && position == certain.1 + 1 {
            certain.1 = position;
        }
    }
    ids.truncate(certain.0);
    (ids, certain.1)
}

/// The ids of the leading system messages, and how many of them are new.
fn sync_system(
    conversation: &Conversation,
    builder: &mut BatchBuilder,
    given: &[Arc<Message>],
    incoming: &IncomingMessages,
) -> (Vec<MessageId>, usize) {
    let mut new = 0;
    let headers = given.iter().enumerate().map(|(index, message)| {
        let known =
            conversation.leading_system().get(index).filter(|own| own.header.fingerprint == message.fingerprint());
        known.map(|own| MessageHeader::clone(&own.header)).unwrap_or_else(|| {
            new += 1;
            let original = builder.assign_id(message, incoming);
            builder.store_text(original)
        })
    });
    let headers: Vec<_> = headers.collect();
    let ids = headers.iter().map(|header| header.id).collect();
    if new > 0 || headers.len() != conversation.leading_system().len() {
        builder.push(LogEntry::System(headers));
    }
    (ids, new)
}

/// The messages from which the host has taken a cache hint. If we kept those hints they would pile up,
/// and providers allow only a few.
fn moved_hints<'a>(
    conversation: &Conversation,
    matched: impl Iterator<Item = (&'a MessageId, &'a Arc<Message>)>,
) -> Vec<MessageId> {
    let own = conversation.leading_system().iter().chain(conversation.unsummarised());
    let hinted = own.filter(|own| own.header.is(MessageFlag::CacheHint) && !own.hint_moved);
    let hinted: Vec<MessageId> = hinted.map(|own| own.header.id).collect();
    matched.filter(|(id, message)| !message.view.cache_hint && hinted.contains(id)).map(|(id, _)| *id).collect()
}

fn leading_system(messages: &[Arc<Message>]) -> usize {
    messages.iter().take_while(|message| message.view.role == Role::System).count()
}

/// Separates the host's own system prompt from the system messages that a compaction moved up to it.
fn split_kept_system<'a>(
    system: &'a [Arc<Message>],
    opening: Option<&ContextOpening>,
) -> (&'a [Arc<Message>], Vec<MessageId>) {
    let kept = opening.map_or(&[][..], |opening| &opening.kept_system);
    let pairs = system.iter().rev().zip(kept.iter().rev());
    let count = pairs.take_while(|(message, (_, fingerprint))| message.fingerprint() == *fingerprint).count();
    (&system[..system.len() - count], kept[kept.len() - count..].iter().map(|(id, _)| *id).collect())
}

fn matches(message: &Message, stub: MessageStub) -> bool {
    let fingerprint = message.fingerprint();
    let cleared = || message.view.results.iter().any(|result| is_placeholder(&result.text, stub.id));
    fingerprint.shape == stub.fingerprint.shape && (fingerprint.results == stub.fingerprint.results || cleared())
}
