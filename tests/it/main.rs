//! Tests of the real binary, through its pipes. One test program keeps the build short.

mod completions;
mod crash;
mod follow;
mod follow_forks;
mod fuzz;
mod limits;
mod meter;
mod model;
mod operations;
mod store;
mod support;
mod transcripts;
mod transcripts_corpus;
mod transcripts_files;
mod transcripts_support;
mod transport;
