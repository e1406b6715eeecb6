//! What the binary does for Codex. tests/agents/inside runs the same in the real Codex.

mod hooks;
mod install;
