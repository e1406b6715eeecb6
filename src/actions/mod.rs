//! One account of what an agent did, whatever its tools are called.
//!
//! Calls are paired with their results, a [`Toolset`] tells what each tool is for and takes the
//! host's wrapper off each result, and the arguments give the [`ActionKind`].

mod action;
mod arguments;
mod common_tools;
#[cfg(test)]
pub mod outline;
mod owned;
mod patch;
mod reader;
mod shell;
mod task_list;
mod tool_use;
mod toolset;

pub use action::{Action, ActionKind, ChangeKind, Command, CommandEffect, Hunk, Outcome, Task, TaskStatus, Text};
pub use common_tools::CommonTools;
pub use reader::read;
pub use shell::{simple_commands, states_failure};
pub use task_list::task_status;
pub use tool_use::{RawResult, Reply, ReplyDetail, ToolUse, ToolUseResult};
pub use toolset::{ActionNotice, JobUpdate, ToolNames, ToolPurpose, Toolset, element, quoted_answers};
