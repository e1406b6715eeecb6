//! Agents' sessions, and plain lists of messages in files.
//!
//! Each agent has a folder that holds all that we know of it, and a line in `registry`. Everything here blocks.
//! What an agent wrote is only ever read.

pub mod adapter;
mod agent;
mod claude_code;
mod codex;
mod database_watch;
mod databases;
mod export;
mod files;
mod fork;
pub mod fork_file;
mod hook_protocol;
mod message_list;
mod opencode;
mod pi;
mod record_ids;
mod registry;
mod session;
pub mod session_choice;
#[cfg(test)]
mod test_support;
mod toolsets;
mod transcript;
mod unsupported;
mod watch;

pub use databases::{changed_file, containing_file};
pub use export::{fork_path, new_session_id, render_fork};
pub use fork::{ForkMessage, UnwrittenFork};
pub use registry::{AGENTS, agent_and_session, agent_names, find_agent};
pub use session::Change;
pub use toolsets::{read_actions, repeatable_tools, tool_purpose};
pub use transcript::{ClosedTranscript, Transcript, modified_us};
pub use watch::watch;
