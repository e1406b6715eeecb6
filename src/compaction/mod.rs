//! What compaction decides and writes. No I/O.

pub mod builtin;
pub mod cut;
pub mod frame;
pub mod micro;
pub mod model;
pub mod notes;
pub mod policy;
pub mod secrets;
pub mod sections;
pub mod window;

use std::sync::Arc;

/// Told what a compaction is doing, in a few words.
pub type Progress = Arc<dyn Fn(String) + Send + Sync>;
