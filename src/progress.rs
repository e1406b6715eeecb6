//! How slow work tells its caller what it is doing.

use std::sync::Arc;

/// Called with a few words, such as "Reading the history".
pub type Progress = Arc<dyn Fn(String) + Send + Sync>;
