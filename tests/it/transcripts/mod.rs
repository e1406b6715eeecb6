//! Conversations in files: reading, following and forking them.

mod claude_code;
mod context;
mod corpus;
mod damaged;
mod files;
mod finding;
mod follow;
mod forks;
mod growth;
mod long_use;
mod speakers;
