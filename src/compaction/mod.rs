//! Decides when to compact, where to cut and which results to clear. It does no I/O.

pub mod cut;
pub mod microcompaction;
pub mod policy;
pub mod window;
