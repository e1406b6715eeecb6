//! Summaries and memory notes that a model writes. The calls themselves are behind [`Model`].

mod caller;
mod fit;
mod headings;
mod history;
mod interface;
mod prompt;
mod reply;

pub use caller::ModelCaller;
pub use fit::{add_facts, fit};
pub use history::History;
pub use interface::{Model, ModelFailure, ModelRequest};
pub use prompt::{SummaryTask, after_conversation as prompt_after_conversation};
pub use reply::summary as read_summary;
