//! The queries, inside one transaction.

use std::ops::ControlFlow;
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::sharing::{self, ENTRIES, MESSAGES, RangeWriter, RowRange, RowSharing, SharedTable};
use super::{ConversationKey, StoreError};
use crate::conversation::{EntryBatch, LogEntry, MessageId, MessageOrigin, OriginalMessage, ToolEvent};
use crate::error::Error;
use crate::format::{Format, Message, MessageView};

type Result<T> = std::result::Result<T, StoreError>;

/// The size of what the conversation `c` points to.
const SHARED_BYTES: &str = "
    (SELECT total(octet_length(entry)) FROM shared_ranges AS r CROSS JOIN entries AS e
     WHERE r.conversation = c.id AND kind = 'entries'
        AND e.conversation = owner AND sequence BETWEEN first + shift AND last + shift)
    + (SELECT total(octet_length(json)) FROM shared_ranges AS r CROSS JOIN messages AS m
       WHERE r.conversation = c.id AND kind = 'messages'
        AND m.conversation = owner AND m.id BETWEEN first + shift AND last + shift)";

pub struct Transaction<'a> {
    pub(super) connection: &'a Connection,
    /// False for a store of format version 1, which is read without being migrated.
    pub(super) shares_rows: bool,
}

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
    /// Includes what it shares with other conversations.
    pub bytes: u64,
}

/// What an [`OriginalMessage`] holds beside its JSON. Format version 1 wrote the first three fields as a
/// list, so they keep their order, and new fields come after them.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StoredMessageMetadata {
    origin: MessageOrigin,
    time: Option<i64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failed_calls: Vec<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tool_events: Arc<[ToolEvent]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    corrected_words: Option<Arc<str>>,
}

impl StoredMessageMetadata {
    fn of(original: &OriginalMessage) -> Self {
        Self {
            origin: original.origin,
            time: original.time,
            failed_calls: original.failed_calls.clone(),
            tool_events: Arc::clone(&original.tool_events),
            corrected_words: original.corrected_words.clone(),
        }
    }
}

