//! Conversations in files: reading, following and forking them.

mod context;
mod corpus;
mod files;
mod follow;
mod forks;
