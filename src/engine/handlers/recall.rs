//! Gives back any message that was ever in the conversation.

use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::memory;
use super::recall_calls::{RecallCallFilter, searched_text};
use crate::api::hooks::{self, ToolDefinition};
use crate::api::params::{RecallParams, RecallToolParams};
use crate::api::results::{InlineImage, RecallHit, RecallResult, RecallToolResult, RecalledAttachment};
use crate::conversation::{CompactionId, MessageId, MessageOrigin, OriginalMessage};
use crate::engine::backing::MessageReader;
use crate::engine::services::blocking;
use crate::engine::{ConversationQueue, OpenConversation};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Attachment, Role, attachments};
use crate::search::{EXCERPT_BYTES, Search};
use crate::store::RecalledFiles;
use crate::summary::notes;
use crate::{text, tokens};

const USUAL_HITS: usize = 10;
const MOST_HITS: usize = 200;
/// The id and the role of the workspace's memory notes.
const MEMORY: &str = "memory";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SearchTarget {
    Note(usize),
    Message(MessageId),
}

pub async fn recall(queue: Arc<ConversationQueue>, params: RecallParams) -> Result<RecallResult> {
    // Models fill every field of a tool call, the unused ones with empty strings.
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    match (given(params.id), given(params.query)) {
        (Some(id), None) => {
            let (offset, max_tokens) = (params.offset.unwrap_or(0), params.max_tokens);
            let hit = queue.call(move |open| {
                let (whole, original) = find_by_id(open, &id)?;
                let mut hit = page(whole, offset, max_tokens)?;
                if let Some(original) = original.filter(|_| offset == 0) {
                    add_attachments(
                        &mut hit,
                        &original,
                        params.inline_images == Some(true),
                        &open.services().recalled_files,
                    )?;
                }
                Ok(hit)
            });
            let hit = hit.await?;
            Ok(RecallResult { hits: vec![hit] })
        }
        (None, Some(query)) => {
            let possible_id = query.trim_matches(|c: char| !c.is_alphanumeric()).to_owned();
            let sources = queue.call(move |open| {
                // People type an id into a search box as readily as words.
                let named = if possible_id == MEMORY { None } else { find_by_id(open, &possible_id).ok() };
                // Notes that cannot be read must not keep the messages from being searched.
                let notes = memory::notes_of_conversation(open).map(|notes| notes.text).unwrap_or_default();
                Ok((open.backing().message_reader(&open.services().store), notes, named))
            });
            let (messages, notes, named) = sources.await?;
            let limit = params.limit.unwrap_or(USUAL_HITS).min(MOST_HITS);
            let mut hits = blocking(move || search(&messages, &notes::items(&notes), &query, limit)).await?;
            if let Some((named, _)) = named {
                hits.retain(|hit| hit.id != named.id);
                hits.insert(0, RecallHit { text: text::clip(&named.text, EXCERPT_BYTES).into_owned(), ..named });
                hits.truncate(limit);
            }
            Ok(RecallResult { hits })
        }
        _ => Err(Error::invalid("id", "give either `id` or `query`")),
    }
}

/// The whole hit, and its message if the id is a message's.
fn find_by_id(open: &OpenConversation, id: &str) -> Result<(RecallHit, Option<OriginalMessage>)> {
    let mut found = None;
    if id == MEMORY {
        found = Some((memory_hit(memory::notes_of_conversation(open)?.text), None));
    } else if let Ok(id) = id.parse::<MessageId>() {
        found = open
            .backing()
            .message_reader(&open.services().store)
            .find(&[id])?
            .pop()
            .map(|original| (hit(&original, original.message.view.full_text()), Some(original)));
        if found.is_none() && open.backing().file_ids().is_some_and(|ids| ids.has_issued(id)) {
            return Err(ErrorKind::NotFound.error(format!(
                "The message {id} is gone: it was removed from the transcript or left behind by a rewind, or our copy \
                 of it was deleted."
            )));
        }
    } else if let Ok(id) = id.parse::<CompactionId>() {
        open.backing().each_entry(&open.services().store, |entry| {
            if let Some(text) = entry.summary_with_id(id) {
                found = Some((
                    RecallHit { id: id.to_string(), role: "summary", text: text.to_owned(), ..RecallHit::default() },
                    None,
                ));
            }
        })?;
    }
    found.ok_or_else(|| {
        ErrorKind::NotFound
            .error("This conversation has no message with that id. Ids look like m41; or search with `query`.")
    })
}

