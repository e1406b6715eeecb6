//! The store's format version, and the migration to it.
//!
//! Version 2 adds kinds of values, and the tables by which forks share their past. A store of version 1 is read as
//! it is, also from a read-only folder, and is migrated by the transaction that first writes to it.

use rusqlite::Connection;

use super::StoreError;
use super::sharing::{ENTRIES, MESSAGES, RangeWriter, RowSharing, SharedTable};

pub const FORMAT_VERSION: i64 = 2;

/// Every transaction begins with this, because a newer release may migrate the store while this
/// one has it open.
pub fn check(connection: &Connection) -> Result<i64, StoreError> {
    let version = connection.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))?;
    if version > FORMAT_VERSION { Err(StoreError::NewerVersion(version)) } else { Ok(version) }
}

/// From the commit on, older releases refuse the store. They would take our new values for damage.
pub fn migrate(connection: &Connection) -> Result<(), StoreError> {
    connection.execute_batch(include_str!("version_2.sql"))?;
    // Version 1 gave each fork a whole copy of its past. A host's conversation has no forks, and is left alone.
    let mut query = connection.prepare(
        r#"SELECT id, (SELECT max(sequence) FROM entries WHERE conversation = c.id AND entry GLOB '{"forked":*')
           FROM conversations AS c
           WHERE NOT EXISTS (SELECT 1 FROM entries WHERE conversation = c.id AND entry GLOB '{"opened":*"client"*')
           ORDER BY id"#,
    )?;
    let conversations = query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    for (conversation, end_of_past) in conversations.collect::<rusqlite::Result<Vec<(i64, Option<i64>)>>>()? {
        replace_copies_by_ranges(connection, ENTRIES, conversation, end_of_past.unwrap_or(0))?;
        replace_copies_by_ranges(connection, MESSAGES, conversation, i64::MAX)?;
    }
    Ok(connection.pragma_update(None, "user_version", FORMAT_VERSION)?)
}

/// Works on the conversation's rows whose numbers are below `end`.
fn replace_copies_by_ranges(
    connection: &Connection,
    table: SharedTable,
    conversation: i64,
    end: i64,
) -> Result<(), StoreError> {
    let SharedTable { name, number, content } = table;
    let this_row = format!("conversation = ?1 AND {number} = ?2");
    let mut list = connection
        .prepare(&format!("SELECT {number} FROM {name} WHERE conversation = ? AND {number} < ? ORDER BY 1"))?;
    let mut read = connection.prepare(&format!("SELECT {} FROM {name} WHERE {this_row}", content.join(", ")))?;
    let mut delete = connection.prepare(&format!("DELETE FROM {name} WHERE {this_row}"))?;
    let mut set_hash = connection.prepare(&format!("UPDATE {name} SET hash = ?3 WHERE {this_row}"))?;

    let numbers: Vec<i64> = list.query_map([conversation, end], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let mut ranges = RangeWriter::new(connection, table, conversation);
    for number in numbers {
        let texts: Vec<String> =
            read.query_row([conversation, number], |row| (0..content.len()).map(|column| row.get(column)).collect())?;
        match ranges.share_if_stored(number, &Vec::from_iter(texts.iter().map(String::as_str)))? {
            RowSharing::Shared => delete.execute([conversation, number])?,
            RowSharing::New { hash } => set_hash.execute([conversation, number, hash])?,
        };
    }
    ranges.finish()
}
