//! The requests that adapters make from inside a running agent.

mod claude_code;
mod codex;
