//! Summaries and memory notes that a model writes. The calls themselves are behind [`Model`].

mod fit;
mod headings;
mod history;
mod prompt;
mod reply;
mod writer;

use std::time::Duration;

use futures::future::BoxFuture;

pub use fit::{add_facts, fit};
pub use history::History;
pub use prompt::Brief;
pub use writer::Writer;

pub trait Model: Send + Sync {
    /// One attempt. Dropping the future abandons the request.
    fn complete<'a>(&'a self, request: Request<'a>) -> BoxFuture<'a, Result<String, Failure>>;
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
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
pub enum Failure {
    /// Another attempt may succeed.
    Passing { cause: String, retry_after: Option<Duration> },
    /// The prompt does not fit the model's window, which the provider may have stated.
    TooLong { window: Option<u64> },
    /// The reply reached the output limit.
    CutOff,
    /// The model cannot write as many tokens as were asked for.
    OutputLimit { cause: String },
    /// No attempt will succeed until the user changes something.
    Lasting { cause: String },
}

impl Failure {
    pub fn passing(cause: impl Into<String>) -> Self {
        Self::Passing { cause: cause.into(), retry_after: None }
    }

    pub fn rejected(flaw: &str) -> Self {
        Self::passing(rejection(flaw))
    }
}

fn rejection(flaw: &str) -> String {
    format!("The model's reply {flaw}; name a stronger model in compactModel")
}
