//! Matches a host's whole list against the history.

use std::sync::Arc;

use super::append::BatchBuilder;
use super::context_message::MessageStub;
use super::rewrites::ContextOpening;
use super::{
    Conversation, ConversationSource, EntryBatch, IncomingMessages, LogEntry, MessageFlag, MessageHeader, MessageId,
    placeholder,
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
    let HostMessageList { system, opening, kept_system, history: rest } =
        HostMessageList::split(conversation, &incoming.messages);
    let start = opening.map_or(0, |opening| opening.cut);
    let (matched, length) = match_history(conversation, &rest, start);
    let rewound = conversation.history.len() - length;
    if rewound > 0 {
        builder.push(conversation.rewrites.rewind_entry(length));
        builder.length = length;
    }
    let (system_ids, new_system) = sync_system(conversation, &mut builder, system, incoming);
    let moved = moved_hints(conversation, system_ids.iter().zip(system).chain(matched.iter().zip(&rest)));
    if !moved.is_empty() {
        builder.push(LogEntry::HintsMoved(moved));
    }
    let added = builder.add_all(&rest[matched.len()..], incoming);
    builder.report_incoming(incoming);

    let opening_ids = opening.into_iter().flat_map(|opening| &opening.messages).map(|(id, _)| id.clone());
    let mut ids: Vec<String> = system_ids.iter().map(ToString::to_string).chain(opening_ids).collect();
    ids.extend(matched.iter().chain(&added).map(ToString::to_string));
    for (index, id) in kept_system {
        ids.insert(index, id.to_string());
    }
    (builder.finish(), SyncResult { ids, appended: new_system + added.len(), rewound })
}

/// The parts of a host's list.
struct HostMessageList<'a> {
    /// The host's own system prompt.
    system: &'a [Arc<Message>],
    /// The compaction whose context the list begins with.
    opening: Option<&'a ContextOpening>,
    /// The system messages that this compaction moved, each with its index in the list.
    kept_system: Vec<(usize, MessageId)>,
    /// All that follows, which is matched against the history.
    history: Vec<Arc<Message>>,
}

impl<'a> HostMessageList<'a> {
    fn split(conversation: &'a Conversation, messages: &'a [Arc<Message>]) -> Self {
        let is_system = |message: &&Arc<Message>| message.view.role == Role::System;
        let is_instruction = |message: &&Arc<Message>| message.view.is_instruction();
        let (instructions, rest) = messages.split_at(messages.iter().take_while(is_instruction).count());
        let mut openings = conversation.rewrites.past_openings().iter();
        if let Some(opening) = openings.rfind(|opening| opens_with(conversation, rest, opening)) {
            let mut list = Self {
                system: instructions,
                opening: Some(opening),
                kept_system: Vec::new(),
                history: rest[opening.messages.len()..].to_vec(),
            };
            if opening.kept_system_in_tail {
                list.take_kept_from_history(opening);
            } else {
                list.take_kept_from_system(opening);
            }
            return list;
        }
        // Format version 1 began the history at the first leading item that is no system message.
        let system_count = instructions.iter().take_while(is_system).count();
        let first_stored = conversation.history.stub(0).map(|stub| stub.fingerprint);
        let is_stored_so = instructions.get(system_count).is_some_and(|item| Some(item.fingerprint()) == first_stored);
        let (system, history) = messages.split_at(if is_stored_so { system_count } else { instructions.len() });
        Self { system, opening: None, kept_system: Vec::new(), history: history.to_vec() }
    }

    fn take_kept_from_system(&mut self, opening: &ContextOpening) {
        for (id, fingerprint) in opening.kept_system.iter().rev() {
            match self.system.split_last() {
                Some((last, before)) if last.fingerprint() == *fingerprint => {
                    self.system = before;
                    self.kept_system.insert(0, (before.len(), *id));
                }
                _ => break,
            }
        }
    }

    /// They stood before the first reply when the host got its context. A reply may have lost its
    /// place in the context since, so the search goes on to the first that has more than thinking.
    fn take_kept_from_history(&mut self, opening: &ContextOpening) {
        let is_reply = |message: &Message| message.view.role == Role::Assistant && !message.view.only_thinks();
        let offset = self.system.len() + opening.messages.len();
        let mut start = 0;
        for (id, fingerprint) in &opening.kept_system {
            let mut candidates = self.history[start..].iter().take_while(|message| !is_reply(message));
            if let Some(distance) = candidates.position(|message| message.fingerprint() == *fingerprint) {
                start += distance;
                self.history.remove(start);
                self.kept_system.push((offset + start + self.kept_system.len(), *id));
            }
        }
    }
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

fn matches(message: &Message, stub: MessageStub) -> bool {
    let fingerprint = message.fingerprint();
    let cleared = || message.view.results.iter().any(|result| placeholder::stands_for(&result.text, stub.id));
    fingerprint.shape == stub.fingerprint.shape && (fingerprint.results == stub.fingerprint.results || cleared())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::conversation::OriginalMessage;
    use crate::format::Format;

    #[test]
    fn leading_tools_that_format_version_1_stored_as_history_still_match() {
        let list = [
            json!({"type": "additional_tools", "role": "developer", "tools": [{"name": "weigh"}]}),
            json!({"role": "developer", "content": "Be brief."}),
            json!({"role": "user", "content": "Weigh it."}),
        ];
        let format = Format::Responses;
        let messages: Vec<_> = list.iter().map(|item| Arc::new(Message::new(format, item).unwrap())).collect();
        let mut conversation = Conversation::default();
        for (number, message) in (1..).zip(&messages) {
            let header = MessageHeader::of(&OriginalMessage::new(MessageId::new(number), Arc::clone(message)));
            conversation.apply(LogEntry::Message(MessageHeader { flags: Vec::new(), ..header }));
        }
        let incoming =
            IncomingMessages { format, messages, time: 0, usage: None, generation: None, failed_calls: Vec::new() };
        let (_, synced) = plan_sync(&conversation, &incoming);
        assert_eq!((synced.appended, synced.rewound, synced.ids.join(" ").as_str()), (0, 0, "m1 m2 m3"));
    }
}
