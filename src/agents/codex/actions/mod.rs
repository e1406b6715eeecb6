//! Codex's tools. Most of its models call them from JavaScript, inside the tool `exec`.

mod evaluator;
mod events;
mod javascript;
mod names;
mod script;
mod script_calls;
mod script_output;
mod scripts;
#[cfg(test)]
mod tests;
mod tools;
mod wrapper;

pub use events::ToolEventLog;
pub use tools::CodexTools;
