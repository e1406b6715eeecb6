//! What a command line does, as far as its words tell. It reads POSIX shells and PowerShell alike.

mod command;
mod effect;
mod failure;
mod files;
mod syntax;
#[cfg(test)]
mod tests;
mod variables;

pub use command::{read_command, simple_commands};
pub use failure::states_failure;
