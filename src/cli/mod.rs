//! The command-line front end, and the start of the process.

mod args;
mod commands;
mod destination;
mod printable;
mod render;
mod setting_flags;
mod setup;
mod startup;
mod target;
mod terminal;

pub use startup::main;
