//! Tests of the real binary, through its pipes. One test program keeps the build short.

mod meter;
mod support;
