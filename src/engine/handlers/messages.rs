//! Messages in and out: append, sync and context.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::api::params::{ContextParams, MessagesParams};
use crate::api::results::{AppendResult, ContextResult, SyncResult};
use crate::compaction::warnings::shortened_unread_results;
use crate::conversation::{Conversation, EntryBatch, IncomingMessages, plan_append, plan_sync};
use crate::engine::backing::Backing;
use crate::engine::backing::context_messages::{self, LoadedContextItem};
use crate::engine::compactor::automatic;
use crate::engine::{ConversationQueue, OpenConversation};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Format, Message, UsageReport};
use crate::{clock, json};

/// How often a waiting request checks whether another process has finished compacting.
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(50);

pub fn append(open: &mut OpenConversation, params: MessagesParams) -> Result<AppendResult> {
    let incoming = validate(open.backing(), params)?;
    // Tokens are counted before the write, so that other processes need not wait for the counting.
    for message in &incoming.messages {
        message.cost();
    }
    let ids = store(open, &incoming, plan_append)?;
    Ok(AppendResult { ids, usage: open.usage() })
}

pub fn sync(open: &mut OpenConversation, params: MessagesParams) -> Result<SyncResult> {
    let incoming = validate(open.backing(), params)?;
    let synced = store(open, &incoming, plan_sync)?;
    Ok(SyncResult { ids: synced.ids, appended: synced.appended, rewound: synced.rewound, usage: open.usage() })
}

fn store<T>(
    open: &mut OpenConversation,
    incoming: &IncomingMessages,
    plan: fn(&Conversation, &IncomingMessages) -> (EntryBatch, T),
) -> Result<T> {
    let result = open.write(|backing| {
        check_writable(backing, incoming.format)?;
        Ok(plan(backing.conversation(), incoming))
    })?;
    automatic::start_due_work(open);
    Ok(result)
}

fn check_writable(backing: &Backing, format: Format) -> Result<()> {
    if backing.is_followed() {
        return Err(ErrorKind::ReadOnly.error(
            "This conversation follows an agent's file. Write to another conversation, or import the file without `follow`.",
        ));
    }
    match backing.conversation().format {
        Some(own) if own != format => {
            Err(Error::invalid("format", format!("this conversation's format is {}", own.name())))
        }
        _ => Ok(()),
    }
}

fn validate(backing: &Backing, params: MessagesParams) -> Result<IncomingMessages> {
    let format = params.format.or(backing.conversation().format).unwrap_or_default();
    check_writable(backing, format)?;
    let usage_is_absent =
        params.usage.is_null() || json::is_empty_table(&params.usage) || params.usage == serde_json::json!({});
    let usage = UsageReport::read(&params.usage);
    if usage.is_none() && !usage_is_absent {
        return Err(Error::invalid("usage", "expected the provider's usage object, or {\"totalTokens\": N}"));
    }
    let messages = params.messages.into_iter().enumerate().map(|(index, value)| {
        Message::new(format, &value)
            .map(Arc::new)
            .map_err(|problem| Error::invalid(format!("messages[{index}]"), problem))
    });
    Ok(IncomingMessages {
        format,
        messages: messages.collect::<Result<_>>()?,
        time: params.timestamp.map_or_else(clock::now_ms, |time| time as i64),
        usage,
        generation: params.generation,
        failed_calls: params.failed_calls.unwrap_or_default(),
    })
}

enum ContextReadiness {
    Ready(Box<ContextResult>),
    /// The token is cancelled when the compaction is over.
    Compacting(CancellationToken),
    CompactingInAnotherProcess,
}

/// What to send to the model now. Dropping the future ends only the wait.
pub async fn context(queue: Arc<ConversationQueue>, params: ContextParams) -> Result<ContextResult> {
    let wait = params.wait.unwrap_or(true);
    loop {
        match queue.call_unprepared(move |open| context_if_ready(open, wait)).await? {
            ContextReadiness::Ready(context) => return Ok(*context),
            ContextReadiness::Compacting(ended) => ended.cancelled().await,
            ContextReadiness::CompactingInAnotherProcess => tokio::time::sleep(LOCK_POLL_INTERVAL).await,
        }
    }
}

fn context_if_ready(open: &mut OpenConversation, wait: bool) -> Result<ContextReadiness> {
    let wait = wait && !open.services().stopping.is_cancelled();
    // The lock is checked before the log is read, because its holder stores the summary before it lets go.
    if wait && open.compactor().running().is_none() && open.services().locks.is_held(open.backing().log().key()) {
        return Ok(ContextReadiness::CompactingInAnotherProcess);
    }
    open.catch_up()?;
    let lock_was_held = !automatic::try_start_due_work(open);
    match open.compactor().running() {
        Some(running) if wait && (!running.is_preview || open.is_due()) => {
            Ok(ContextReadiness::Compacting(running.ended.clone()))
        }
        None if wait && lock_was_held => Ok(ContextReadiness::CompactingInAnotherProcess),
        _ => Ok(ContextReadiness::Ready(Box::new(current_context(open)?))),
    }
}

fn current_context(open: &mut OpenConversation) -> Result<ContextResult> {
    let format = open.conversation().format.unwrap_or_default();
    let with_id = |item| match item {
        LoadedContextItem::Summary { id, text, time } => (id.to_string(), format.user_message(&text, time)),
        LoadedContextItem::Message { original, edited } => {
            (original.id.to_string(), edited.unwrap_or_else(|| original.message.value()))
        }
    };
    let store = Arc::clone(&open.services().store);
    let (ids, messages) =
        open.change_backing(|backing, _| context_messages::load(backing, &store))?.into_iter().map(with_id).unzip();
    let usage = open.usage();
    let mut warnings = usage.warnings.clone();
    if let Some(backoff) = open.compactor().backoff()
        && open.is_due()
    {
        warnings.extend_from_slice(&backoff.warnings);
    }
    if let Some(warning) = shortened_unread_results(open.conversation())
        && !warnings.contains(&warning)
    {
        warnings.push(warning);
    }
    Ok(ContextResult { format, messages, ids, generation: open.conversation().generation, usage, warnings })
}
