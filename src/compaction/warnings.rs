//! What a host should know about the tail that a compaction leaves.

use rustc_hash::FxHashSet;

use super::{unread, waiting};
use crate::conversation::{Conversation, MessageId, ShortenedResult};
use crate::text;

/// A warning names no more than this many messages or calls.
const MOST_NAMED: usize = 5;

pub fn shortened_results(results: &[ShortenedResult]) -> Option<String> {
    let ids = named_messages(results.iter().map(|result| result.message))?;
    Some(format!(
        "Tool results that the model had not read were too long to keep whole, and were shortened: {ids}. Recall gives their full text."
    ))
}

/// The same warning, for as long as the model has not read those results.
pub fn shortened_unread_results(conversation: &Conversation) -> Option<String> {
    let unread = &conversation.unsummarised()[unread::first_index(conversation)..];
    shortened_results(&unread::already_shortened(unread).collect::<Vec<_>>())
}

pub fn summarised_unread_results(conversation: &Conversation, cut: usize) -> Option<String> {
    let summarised = conversation.unsummarised().iter().take(cut - conversation.cut());
    let unread = summarised
        .skip(unread::first_index(conversation))
        .filter(|message| message.in_context() && !message.results.is_empty());
    let ids = named_messages(unread.map(|message| message.header.id))?;
    Some(format!(
        "Tool results that the model had not read could not be kept, and were summarised: {ids}. Recall gives their full text."
    ))
}

/// The calls in the tail that have no result and no longer wait for one.
pub fn abandoned_calls(conversation: &Conversation, cut: usize) -> Option<String> {
    let tail = conversation.history.from(cut);
    let answered: FxHashSet<&str> =
        tail.iter().flat_map(|message| &message.header.results).map(|result| result.call.as_str()).collect();
    let mut calls = Vec::new();
    for message in &tail[..waiting::first_waiting(tail).unwrap_or(tail.len())] {
        if message.header.is_reply() && message.in_context() {
            for call in message.header.calls.iter().filter(|call| !answered.contains(call.id.as_str())) {
                let (tool, id) = (text::one_line(&call.tool, 80), text::one_line(&call.id, 80));
                calls.push(format!("{tool} (id {id}) in {}", message.header.id));
            }
        }
    }
    Some(format!(
        "The kept messages hold an abandoned call, which has no result: {}. Providers refuse such a list, so add a result unless your agent does, or compact again with a lower `keepRecentTokens`.",
        listed(calls)?
    ))
}

fn named_messages(ids: impl Iterator<Item = MessageId>) -> Option<String> {
    let mut names: Vec<String> = ids.map(|id| id.to_string()).collect();
    names.dedup();
    listed(names)
}

fn listed(names: Vec<String>) -> Option<String> {
    match names.len() {
        0 => None,
        1..=MOST_NAMED => Some(names.join(", ")),
        count => Some(format!("{} and {} more", names[..MOST_NAMED].join(", "), count - MOST_NAMED)),
    }
}
