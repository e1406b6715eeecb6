//! Gives back any message that was ever in the conversation.

use std::sync::Arc;

use serde_json::json;

use super::shelf::MessageReader;
use super::{ConversationQueue, OpenConversation, blocking};
use crate::api::params;
use crate::api::results::{Hit, Hits, Tool};
use crate::conversation::{CompactionId, LogEntry, MessageId, MessageOrigin, OriginalMessage};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Role;
use crate::search::Search;
use crate::summary::notes;
use crate::{text, tokens};

const USUAL_HITS: usize = 10;
const MOST_HITS: usize = 200;
/// The id and the role of the workspace's memory notes.
const MEMORY: &str = "memory";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Findable {
    Note(usize),
    Message(MessageId),
}

impl ConversationQueue {
    pub async fn recall(self: Arc<Self>, params: params::Recall) -> Result<Hits> {
        // Models fill every field of a tool call, the unused ones with empty strings.
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        match (given(params.id), given(params.query)) {
            (Some(id), None) => {
                let hit = self
                    .call(move |live| page(live.whole(&id)?, params.offset.unwrap_or(0), params.max_tokens))
                    .await?;
                Ok(Hits { hits: vec![hit] })
            }
            (None, Some(query)) => {
                // Notes that cannot be read must not keep the messages from being searched.
                let (shelf, notes) = self.call(|live| Ok((live.shelf(), live.notes().unwrap_or_default()))).await?;
                blocking(move || {
                    search(&shelf, &notes::items(&notes), &query, params.limit.unwrap_or(USUAL_HITS).min(MOST_HITS))
                })
                .await
            }
            _ => Err(Error::invalid("id", "give either `id` or `query`")),
        }
    }
}

impl OpenConversation {
    fn notes(&self) -> Result<String> {
        self.engine.store.notes(&self.key.workspace)
    }

    fn whole(&self, id: &str) -> Result<Hit> {
        let mut found = None;
        if id == MEMORY {
            found = Some(memory_hit(self.notes()?));
        } else if let Ok(id) = id.parse::<MessageId>() {
            found = self.shelf().find(&[id])?.first().map(|original| hit(original, original.message.view.full_text()));
        } else if let Ok(id) = id.parse::<CompactionId>() {
            self.each_entry(|entry| match entry {
                LogEntry::Compacted(compaction) if compaction.meta.id == id => {
                    found = Some(Hit {
                        id: id.to_string(),
                        role: "summary",
                        text: compaction.summary.clone(),
                        next_offset: None,
                    });
                }
                _ => {}
            })?;
        }
        found.ok_or_else(|| {
            ErrorKind::NotFound
                .error("This conversation has no message with that id. Ids look like m41; or search with `query`.")
        })
    }

    pub fn recall_tool(&mut self, params: params::RecallTool) -> Result<Tool> {
        let description = "Reads earlier messages of this conversation that were summarised or cleared. Give `id` (such as m41, from a \
             summary or a [Compacted] result) for one message in full, or `query` to search them all. Use it before you guess \
             at earlier details or repeat slow work.";
        let schema = json!({
            "type": "object",
            "properties": {
                "id": {"type": "string", "description": "A message id, such as m41."},
                "query": {"type": "string", "description": "Words, an identifier or a path to search for, as plain text."},
                "offset": {"type": "integer", "description": "With id: where to go on reading, from nextOffset."},
                "maxTokens": {"type": "integer", "description": "With id: the most to return."},
                "limit": {"type": "integer", "description": "With query: the most hits."},
            },
        });
        let format = params.format.or(self.conversation().format).unwrap_or_default();
        Ok(Tool { tool: format.tool("recall", description, &schema) })
    }
}

fn hit(original: &OriginalMessage, text: String) -> Hit {
    let role = match original.message.view.role {
        _ if original.origin == MessageOrigin::Summary => "summary",
        Role::System => "system",
        Role::User => "user",
        Role::Assistant => "assistant",
        Role::Tool => "tool",
    };
    Hit { id: original.id.to_string(), role, text, next_offset: None }
}

fn memory_hit(text: String) -> Hit {
    Hit { id: MEMORY.to_owned(), role: MEMORY, text, next_offset: None }
}

/// `offset` counts characters.
fn page(whole: Hit, offset: usize, max_tokens: Option<u64>) -> Result<Hit> {
    if max_tokens == Some(0) {
        return Err(Error::invalid("maxTokens", "must be at least 1"));
    }
    let rest = whole.text.char_indices().nth(offset).map_or("", |(start, _)| &whole.text[start..]);
    let fitting = max_tokens.map_or(rest, |budget| tokens::head(rest, budget));
    // At least one character, so that paging always ends.
    let text = text::head(rest, rest.ceil_char_boundary(fitting.len().max(1)));
    let next_offset = (text.len() < rest.len()).then(|| offset + text.chars().count());
    Ok(Hit { text: text.to_owned(), next_offset, ..whole })
}

fn search(shelf: &MessageReader, notes: &[String], query: &str, limit: usize) -> Result<Hits> {
    let mut search = Search::new(query)?;
    shelf.each_view(|id, view| search.add(Findable::Message(id), &view.full_text()))?;
    notes.iter().enumerate().for_each(|(index, note)| search.add(Findable::Note(index), note));
    let excerpt = |original: &OriginalMessage| hit(original, search.excerpt(&original.message.view.full_text()));
    let hits = search.best(limit).into_iter().map(|found| match found {
        Findable::Note(index) => Ok(Some(memory_hit(notes[index].clone()))),
        Findable::Message(id) => Ok(shelf.find(&[id])?.first().map(excerpt)),
    });
    Ok(Hits { hits: hits.filter_map(Result::transpose).collect::<Result<_>>()? })
}
