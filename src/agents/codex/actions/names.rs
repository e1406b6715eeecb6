//! The tools that the reading of scripts treats specially.

pub const RUN_TOOL: &str = "exec";
pub const WAIT_TOOL: &str = "wait";
pub const COMMAND_TOOL: &str = "exec_command";
pub const POLL_TOOL: &str = "write_stdin";
pub const PATCH_TOOL: &str = "apply_patch";
