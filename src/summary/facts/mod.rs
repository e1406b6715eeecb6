//! What the history shows, read from its messages and their neutral actions. Nothing here knows a budget.

mod all;
mod calls;
mod documents;
mod earlier;
mod failures;
mod files;
mod paths;
mod repository;
mod timeline;

pub use all::Facts;
pub use calls::ClassifiedAction;
pub use failures::{Failure, Rerun};
pub use files::{ChangedFile, FileState};
pub use repository::{commit_line, commit_subject};
pub use timeline::{Event, Step, Timeline, Utterance};
