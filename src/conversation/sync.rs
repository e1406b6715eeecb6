//! Matches a host's whole list against the history.

use std::sync::Arc;

use super::intake::Intake;
use super::rewrite::Opening;
use super::slot::{Mark, is_placeholder};
use super::{Arrival, Batch, Conversation, Entry, Header, MessageId, Source, Trait};
use crate::format::{Message, Role};

#[derive(Debug)]
pub struct Synced {
    /// One for each message of the host's list.
    pub ids: Vec<String>,
    pub appended: usize,
    pub rewound: usize,
}

impl Conversation {
    pub fn plan_sync(&self, arrival: &Arrival) -> (Batch, Synced) {
        let mut intake = Intake::new(self);
        if !arrival.messages.is_empty() {
            intake.open(arrival.format, Source::Client);
        }
        let (system, rest) = arrival.messages.split_at(leading_system(&arrival.messages));
        let opening = self.rewrites.openings.iter().rfind(|opening| self.opens_with(rest, opening));
        let (system, kept_system) = split_kept_system(system, opening);
        let opening_ids = opening.map_or(&[][..], |opening| &opening.messages);
        let rest = &rest[opening_ids.len()..];

        let start = opening.and_then(|opening| opening.span).map_or(0, |span| span.cut);
        let (matched, length) = self.match_history(rest, start);
        let rewound = self.history.len() - length;
        if rewound > 0 {
            intake.push(self.rewind_entry(length));
            intake.length = length;
        }
        let (system_ids, new_system) = self.sync_system(&mut intake, system, arrival);
        let moved = self.moved_hints(system_ids.iter().zip(system).chain(matched.iter().zip(rest)));
        if !moved.is_empty() {
            intake.push(Entry::HintsMoved(moved));
        }
        let added = intake.add_all(&rest[matched.len()..], arrival);
        intake.report_arrival(arrival);

        let names = |ids: &[MessageId]| ids.iter().map(ToString::to_string).collect::<Vec<_>>();
        let opening_ids = opening_ids.iter().map(|(id, _)| id.clone()).collect();
        let ids = [names(&system_ids), names(&kept_system), opening_ids, names(&matched), names(&added)].concat();
        (intake.finish(), Synced { ids, appended: new_system + added.len(), rewound })
    }

    fn opens_with(&self, messages: &[Arc<Message>], opening: &Opening) -> bool {
        let given = messages.iter().take(opening.messages.len()).map(|message| message.fingerprint());
        !opening.messages.is_empty()
            && given.eq(opening.messages.iter().map(|(_, fingerprint)| *fingerprint))
            && opening.span.is_none_or(|span| self.history.span(span.cut) == Some(span))
    }

    /// The ids of the leading messages that match, and the length that the history keeps.
    fn match_history(&self, messages: &[Arc<Message>], start: usize) -> (Vec<MessageId>, usize) {
        let mut ids = Vec::new();
        // Reasoning matches any reasoning, so it holds only if what follows it matches too.
        let mut certain = (0, start);
        let mut position = start;
        while let Some(mark) = self.history.mark(position) {
            position += 1;
            if messages.get(ids.len()).is_some_and(|message| matches(message, mark)) {
                ids.push(mark.id);
                if !mark.leads_reply || position == self.history.len() {
                    certain = (ids.len(), position);
                }
            } else if !mark.optional {
                break;
            } else if !mark.leads_reply && position == certain.1 + 1 {
                certain.1 = position;
            }
        }
        ids.truncate(certain.0);
        (ids, certain.1)
    }

    /// The ids of the leading system messages, and how many of them are new.
    fn sync_system(&self, intake: &mut Intake, given: &[Arc<Message>], arrival: &Arrival) -> (Vec<MessageId>, usize) {
        let mut new = 0;
        let headers = given.iter().enumerate().map(|(index, message)| {
            let known = self.system.get(index).filter(|slot| slot.header.fingerprint == message.fingerprint());
            known.map(|slot| Header::clone(&slot.header)).unwrap_or_else(|| {
                new += 1;
                let original = intake.number(message, arrival);
                intake.keep(original)
            })
        });
        let headers: Vec<_> = headers.collect();
        let ids = headers.iter().map(|header| header.id).collect();
        if new > 0 || headers.len() != self.system.len() {
            intake.push(Entry::System(headers));
        }
        (ids, new)
    }

    /// Hints left where they first stood would pile up, and providers allow only a few.
    fn moved_hints<'a>(&self, matched: impl Iterator<Item = (&'a MessageId, &'a Arc<Message>)>) -> Vec<MessageId> {
        let slots = self.system.iter().chain(self.live());
        let hinted = slots.filter(|slot| slot.header.is(Trait::CacheHint) && !slot.hint_moved);
        let hinted: Vec<MessageId> = hinted.map(|slot| slot.header.id).collect();
        matched.filter(|(id, message)| !message.view.cache_hint && hinted.contains(id)).map(|(id, _)| *id).collect()
    }
}

fn leading_system(messages: &[Arc<Message>]) -> usize {
    messages.iter().take_while(|message| message.view.role == Role::System).count()
}

/// Parts the host's own system prompt from the system messages that a compaction moved up to it.
fn split_kept_system<'a>(
    system: &'a [Arc<Message>],
    opening: Option<&Opening>,
) -> (&'a [Arc<Message>], Vec<MessageId>) {
    let kept = opening.map_or(&[][..], |opening| &opening.kept_system);
    let pairs = system.iter().rev().zip(kept.iter().rev());
    let count = pairs.take_while(|(message, (_, fingerprint))| message.fingerprint() == *fingerprint).count();
    (&system[..system.len() - count], kept[kept.len() - count..].iter().map(|(id, _)| *id).collect())
}

fn matches(message: &Message, mark: Mark) -> bool {
    let fingerprint = message.fingerprint();
    let cleared = || message.view.results.iter().any(|result| is_placeholder(&result.text, mark.id));
    fingerprint.shape == mark.fingerprint.shape && (fingerprint.results == mark.fingerprint.results || cleared())
}
