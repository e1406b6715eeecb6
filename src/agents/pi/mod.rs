//! pi. A session is a header, then a tree of entries.

mod actions;
mod agent;
mod fork;
mod read;
mod session;
mod window;

pub use agent::Pi;