fn add_attachments(hit: &mut RecallHit, original: &OriginalMessage, inline: bool, files: &RecalledFiles) -> Result<()> {
    for attachment in attachments(&original.message.value()) {
        match attachment {
            Attachment::Linked(url) => hit.images.push(RecalledAttachment::Linked { url }),
            Attachment::Embedded(file) if inline && file.is_picture() => {
                hit.images.push(RecalledAttachment::Inline(InlineImage {
                    mime_type: file.mime_type,
                    data: STANDARD.encode(file.bytes),
                }));
            }
            Attachment::Embedded(file) => {
                let path = files.save(&file.bytes, file.extension)?;
                let list = if file.is_picture() { &mut hit.images } else { &mut hit.files };
                list.push(RecalledAttachment::Saved { mime_type: file.mime_type, path });
            }
        }
    }
    Ok(())
}

pub fn tool_definition(open: &mut OpenConversation, params: RecallToolParams) -> Result<RecallToolResult> {
    let ToolDefinition { name, description, schema } = hooks::recall_tool();
    let format = params.format.or(open.conversation().format).unwrap_or_default();
    Ok(RecallToolResult { tool: format.tool(name, description, &schema) })
}

fn hit(original: &OriginalMessage, text: String) -> RecallHit {
    let role = match original.message.view.role {
        _ if original.origin == MessageOrigin::Summary => "summary",
        Role::System => "system",
        Role::User => "user",
        Role::Assistant => "assistant",
        Role::Tool => "tool",
    };
    RecallHit { id: original.id.to_string(), role, text, ..RecallHit::default() }
}

fn memory_hit(text: String) -> RecallHit {
    RecallHit { id: MEMORY.to_owned(), role: MEMORY, text, ..RecallHit::default() }
}

/// `offset` counts characters.
fn page(whole: RecallHit, offset: usize, max_tokens: Option<u64>) -> Result<RecallHit> {
    if max_tokens == Some(0) {
        return Err(Error::invalid("maxTokens", "must be at least 1"));
    }
    let rest = whole.text.char_indices().nth(offset).map_or("", |(start, _)| &whole.text[start..]);
    let fitting = max_tokens.map_or(rest, |budget| tokens::head(rest, budget));
    // At least one character, so that paging always ends.
    let text = text::head(rest, rest.ceil_char_boundary(fitting.len().max(1)));
    let next_offset = (text.len() < rest.len()).then(|| offset + text.chars().count());
    Ok(RecallHit { text: text.to_owned(), next_offset, ..whole })
}

fn search(messages: &MessageReader, notes: &[String], query: &str, limit: usize) -> Result<Vec<RecallHit>> {
    let mut search = Search::new(query)?;
    let mut recall_calls = RecallCallFilter::default();
    messages.each_view(|id, view| {
        recall_calls.note(id, view);
        search.add(SearchTarget::Message(id), &searched_text(view));
    })?;
    search.leave_out(|found| matches!(found, SearchTarget::Message(id) if recall_calls.holds_only_their_results(*id)));
    notes.iter().enumerate().for_each(|(index, note)| search.add(SearchTarget::Note(index), note));
    let excerpt = |original: &OriginalMessage| hit(original, search.excerpt(&searched_text(&original.message.view)));
    let hits = search.best(limit).into_iter().map(|found| match found {
        SearchTarget::Note(index) => Ok(Some(memory_hit(notes[index].clone()))),
        SearchTarget::Message(id) => Ok(messages.find(&[id])?.first().map(excerpt)),
    });
    hits.filter_map(Result::transpose).collect()
}
