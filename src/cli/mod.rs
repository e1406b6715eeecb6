//! The command-line front end, and the start of the process.

mod args;
mod commands;
mod conversation_flags;
mod destination;
mod editor;
mod flag_names;
mod invocation;
mod operands;
mod render;
mod reply;
mod setting_flags;
mod startup;
mod target;
mod terminal;
mod token_count;

pub use startup::main;
