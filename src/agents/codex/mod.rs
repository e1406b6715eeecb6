//! Codex. A session, which it calls a rollout, lists the items that the model gets, in order, between events.

mod actions;
mod adapter;
mod agent;
mod authorship;
mod folders;
mod fork;
mod names;
mod parent_history;
mod read;
mod session;
#[cfg(test)]
mod tests;
mod window;
mod world_state;

pub use agent::Codex;
