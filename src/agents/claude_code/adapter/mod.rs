//! Our part inside Claude Code: a plugin with a mod, and a command hook for where mods are switched off.

mod hooks;
mod install;
mod lasting_rows;
mod live_context;
mod obstacles;
mod restoration;
mod rewrite;
mod undo;

pub use hooks::ClaudeCodeHooks;
pub use install::ClaudeCodeAdapter;
pub use restoration::records_for_fork;
