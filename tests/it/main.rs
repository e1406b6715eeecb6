//! Tests of the real binary, through its pipes. One test program keeps the build short.

mod actions;
mod command_line;
mod command_line_sessions;
mod compaction;
mod completions;
mod crash;
mod cuts;
mod fuzz;
mod inside_agents;
mod install;
mod limits;
mod main_job;
mod meter;
mod microcompaction;
mod model;
mod nothing_lost;
mod operations;
mod recall;
mod settings;
mod store;
mod structure;
mod summary;
mod support;
mod sync;
mod transcripts;
mod transport;
