//! Messages in and out: append, sync and context.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{ConversationQueue, OpenConversation, shelf};
use crate::api::params;
use crate::api::results;
use crate::conversation::{ContextItem, Conversation, EntryBatch, IncomingMessages, MessageId, OriginalMessage};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Message, UsageReport};
use crate::json;

/// How often a waiting request looks whether another process has finished compacting.
const LOOK_AGAIN: Duration = Duration::from_millis(50);

/// A message of the context, with its text.
pub(super) enum Item {
    Summary { id: String, text: String, time: i64 },
    Message { original: OriginalMessage, edited: Option<Value> },
}

enum Readiness {
    Ready(Box<results::Context>),
    /// Cancelled when the compaction is over.
    Compacting(CancellationToken),
    CompactingElsewhere,
}

impl OpenConversation {
    pub fn append(&mut self, params: params::Messages) -> Result<results::Appended> {
        let incoming = self.check(params)?;
        // Counted here, so that other processes need not wait for it.
        incoming.messages.iter().for_each(|message| _ = message.cost());
        let ids = self.take_in(&incoming, crate::conversation::plan_append)?;
        Ok(results::Appended { ids, usage: self.usage() })
    }

    pub fn sync(&mut self, params: params::Messages) -> Result<results::Synced> {
        let incoming = self.check(params)?;
        let synced = self.take_in(&incoming, crate::conversation::plan_sync)?;
        Ok(results::Synced { ids: synced.ids, appended: synced.appended, rewound: synced.rewound, usage: self.usage() })
    }

    fn take_in<T>(
        &mut self,
        incoming: &IncomingMessages,
        plan: fn(&Conversation, &IncomingMessages) -> (EntryBatch, T),
    ) -> Result<T> {
        let result = self.write(|live| {
            live.accepts(incoming.format)?;
            Ok(plan(live.conversation(), incoming))
        })?;
        self.start_due_work();
        Ok(result)
    }

    fn accepts(&self, format: crate::format::Format) -> Result<()> {
        if self.file.is_some() {
            return Err(ErrorKind::ReadOnly.error("This conversation follows an agent's file. Write to another conversation, or import the file without `follow`."));
        }
        match self.conversation().format {
            Some(own) if own != format => {
                Err(Error::invalid("format", format!("this conversation's format is {}", own.name())))
            }
            _ => Ok(()),
        }
    }

    fn check(&self, params: params::Messages) -> Result<IncomingMessages> {
        let format = params.format.or(self.conversation().format).unwrap_or_default();
        self.accepts(format)?;
        let messages = params.messages.into_iter().enumerate().map(|(index, value)| {
            Message::new(format, &value)
                .map(Arc::new)
                .map_err(|problem| Error::invalid(format!("messages[{index}]"), problem))
        });
        let absent =
            params.usage.is_null() || json::is_empty_table(&params.usage) || params.usage == serde_json::json!({});
        let usage = UsageReport::read(&params.usage);
        if usage.is_none() && !absent {
            return Err(Error::invalid("usage", "expected the provider's usage object, or {\"totalTokens\": N}"));
        }
        Ok(IncomingMessages {
            format,
            messages: messages.collect::<Result<_>>()?,
            time: params.timestamp.map_or_else(crate::clock::now_ms, |time| time as i64),
            usage,
            generation: params.generation,
            failed_calls: params.failed_calls.unwrap_or_default(),
        })
    }

    pub(super) fn items(&mut self) -> Result<Vec<Item>> {
        let ids: Vec<MessageId> = self.conversation().context().filter_map(ContextItem::message_id).collect();
        let shelf = self.shelf();
        let originals = shelf.get(&ids)?;
        if self.file.is_none() {
            let loaded = originals.iter().filter(|original| !shelf.in_memory.contains_key(&original.id));
            shelf::keep(&mut self.replica.texts, loaded.cloned());
        }
        let mut originals = originals.into_iter();
        let items = self.conversation().context().filter_map(|piece| match piece {
            ContextItem::Summary(compaction) => Some(Item::Summary {
                id: compaction.meta.id.to_string(),
                text: compaction.summary.clone(),
                time: compaction.meta.time,
            }),
            ContextItem::Message(slot) => {
                let original = originals.next()?;
                Some(Item::Message { edited: slot.edited(shelf.format, &original.message), original })
            }
        });
        Ok(items.collect())
    }

    fn context(&mut self, wait: bool) -> Result<Readiness> {
        // The lock is looked at before the log, since its holder stores the summary before it lets go.
        if wait && self.running.is_none() && self.engine.store.is_locked(&self.replica.key) {
            return Ok(Readiness::CompactingElsewhere);
        }
        self.catch_up()?;
        let turned_away = self.start_due_work();
        if wait {
            match &self.running {
                Some(running) if !running.preview || self.is_due() => {
                    return Ok(Readiness::Compacting(running.over.clone()));
                }
                None if turned_away => return Ok(Readiness::CompactingElsewhere),
                _ => {}
            }
        }
        let format = self.conversation().format.unwrap_or_default();
        let (ids, messages) = self
            .items()?
            .into_iter()
            .map(|item| match item {
                Item::Summary { id, text, time } => (id, format.user_message(&text, time)),
                Item::Message { original, edited } => {
                    (original.id.to_string(), edited.unwrap_or_else(|| original.message.value()))
                }
            })
            .unzip();
        let usage = self.usage();
        let warnings = usage.warnings.iter().cloned().chain(self.standing_warnings()).collect();
        let generation = self.conversation().generation;
        Ok(Readiness::Ready(Box::new(results::Context { format, messages, ids, generation, usage, warnings })))
    }
}

impl ConversationQueue {
    /// What to send to the model now. Dropping the future ends only the wait.
    pub async fn context(self: Arc<Self>, params: params::Context) -> Result<results::Context> {
        let wait = params.wait.unwrap_or(true);
        loop {
            match self.call_as_is(move |live| live.context(wait && !live.engine.stopping.is_cancelled())).await? {
                Readiness::Ready(context) => return Ok(*context),
                Readiness::Compacting(over) => over.cancelled().await,
                Readiness::CompactingElsewhere => tokio::time::sleep(LOOK_AGAIN).await,
            }
        }
    }
}
