//! What Claude Code did, from its calls, their results and its notices.

mod errors;
mod jobs;
mod reminders;
#[cfg(test)]
mod tests;
mod tools;

pub use errors::refusal_event;
pub use tools::ClaudeCodeTools;
