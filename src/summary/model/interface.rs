//! What the summariser needs of a model.

use std::time::Duration;

use futures::future::BoxFuture;

pub trait Model: Send + Sync {
    /// One attempt. Dropping the future abandons the request.
    fn complete<'a>(&'a self, request: ModelRequest<'a>) -> BoxFuture<'a, Result<String, ModelFailure>>;
}

#[derive(Clone, Copy)]
pub struct ModelRequest<'a> {
    pub prompt: &'a str,
    /// The prompt's size by our count.
    pub prompt_tokens: u64,
    pub max_tokens: u64,
    /// Told how many bytes have arrived so far.
    pub received: &'a (dyn Fn(usize) + Send + Sync),
}

/// Why an attempt failed, by what can be done about it. A cause is a sentence without its full
/// stop; it says what to do and never quotes the conversation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ModelFailure {
    /// Another attempt may succeed.
    Transient { cause: String, retry_after: Option<Duration> },
    /// The prompt does not fit the model's window, which the provider may have stated.
    TooLong { window: Option<u64> },
    /// The reply reached the output limit.
    CutOff,
    /// The model cannot write as many tokens as were asked for.
    OutputLimit { cause: String },
    /// No attempt will succeed until the user changes something.
    Permanent { cause: String },
}

impl ModelFailure {
    pub fn transient(cause: impl Into<String>) -> Self {
        Self::Transient { cause: cause.into(), retry_after: None }
    }

    pub fn rejected(flaw: &str) -> Self {
        Self::transient(rejection(flaw))
    }
}

pub(super) fn rejection(flaw: &str) -> String {
    format!("The model's reply {flaw}; name a stronger model in compactModel")
}
