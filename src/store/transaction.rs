//! The queries, inside one transaction.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::{ConversationKey, StoreError};
use crate::conversation::{EntryBatch, LogEntry, MessageId, MessageOrigin, OriginalMessage, ToolEvent};
use crate::format::{Format, Message, MessageView};

type Result<T> = std::result::Result<T, StoreError>;

pub struct Transaction<'a>(pub(super) &'a Connection);

/// A conversation's number in the store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ConversationRow(i64);

pub struct StoredEntry {
    pub sequence: i64,
    pub written_us: i64,
    pub entry: LogEntry,
}

pub struct ConversationListing {
    pub key: ConversationKey,
    pub written_us: i64,
    pub bytes: u64,
}

/// What an [`OriginalMessage`] holds beside its JSON. Format version 1 wrote the first three fields as a
/// list, so they keep their order, and new fields come after them.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MessageFacts {
    origin: MessageOrigin,
    time: Option<i64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failed_calls: Vec<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tool_events: Arc<[ToolEvent]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    corrected_words: Option<Arc<str>>,
}

impl Transaction<'_> {
    pub fn find(&self, key: &ConversationKey) -> Result<Option<ConversationRow>> {
        let mut query = self.0.prepare_cached("SELECT id FROM conversations WHERE name = ? AND workspace = ?")?;
        Ok(query.query_row([&key.name, &key.workspace], |row| row.get(0).map(ConversationRow)).optional()?)
    }

    pub fn has(&self, row: ConversationRow) -> Result<bool> {
        Ok(self.0.prepare_cached("SELECT 1 FROM conversations WHERE id = ?")?.exists([row.0])?)
    }

    /// The workspaces that have a conversation of this name.
    pub fn workspaces_with(&self, name: &str) -> Result<Vec<String>> {
        let mut query = self.0.prepare_cached("SELECT workspace FROM conversations WHERE name = ? ORDER BY id")?;
        Ok(query.query_map([name], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    pub fn create(&self, key: &ConversationKey) -> Result<ConversationRow> {
        self.0.execute("INSERT INTO conversations (name, workspace) VALUES (?, ?)", [&key.name, &key.workspace])?;
        Ok(ConversationRow(self.0.last_insert_rowid()))
    }

    pub fn delete(&self, row: ConversationRow) -> Result<()> {
        for statement in [
            "DELETE FROM messages WHERE conversation = ?",
            "DELETE FROM entries WHERE conversation = ?",
            "DELETE FROM conversations WHERE id = ?",
        ] {
            self.0.execute(statement, [row.0])?;
        }
        Ok(())
    }

    pub fn delete_by_key(&self, key: &ConversationKey) -> Result<()> {
        self.find(key)?.map_or(Ok(()), |row| self.delete(row))
    }

    pub fn list(&self, workspace: Option<&str>) -> Result<Vec<ConversationListing>> {
        let mut query = self.0.prepare_cached(
            "SELECT workspace, name,
                (SELECT written_us FROM entries WHERE conversation = c.id ORDER BY sequence DESC LIMIT 1),
                (SELECT total(octet_length(entry)) FROM entries WHERE conversation = c.id)
                    + (SELECT total(octet_length(json)) FROM messages WHERE conversation = c.id)
             FROM conversations AS c WHERE ?1 IS NULL OR workspace = ?1",
        )?;
        let rows = query.query_map([workspace], |row| {
            Ok(ConversationListing {
                key: ConversationKey { workspace: row.get(0)?, name: row.get(1)? },
                written_us: row.get::<_, Option<i64>>(2)?.unwrap_or(0),
                bytes: row.get::<_, f64>(3)? as u64,
            })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// Stores a batch after the entry numbered `last`.
    pub fn append(&self, row: ConversationRow, last: i64, written_us: i64, batch: &EntryBatch) -> Result<()> {
        let mut insert = self.0.prepare_cached("INSERT INTO entries VALUES (?, ?, ?, ?, ?)")?;
        for (sequence, entry) in (last + 1..).zip(&batch.entries) {
            let reopens = entry.reopens().map(|position| position as i64);
            insert.execute(params![row.0, sequence, written_us, reopens, to_text(entry)?])?;
        }
        let mut insert = self.0.prepare_cached("INSERT INTO messages VALUES (?, ?, ?, ?)")?;
        for original in &batch.originals {
            let facts = to_text(&MessageFacts {
                origin: original.origin,
                time: original.time,
                failed_calls: original.failed_calls.clone(),
                tool_events: Arc::clone(&original.tool_events),
                corrected_words: original.corrected_words.clone(),
            })?;
            insert.execute(params![row.0, original.id.0, facts, original.message.json()])?;
        }
        Ok(())
    }

    pub fn copy_messages(&self, from: ConversationRow, to: ConversationRow) -> Result<()> {
        self.0.execute(
            "INSERT INTO messages SELECT ?, id, facts, json FROM messages WHERE conversation = ?",
            [to.0, from.0],
        )?;
        Ok(())
    }

    /// Visits the entries after `last` in order.
    pub fn entries(
        &self,
        row: ConversationRow,
        last: i64,
        mut visit: impl FnMut(StoredEntry) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let mut query = self.0.prepare_cached(
            "SELECT sequence, written_us, entry FROM entries WHERE conversation = ? AND sequence > ? ORDER BY sequence",
        )?;
        let mut rows = query.query([row.0, last])?;
        let mut sequence = last;
        while let Some(row) = rows.next()? {
            sequence += 1;
            if row.get::<_, i64>(0)? != sequence {
                return Err(StoreError::Damaged);
            }
            if visit(StoredEntry { sequence, written_us: row.get(1)?, entry: parsed(row, 2)? }).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Each undo and rewind, with the first position that it needs.
    pub fn reopenings(&self, row: ConversationRow) -> Result<Vec<(i64, usize)>> {
        let mut query = self
            .0
            .prepare_cached("SELECT sequence, reopens FROM entries WHERE conversation = ? AND reopens NOTNULL")?;
        let rows = query.query_map([row.0], |row| Ok((row.get(0)?, row.get::<_, i64>(1)? as usize)))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// The file that the conversation followed last.
    pub fn followed(&self, row: ConversationRow) -> Result<Option<PathBuf>> {
        let mut query = self.0.prepare_cached(
            r#"SELECT entry FROM entries WHERE conversation = ? AND entry GLOB '{"followed":*' ORDER BY sequence DESC"#,
        )?;
        match query.query([row.0])?.next()?.map(|row| parsed(row, 0)).transpose()? {
            Some(LogEntry::Followed { path }) => Ok(Some(path)),
            _ => Ok(None),
        }
    }

    pub fn original(&self, row: ConversationRow, format: Format, id: MessageId) -> Result<Option<OriginalMessage>> {
        let mut query = self.0.prepare_cached("SELECT facts, json FROM messages WHERE conversation = ? AND id = ?")?;
        let mut rows = query.query(params![row.0, id.0])?;
        let Some(row) = rows.next()? else { return Ok(None) };
        let MessageFacts { origin, time, failed_calls, tool_events, corrected_words } = parsed(row, 0)?;
        let message = Message::new(format, &parsed(row, 1)?).map_err(|_| StoreError::UnknownValue)?;
        Ok(Some(OriginalMessage {
            id,
            message: Arc::new(message),
            origin,
            time,
            failed_calls,
            tool_events,
            corrected_words,
        }))
    }

    pub fn each_view(
        &self,
        row: ConversationRow,
        format: Format,
        mut visit: impl FnMut(MessageId, &MessageView),
    ) -> Result<()> {
        let mut query = self.0.prepare_cached("SELECT id, json FROM messages WHERE conversation = ? ORDER BY id")?;
        let mut rows = query.query([row.0])?;
        while let Some(row) = rows.next()? {
            visit(MessageId::new(row.get(0)?), &format.view(&parsed(row, 1)?).map_err(|_| StoreError::UnknownValue)?);
        }
        Ok(())
    }
}

fn to_text(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value).map_err(std::io::Error::from)?)
}

fn parsed<T: serde::de::DeserializeOwned>(row: &rusqlite::Row, column: usize) -> Result<T> {
    let text = row.get_ref(column)?.as_str().map_err(|_| StoreError::Damaged)?;
    serde_json::from_str(text).map_err(|_| match serde_json::from_str::<serde::de::IgnoredAny>(text) {
        Ok(_) => StoreError::UnknownValue,
        Err(_) => StoreError::Damaged,
    })
}
