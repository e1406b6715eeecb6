//! pi. A session is a header, then a tree of entries.

mod actions;
mod agent;
mod authorship;
mod branch;
mod folders;
mod fork;
mod hooks;
mod install;
mod read;
mod session;
#[cfg(test)]
mod tests;
mod window;

pub use agent::Pi;
