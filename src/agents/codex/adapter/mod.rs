//! What runs inside Codex: three command hooks and an MCP server, all of which are our binary itself.

mod hook_list;
mod hooks;
mod hooks_file;
mod install;
mod obstacles;
mod rollout_end;
mod server_entry;

pub use hooks::CodexHooks;
pub use install::CodexAdapter;
