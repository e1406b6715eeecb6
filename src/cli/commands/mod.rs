//! What each command does.

mod compact;
mod completions;
mod dispatch;
mod forks;
mod history;
mod list;
mod pins;
mod recall;
pub mod setup;
mod stored;
mod usage;

pub use dispatch::run;
