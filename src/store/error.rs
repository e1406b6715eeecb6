//! What can go wrong in the store.

use std::fmt::Display;
use std::path::Path;

use rusqlite::ErrorCode;

use crate::error::{Error, ErrorKind};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file cannot be trusted, so nothing more is written to it.
    #[error("damaged")]
    Damaged,
    /// A value is well-formed JSON that this release does not know. The rest of the store is sound.
    #[error("unknown value")]
    UnknownValue,
    #[error("format version {0}")]
    NewerVersion(i64),
    /// The caller's own error, which ends the transaction.
    #[error(transparent)]
    Caller(#[from] Error),
}

impl StoreError {
    /// Our statements fit our schema, so a missing table or a value of another type is damage too.
    pub(super) fn is_damage(&self) -> bool {
        use ErrorCode::{DatabaseCorrupt, NotADatabase, Unknown};
        use rusqlite::Error::{IntegralValueOutOfRange, InvalidColumnType, SqlInputError};
        match self {
            Self::Damaged
            | Self::Sqlite(SqlInputError { .. } | InvalidColumnType(..) | IntegralValueOutOfRange(..)) => true,
            _ => matches!(self.sqlite_code(), Some(DatabaseCorrupt | NotADatabase | Unknown)),
        }
    }

    pub(super) fn is_unwritable(&self) -> bool {
        use ErrorCode::{CannotOpen, DiskFull, ReadOnly, SystemIoFailure};
        matches!(self, Self::Io(_))
            || matches!(self.sqlite_code(), Some(ReadOnly | CannotOpen | DiskFull | SystemIoFailure))
    }

    pub(super) fn sqlite_code(&self) -> Option<ErrorCode> {
        match self {
            Self::Sqlite(error) => error.sqlite_error_code(),
            _ => None,
        }
    }
}

pub fn cannot_write(data_folder: &Path, cause: &impl Display) -> Error {
    ErrorKind::Storage.error(format!(
        "Cannot use the data folder {} ({cause}), and nothing was stored. Check its free space and permissions, or set \
         COMPACTION_LS_HOME.",
        data_folder.display()
    ))
}
