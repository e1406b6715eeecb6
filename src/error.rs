//! The one error type that crosses module borders.

use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a well-formed request failed. Clients see it as `data.kind`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ErrorKind {
    NotFound,
    Busy,
    ReadOnly,
    StalePreview,
    StaleFork,
    TooLarge,
    Unreadable,
    Provider,
    Timeout,
    Storage,
    /// A running agent did not carry out a request.
    Agent,
    /// One conversation cannot be read, while the rest of the store can.
    #[serde(rename = "storage")]
    StoredByNewerRelease,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("{field}: {problem}")]
    Invalid { field: String, problem: String },
    #[error("cancelled")]
    Cancelled,
    /// The message says what to do, and never quotes the conversation.
    #[error("{message}")]
    Failed { kind: ErrorKind, message: String },
    #[error("internal error; nothing was lost, please report it")]
    Internal,
}

impl Error {
    /// True if the store as a whole cannot be used.
    pub fn is_store_failure(&self) -> bool {
        matches!(self, Self::Failed { kind: ErrorKind::Storage, .. })
    }

    pub fn invalid(field: impl Into<String>, problem: impl ToString) -> Self {
        Self::Invalid { field: field.into(), problem: problem.to_string() }
    }
}

impl ErrorKind {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error::Failed { kind: self, message: message.into() }
    }
}
