//! Results as text for a person.

pub mod compaction;
pub mod listing;
pub mod meter;
