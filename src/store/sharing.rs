//! Stores once what several conversations have in common.
//!
//! A fork's past repeats the entries and messages of the conversation that it continues. Where the store
//! already has a row, the fork only records a range of numbers that points to it.

use rusqlite::{Connection, OptionalExtension, params};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::StoreError;

type Result<T> = std::result::Result<T, StoreError>;

/// A table whose rows can be shared.
#[derive(Clone, Copy)]
pub struct SharedTable {
    pub name: &'static str,
    /// The column that numbers the rows of one conversation.
    pub number: &'static str,
    /// Two rows are the same if these columns are.
    pub content: &'static [&'static str],
}

pub const ENTRIES: SharedTable = SharedTable { name: "entries", number: "sequence", content: &["entry"] };
pub const MESSAGES: SharedTable = SharedTable { name: "messages", number: "id", content: &["facts", "json"] };

/// A conversation's rows `first` to `last`, which are stored under `owner` with `shift` added to their numbers.
#[derive(Debug, Clone, Copy)]
pub struct RowRange {
    pub first: i64,
    pub last: i64,
    pub owner: i64,
    pub shift: i64,
}

impl RowRange {
    /// Rows that the conversation stores itself, as far as they exist.
    pub fn own(conversation: i64, first: i64, last: i64) -> Self {
        Self { first, last, owner: conversation, shift: 0 }
    }

    /// The values for `conversation = ? AND number BETWEEN ? AND ?`.
    pub fn bounds(self) -> [i64; 3] {
        [self.owner, self.first.saturating_add(self.shift), self.last.saturating_add(self.shift)]
    }
}

/// Where a conversation's rows `first` to `last` are stored, in order.
pub fn locate(
    connection: &Connection,
    table: SharedTable,
    conversation: i64,
    first: i64,
    last: i64,
) -> Result<Vec<RowRange>> {
    let mut query = connection.prepare_cached(
        "SELECT first, last, owner, shift FROM shared_ranges WHERE conversation = ? AND kind = ? AND last >= ? ORDER BY last",
    )?;
    let mut rows = query.query(params![conversation, table.name, first])?;
    let (mut ranges, mut next) = (Vec::new(), first);
    while let Some(row) = rows.next()? {
        let shared = RowRange { first: row.get(0)?, last: row.get(1)?, owner: row.get(2)?, shift: row.get(3)? };
        if shared.first > last {
            break;
        }
        if shared.first > next {
            ranges.push(RowRange::own(conversation, next, shared.first - 1));
        }
        ranges.push(RowRange { first: shared.first.max(next), last: shared.last.min(last), ..shared });
        next = shared.last.saturating_add(1);
    }
    if next <= last {
        ranges.push(RowRange::own(conversation, next, last));
    }
    Ok(ranges)
}

/// Records the shared rows of one conversation, and joins neighbours into ranges.
pub struct RangeWriter<'a> {
    connection: &'a Connection,
    table: SharedTable,
    conversation: i64,
    find_copy: String,
    unwritten: Option<RowRange>,
}

pub enum RowSharing {
    /// The store has the row already, and the conversation now points to it.
    Shared,
    /// The caller stores the row, with this hash.
    New { hash: i64 },
}

impl<'a> RangeWriter<'a> {
    pub fn new(connection: &'a Connection, table: SharedTable, conversation: i64) -> Self {
        let SharedTable { name, number, content } = table;
        let same_content = content.join(" = ? AND ");
        let find_copy = format!("SELECT conversation, {number} FROM {name} WHERE hash = ? AND {same_content} = ?");
        Self { connection, table, conversation, find_copy, unwritten: None }
    }

    /// Looks for a stored copy of the row `number`, whose content columns are `content`.
    pub fn share_if_stored(&mut self, number: i64, content: &[&str]) -> Result<RowSharing> {
        let hash = content.iter().fold(0, |hash, text| xxh3_64_with_seed(text.as_bytes(), hash)) as i64;
        let mut query = self.connection.prepare_cached(&self.find_copy)?;
        query.raw_bind_parameter(1, hash)?;
        for (index, text) in content.iter().enumerate() {
            query.raw_bind_parameter(index + 2, *text)?;
        }
        let copy = query.raw_query().mapped(|row| Ok((row.get(0)?, row.get(1)?))).next();
        match copy.transpose()? {
            Some((owner, stored_as)) => self.share(number, owner, stored_as).map(|()| RowSharing::Shared),
            None => Ok(RowSharing::New { hash }),
        }
    }

    /// Makes the row `number` point to the row `stored_as` of `owner`.
    pub fn share(&mut self, number: i64, owner: i64, stored_as: i64) -> Result<()> {
        let shift = stored_as - number;
        match &mut self.unwritten {
            Some(range) if (range.last + 1, range.owner, range.shift) == (number, owner, shift) => range.last = number,
            _ => {
                self.flush()?;
                self.unwritten = Some(RowRange { first: number, last: number, owner, shift });
            }
        }
        Ok(())
    }

    /// Makes the row `number` point nowhere, so that it can be stored anew.
    pub fn unshare(&mut self, number: i64) -> Result<()> {
        let mut remove = self.connection.prepare_cached(
            "DELETE FROM shared_ranges WHERE conversation = ?1 AND kind = ?2 AND first <= ?3
                AND last = (SELECT min(last) FROM shared_ranges WHERE conversation = ?1 AND kind = ?2 AND last >= ?3)
             RETURNING first, last, owner, shift",
        )?;
        let removed = remove.query_row(params![self.conversation, self.table.name, number], |row| {
            Ok(RowRange { first: row.get(0)?, last: row.get(1)?, owner: row.get(2)?, shift: row.get(3)? })
        });
        if let Some(range) = removed.optional()? {
            self.insert(RowRange { last: number - 1, ..range })?;
            self.insert(RowRange { first: number + 1, ..range })?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        self.unwritten.take().map_or(Ok(()), |range| self.insert(range))
    }

    fn insert(&self, RowRange { first, last, owner, shift }: RowRange) -> Result<()> {
        if first <= last {
            let mut insert = self.connection.prepare_cached("INSERT INTO shared_ranges VALUES (?, ?, ?, ?, ?, ?)")?;
            insert.execute(params![self.conversation, self.table.name, first, last, owner, shift])?;
        }
        Ok(())
    }
}

/// Erases the rows of a conversation that has been deleted, except those that another one still points to. Rows
/// that an earlier deletion left for this conversation's sake go too.
pub fn erase_unused_rows(connection: &Connection, deleted: i64) -> Result<()> {
    let mut query = connection.prepare(
        "SELECT ?1 UNION
         SELECT owner FROM shared_ranges WHERE conversation = ?1 AND owner NOT IN (SELECT id FROM conversations)",
    )?;
    let owners: Vec<i64> = query.query_map([deleted], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    connection.execute("DELETE FROM shared_ranges WHERE conversation = ?", [deleted])?;
    for SharedTable { name, number, .. } in [ENTRIES, MESSAGES] {
        let mut erase = connection.prepare(&format!(
            "DELETE FROM {name} WHERE conversation = ?1 AND NOT EXISTS (
                SELECT 1 FROM shared_ranges
                WHERE owner = ?1 AND kind = '{name}' AND {number} BETWEEN first + shift AND last + shift)"
        ))?;
        for owner in &owners {
            erase.execute([owner])?;
        }
    }
    Ok(())
}
