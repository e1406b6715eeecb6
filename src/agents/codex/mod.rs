//! Codex's rollouts: the items that the model gets, in order, between events.

mod base;
mod briefing;
mod read;
mod write;

pub use read::Rollout;
pub use write::records;

/// Our own field in a fork's header, for what Codex states only once it has run a turn.
const INHERITED: &str = "compaction_ls";
