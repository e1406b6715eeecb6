//! Tests of the real binary, through its pipes. One test program keeps the build short.

mod follow;
mod follow_forks;
mod meter;
mod support;
mod transcripts;
mod transcripts_corpus;
mod transcripts_files;
mod transcripts_support;
