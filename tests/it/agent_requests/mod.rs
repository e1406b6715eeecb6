//! Requests from a client to a running agent. The test plays the adapter; tests/agents/inside has the real ones.

pub mod adapter;
mod lifecycle;
mod rewrites;
mod setup;
mod undo;