impl Transaction<'_> {
    pub fn find(&self, key: &ConversationKey) -> Result<Option<ConversationRow>> {
        let mut query =
            self.connection.prepare_cached("SELECT id FROM conversations WHERE name = ? AND workspace = ?")?;
        Ok(query.query_row([&key.name, &key.workspace], |row| row.get(0).map(ConversationRow)).optional()?)
    }

    pub fn has(&self, row: ConversationRow) -> Result<bool> {
        Ok(self.connection.prepare_cached("SELECT 1 FROM conversations WHERE id = ?")?.exists([row.0])?)
    }

    /// The conversation's row, and the number of its entries.
    pub fn log_position(&self, key: &ConversationKey) -> Result<(Option<ConversationRow>, i64)> {
        let Some(row) = self.find(key)? else { return Ok((None, 0)) };
        let mut query = self.connection.prepare_cached("SELECT max(sequence) FROM entries WHERE conversation = ?")?;
        Ok((Some(row), query.query_row([row.0], |row| row.get::<_, Option<i64>>(0))?.unwrap_or(0)))
    }

    /// The workspaces that have a conversation of this name.
    pub fn workspaces_with(&self, name: &str) -> Result<Vec<String>> {
        let mut query =
            self.connection.prepare_cached("SELECT workspace FROM conversations WHERE name = ? ORDER BY id")?;
        Ok(query.query_map([name], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    pub fn create(&self, key: &ConversationKey) -> Result<ConversationRow> {
        self.connection
            .execute("INSERT INTO conversations (name, workspace) VALUES (?, ?)", [&key.name, &key.workspace])?;
        Ok(ConversationRow(self.connection.last_insert_rowid()))
    }

    /// What other conversations share of it stays, until the last of them is deleted.
    pub fn delete(&self, row: ConversationRow) -> Result<()> {
        self.connection.execute("DELETE FROM conversations WHERE id = ?", [row.0])?;
        sharing::erase_unused_rows(self.connection, row.0)
    }

    pub fn delete_by_key(&self, key: &ConversationKey) -> Result<()> {
        self.find(key)?.map_or(Ok(()), |row| self.delete(row))
    }

    pub fn list(&self, workspace: Option<&str>) -> Result<Vec<ConversationListing>> {
        let shared_bytes = if self.shares_rows { SHARED_BYTES } else { "0" };
        let mut query = self.connection.prepare_cached(&format!(
            "SELECT workspace, name,
                (SELECT written_us FROM entries WHERE conversation = c.id ORDER BY sequence DESC LIMIT 1),
                (SELECT total(octet_length(entry)) FROM entries WHERE conversation = c.id)
                    + (SELECT total(octet_length(json)) FROM messages WHERE conversation = c.id) + {shared_bytes}
             FROM conversations AS c WHERE ?1 IS NULL OR workspace = ?1",
        ))?;
        let rows = query.query_map([workspace], |row| {
            Ok(ConversationListing {
                key: ConversationKey { workspace: row.get(0)?, name: row.get(1)? },
                written_us: row.get::<_, Option<i64>>(2)?.unwrap_or(0),
                bytes: row.get::<_, f64>(3)? as u64,
            })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// Stores a batch after the entry numbered `last`. If the batch holds the past of a fork, that past is stored only
    /// as far as the store does not have it yet, and its messages replace those that `copy_messages` gave the same ids.
    pub fn append(&self, row: ConversationRow, last: i64, written_us: i64, batch: &EntryBatch) -> Result<()> {
        let end_of_past = batch.entries.iter().rposition(|entry| matches!(entry, LogEntry::Forked { .. }));
        let range_writer = |table| end_of_past.map(|_| RangeWriter::new(self.connection, table, row.0));

        let mut ranges = range_writer(ENTRIES);
        let mut insert = self.connection.prepare_cached("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)")?;
        for (index, entry) in batch.entries.iter().enumerate() {
            let (sequence, text) = (last + 1 + index as i64, to_text(entry)?);
            let hash = match &mut ranges {
                Some(ranges) if Some(index) < end_of_past => match ranges.share_if_stored(sequence, &[&text])? {
                    RowSharing::Shared => continue,
                    RowSharing::New { hash } => Some(hash),
                },
                _ => None,
            };
            let reopens = entry.reopens().map(|position| position as i64);
            insert.execute(params![row.0, sequence, written_us, reopens, text, hash])?;
        }
        ranges.map(RangeWriter::finish).transpose()?;

        let mut ranges = range_writer(MESSAGES);
        let mut insert = self.connection.prepare_cached("INSERT INTO messages VALUES (?, ?, ?, ?, ?)")?;
        for original in &batch.originals {
            let (id, facts, json) =
                (i64::from(original.id.0), to_text(&StoredMessageMetadata::of(original))?, original.message.json());
            let mut hash = None;
            if let Some(ranges) = &mut ranges {
                ranges.unshare(id)?;
                match ranges.share_if_stored(id, &[&facts, &json])? {
                    RowSharing::Shared => continue,
                    RowSharing::New { hash: new } => hash = Some(new),
                }
            }
            insert.execute(params![row.0, id, facts, json, hash])?;
        }
        ranges.map_or(Ok(()), RangeWriter::finish)
    }

    /// Gives `to` the messages of `from`, without storing their text again.
    pub fn copy_messages(&self, from: ConversationRow, to: ConversationRow) -> Result<()> {
        let mut query = self
            .connection
            .prepare_cached("SELECT id FROM messages WHERE conversation = ? AND id BETWEEN ? AND ? ORDER BY id")?;
        let mut ranges = RangeWriter::new(self.connection, MESSAGES, to.0);
        for range in self.locate(MESSAGES, from, 0, i64::MAX)? {
            for stored_as in query.query_map(range.bounds(), |row| row.get::<_, i64>(0))? {
                let stored_as = stored_as?;
                ranges.share(stored_as - range.shift, range.owner, stored_as)?;
            }
        }
        ranges.finish()
    }

    /// Visits the entries after `last` in order.
    pub fn entries(
        &self,
        row: ConversationRow,
        last: i64,
        mut visit: impl FnMut(StoredEntry) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let mut query = self.connection.prepare_cached(
            "SELECT sequence, written_us, entry FROM entries WHERE conversation = ? AND sequence BETWEEN ? AND ?
             ORDER BY sequence",
        )?;
        let mut sequence = last;
        for range in self.locate(ENTRIES, row, last + 1, i64::MAX)? {
            let mut rows = query.query(range.bounds())?;
            while let Some(found) = rows.next()? {
                sequence += 1;
                if found.get::<_, i64>(0)? - range.shift != sequence {
                    // A conversation that was deleted meanwhile leaves the entries that others share.
                    return Err(if self.has(row)? { StoreError::Damaged } else { Error::Cancelled.into() });
                }
                if visit(StoredEntry { sequence, written_us: found.get(1)?, entry: parsed(found, 2)? }).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Each undo and rewind, with the first position that it needs.
    pub fn reopenings(&self, row: ConversationRow) -> Result<Vec<(i64, usize)>> {
        let mut query = self.connection.prepare_cached(
            "SELECT sequence, reopens FROM entries WHERE conversation = ? AND sequence BETWEEN ? AND ? AND reopens NOTNULL",
        )?;
        let mut reopenings = Vec::new();
        for range in self.locate(ENTRIES, row, 0, i64::MAX)? {
            let mut rows = query.query(range.bounds())?;
            while let Some(row) = rows.next()? {
                reopenings.push((row.get::<_, i64>(0)? - range.shift, row.get::<_, i64>(1)? as usize));
            }
        }
        Ok(reopenings)
    }

    /// Visits the entries from the last one back, at most as far as the end of a fork's past.
    pub fn entries_newest_first(
        &self,
        row: ConversationRow,
        mut visit: impl FnMut(LogEntry) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut query = self
            .connection
            .prepare_cached("SELECT entry FROM entries WHERE conversation = ? ORDER BY sequence DESC")?;
        let mut rows = query.query([row.0])?;
        while let Some(row) = rows.next()?
            && visit(parsed(row, 0)?).is_continue()
        {}
        Ok(())
    }

    pub fn keys(&self) -> Result<Vec<ConversationKey>> {
        let mut query = self.connection.prepare_cached("SELECT workspace, name FROM conversations ORDER BY id")?;
        let keys = query.query_map([], |row| Ok(ConversationKey { workspace: row.get(0)?, name: row.get(1)? }))?;
        Ok(keys.collect::<rusqlite::Result<_>>()?)
    }

    pub fn original(&self, row: ConversationRow, format: Format, id: MessageId) -> Result<Option<OriginalMessage>> {
        let mut query =
            self.connection.prepare_cached("SELECT facts, json FROM messages WHERE conversation = ? AND id = ?")?;
        let Some(range) = self.locate(MESSAGES, row, id.0.into(), id.0.into())?.pop() else { return Ok(None) };
        let mut rows = query.query([range.owner, range.first + range.shift])?;
        let Some(row) = rows.next()? else { return Ok(None) };
        let StoredMessageMetadata { origin, time, failed_calls, tool_events, corrected_words } = parsed(row, 0)?;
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
        let mut query = self.connection.prepare_cached(
            "SELECT id, json FROM messages WHERE conversation = ? AND id BETWEEN ? AND ? ORDER BY id",
        )?;
        for range in self.locate(MESSAGES, row, 0, i64::MAX)? {
            let mut rows = query.query(range.bounds())?;
            while let Some(row) = rows.next()? {
                let id = u32::try_from(row.get::<_, i64>(0)? - range.shift).map_err(|_| StoreError::Damaged)?;
                visit(MessageId::new(id), &format.view(&parsed(row, 1)?).map_err(|_| StoreError::UnknownValue)?);
            }
        }
        Ok(())
    }

    fn locate(&self, table: SharedTable, row: ConversationRow, first: i64, last: i64) -> Result<Vec<RowRange>> {
        if self.shares_rows {
            sharing::locate(self.connection, table, row.0, first, last)
        } else {
            Ok(vec![RowRange::own(row.0, first, last)])
        }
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
