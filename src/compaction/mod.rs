//! Decides when to compact, where to cut and which results to clear. It does no I/O.

mod boundaries;
pub mod cut;
pub mod kept_system;
pub mod microcompaction;
pub mod policy;
pub mod thinking;
pub mod unread;
mod waiting;
pub mod warnings;
pub mod window;
