//! The store's format version, and the migration to it.
//!
//! Version 2 adds kinds of values to version 1 and changes none. So a store of version 1 is read as
//! it is, also from a read-only folder, and is migrated by the transaction that first writes to it.

use rusqlite::Connection;

use super::StoreError;

pub const FORMAT_VERSION: i64 = 2;

/// Every transaction begins with this, because a newer release may migrate the store while this
/// one has it open.
pub fn check(connection: &Connection) -> Result<i64, StoreError> {
    let version = connection.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))?;
    if version > FORMAT_VERSION { Err(StoreError::NewerVersion(version)) } else { Ok(version) }
}

/// From the commit on, older releases refuse the store. They would take our new values for damage.
pub fn migrate(connection: &Connection) -> Result<(), StoreError> {
    Ok(connection.pragma_update(None, "user_version", FORMAT_VERSION)?)
}
