//! Turns arriving messages into entries.

use std::sync::Arc;

use super::{Batch, Conversation, Entry, Header, MessageId, Original, Source};
use crate::format::{Format, Message, Report, Role};
use crate::text;

const TITLE_BYTES: usize = 80;

/// The messages of one `append` or `sync`, already checked.
#[derive(Debug)]
pub struct Arrival {
    pub format: Format,
    pub messages: Vec<Arc<Message>>,
    pub time: i64,
    pub usage: Option<Report>,
    pub generation: Option<u64>,
    pub failed_calls: Vec<String>,
}

/// Collects the entries that extend a conversation.
pub(super) struct Intake<'a> {
    conversation: &'a Conversation,
    batch: Batch,
    system: Vec<Header>,
    titled: bool,
    model: Option<String>,
    last_id: MessageId,
    /// The length of the history once the batch is applied.
    pub length: usize,
}

impl<'a> Intake<'a> {
    pub fn new(conversation: &'a Conversation) -> Self {
        Self {
            conversation,
            batch: Batch::default(),
            system: conversation.system.iter().map(|slot| Header::clone(&slot.header)).collect(),
            titled: conversation.title.is_some(),
            model: conversation.observed_model.clone(),
            last_id: conversation.last_ids.message,
            length: conversation.history.len(),
        }
    }

    pub fn open(&mut self, format: Format, source: Source) {
        if self.conversation.format.is_none() {
            self.push(Entry::Opened { format, source });
        }
    }

    pub fn push(&mut self, entry: Entry) {
        self.batch.entries.push(entry);
    }

    /// Gives a host's message its id.
    pub fn number(&mut self, message: &Arc<Message>, arrival: &Arrival) -> Original {
        self.last_id = self.last_id.next();
        let results = message.view.results.iter().map(|result| &result.call_id);
        Original {
            time: message.view.time.or(Some(arrival.time)),
            failed_calls: results.filter(|id| arrival.failed_calls.contains(id)).cloned().collect(),
            ..Original::new(self.last_id, Arc::clone(message))
        }
    }

    /// Takes in a message's text, and returns its header for the caller to place.
    pub fn keep(&mut self, original: Original) -> Header {
        let header = Header::of(&original);
        if let Some(words) = original.user_words().filter(|_| !self.titled) {
            self.titled = true;
            self.push(Entry::Title(text::one_line(words, TITLE_BYTES)));
        }
        self.batch.originals.push(original);
        header
    }

    pub fn add(&mut self, original: Original) {
        let header = self.keep(original);
        if header.role == Role::System && self.length == 0 {
            self.system.push(header.clone());
            // One entry serves a whole run of leading system messages.
            match self.batch.entries.last_mut() {
                Some(Entry::System(run)) => run.push(header),
                _ => self.push(Entry::System(self.system.clone())),
            }
        } else {
            self.length += 1;
            self.push(Entry::Message(header));
        }
    }

    /// Adds a host's messages with the reports that they carry, and returns their ids.
    pub fn add_all(&mut self, messages: &[Arc<Message>], arrival: &Arrival) -> Vec<MessageId> {
        let mut ids = Vec::with_capacity(messages.len());
        for message in messages {
            let original = self.number(message, arrival);
            ids.push(original.id);
            self.add(original);
            if message.view.model.is_some() && message.view.model != self.model {
                self.model.clone_from(&message.view.model);
                self.push(Entry::Observed { model: self.model.clone(), window: None });
            }
            self.report(message.view.report, 0, arrival);
        }
        ids
    }

    /// Records a report that covers all but the last `newer` messages.
    pub fn report(&mut self, report: Option<Report>, newer: usize, arrival: &Arrival) {
        let outdated = arrival.generation.is_some_and(|generation| generation < self.conversation.generation);
        if let Some(report) = report.filter(|_| !outdated) {
            let through = self.length.saturating_sub(newer);
            self.push(Entry::Report { report, through, current: arrival.generation.is_some() });
        }
    }

    /// Records the arrival's own report, which reaches to its last assistant message.
    pub fn report_arrival(&mut self, arrival: &Arrival) {
        let views = || arrival.messages.iter().rev().map(|message| &message.view);
        let newer = views().position(|view| view.role == Role::Assistant);
        // Results alone answer the reply that the report is for.
        let newer = newer.unwrap_or_else(|| views().take_while(|view| view.role == Role::Tool).count());
        let aborted = views().nth(newer).is_some_and(|view| view.unsent);
        self.report(arrival.usage.filter(|_| !aborted), newer, arrival);
    }

    pub fn finish(self) -> Batch {
        self.batch
    }
}

impl Conversation {
    pub fn plan_append(&self, arrival: &Arrival) -> (Batch, Vec<MessageId>) {
        let mut intake = Intake::new(self);
        if !arrival.messages.is_empty() {
            intake.open(arrival.format, Source::Client);
        }
        let ids = intake.add_all(&arrival.messages, arrival);
        intake.report_arrival(arrival);
        (intake.finish(), ids)
    }
}
