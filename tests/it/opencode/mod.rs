//! Sessions of opencode, in its database and as exports. tests/agents/inside runs the real opencode.

mod database;
mod following;
mod hooks;
mod reading;
