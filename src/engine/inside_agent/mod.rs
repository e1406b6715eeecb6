//! Serves an adapter inside a running agent. We never write the agent's file: we say what its
//! context should become, and later read the result from the file like any other change.

mod compact;
mod dispatch;
mod facts;
mod inherit;
mod microcompact;
mod requests;
mod session;
mod status;
pub mod tools;
mod user_commands;

pub use dispatch::answer;
