//! Turns arriving messages into entries.

use std::sync::Arc;

use super::header::MessageFlag;
use super::{Conversation, ConversationSource, EntryBatch, LogEntry, MessageHeader, MessageId, OriginalMessage};
use crate::format::{Format, Message, Role, UsageReport};
use crate::secrets;

const TITLE_BYTES: usize = 80;

/// The messages of one `append` or `sync`, already checked.
#[derive(Debug)]
pub struct IncomingMessages {
    pub format: Format,
    pub messages: Vec<Arc<Message>>,
    pub time: i64,
    pub usage: Option<UsageReport>,
    pub generation: Option<u64>,
    pub failed_calls: Vec<String>,
}

/// Collects the entries that extend a conversation.
pub(super) struct BatchBuilder<'a> {
    conversation: &'a Conversation,
    batch: EntryBatch,
    system: Vec<MessageHeader>,
    titled: bool,
    model: Option<String>,
    last_id: MessageId,
    /// The length of the history once the batch is applied.
    pub length: usize,
}

impl<'a> BatchBuilder<'a> {
    pub fn new(conversation: &'a Conversation) -> Self {
        Self {
            conversation,
            batch: EntryBatch::default(),
            system: conversation.leading_system().iter().map(|message| MessageHeader::clone(&message.header)).collect(),
            titled: conversation.title.is_some(),
            model: conversation.observed_model.clone(),
            last_id: conversation.last_ids.message,
            length: conversation.history.len(),
        }
    }

    pub fn open(&mut self, format: Format, source: ConversationSource) {
        if self.conversation.format.is_none() {
            self.push(LogEntry::Opened { format, source });
        }
    }

    pub fn push(&mut self, entry: LogEntry) {
        self.batch.entries.push(entry);
    }

    /// Gives a host's message its id.
    pub fn assign_id(&mut self, message: &Arc<Message>, incoming: &IncomingMessages) -> OriginalMessage {
        self.last_id = self.last_id.next();
        let results = message.view.results.iter().map(|result| &result.call_id);
        OriginalMessage {
            time: message.view.time.or(Some(incoming.time)),
            failed_calls: results.filter(|id| incoming.failed_calls.contains(id)).cloned().collect(),
            ..OriginalMessage::new(self.last_id, Arc::clone(message))
        }
    }

    /// Takes in a message's text, and returns its header for the caller to place.
    pub fn store_text(&mut self, original: OriginalMessage) -> MessageHeader {
        let header = MessageHeader::of(&original);
        if let Some(words) = original.user_words().filter(|_| !self.titled) {
            self.titled = true;
            self.push(LogEntry::Title(secrets::masked_line(words, TITLE_BYTES)));
        }
        self.batch.originals.push(original);
        header
    }

    pub fn add(&mut self, original: OriginalMessage) {
        let header = self.store_text(original);
        if header.is_instruction() && self.length == 0 {
            self.system.push(header.clone());
            // One entry serves a whole run of leading system messages.
            match self.batch.entries.last_mut() {
                Some(LogEntry::System(run)) => run.push(header),
                _ => self.push(LogEntry::System(self.system.clone())),
            }
        } else {
            self.length += 1;
            self.push(LogEntry::Message(header));
        }
    }

    pub fn add_out_of_context(&mut self, original: OriginalMessage) {
        let mut header = self.store_text(original);
        header.flags.push(MessageFlag::OutOfContext);
        self.length += 1;
        self.push(LogEntry::Message(header));
    }

    /// Adds a host's messages with the reports that they carry, and returns their ids.
    pub fn add_all(&mut self, messages: &[Arc<Message>], incoming: &IncomingMessages) -> Vec<MessageId> {
        let mut ids = Vec::with_capacity(messages.len());
        for message in messages {
            let original = self.assign_id(message, incoming);
            ids.push(original.id);
            self.add(original);
            if message.view.model.is_some() && message.view.model != self.model {
                self.model.clone_from(&message.view.model);
                self.push(LogEntry::Observed { model: self.model.clone(), window: None, agent_windows: Vec::new() });
            }
            self.report(message.view.report, 0, incoming);
        }
        ids
    }

    /// Records a report that covers all but the last `newer` messages.
    pub fn report(&mut self, report: Option<UsageReport>, newer: usize, incoming: &IncomingMessages) {
        let outdated = incoming.generation.is_some_and(|generation| generation < self.conversation.generation);
        if let Some(report) = report.filter(|_| !outdated) {
            let through = self.length.saturating_sub(newer);
            self.push(LogEntry::Report { report, through, current: incoming.generation.is_some() });
        }
    }

    /// Records the report that came with the request. It covers the context through the last assistant message.
    pub fn report_incoming(&mut self, incoming: &IncomingMessages) {
        let views = || incoming.messages.iter().rev().map(|message| &message.view);
        let newer = views().position(|view| view.role == Role::Assistant);
        // A batch of results alone follows the reply that the report is for.
        let newer = newer.unwrap_or_else(|| views().take_while(|view| view.role == Role::Tool).count());
        let aborted = views().nth(newer).is_some_and(|view| view.unsent);
        self.report(incoming.usage.filter(|_| !aborted), newer, incoming);
    }

    pub fn finish(self) -> EntryBatch {
        self.batch
    }
}

pub fn plan_append(conversation: &Conversation, incoming: &IncomingMessages) -> (EntryBatch, Vec<MessageId>) {
    let mut builder = BatchBuilder::new(conversation);
    if !incoming.messages.is_empty() {
        builder.open(incoming.format, ConversationSource::CLIENT);
    }
    let ids = builder.add_all(&incoming.messages, incoming);
    builder.report_incoming(incoming);
    (builder.finish(), ids)
}
