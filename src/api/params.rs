//! What requests carry, beside `workspace` and `conversation`.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::conversation::Phase;
use crate::format::Format;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Messages {
    pub messages: Vec<Value>,
    pub format: Option<Format>,
    pub timestamp: Option<f64>,
    #[serde(default)]
    pub usage: Value,
    pub generation: Option<u64>,
    pub failed_calls: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
pub struct Context {
    pub wait: Option<bool>,
}

/// An outer `None` leaves a field as it is, an inner one clears it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Update {
    #[serde(deserialize_with = "given")]
    pub model: Option<Option<String>>,
    #[serde(deserialize_with = "given")]
    pub context_window: Option<Option<u64>>,
    #[serde(deserialize_with = "given")]
    pub max_output_tokens: Option<Option<u64>>,
    #[serde(deserialize_with = "given")]
    pub auto_compact: Option<Option<bool>>,
    #[serde(deserialize_with = "given")]
    pub phase: Option<Option<Phase>>,
    #[serde(deserialize_with = "given")]
    pub goal: Option<Value>,
    #[serde(deserialize_with = "given")]
    pub goal_document: Option<Option<String>>,
}

fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

#[derive(Debug, Deserialize)]
pub struct Pin {
    pub text: String,
}

#[derive(Debug, Deserialize)]
pub struct Unpin {
    pub id: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recall {
    pub id: Option<String>,
    pub offset: Option<usize>,
    pub max_tokens: Option<u64>,
    pub query: Option<String>,
    pub limit: Option<usize>,
}

#[derive(Debug, Deserialize)]
pub struct RecallTool {
    pub format: Option<Format>,
}

#[derive(Debug, Deserialize)]
pub struct Import {
    pub path: PathBuf,
    pub follow: Option<bool>,
    pub format: Option<Format>,
}

#[derive(Debug, Deserialize)]
pub struct Export {
    pub path: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub instructions: Option<String>,
    pub keep_recent_tokens: Option<u64>,
    pub max_summary_tokens: Option<u64>,
    pub preview: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Apply {
    pub preview_id: String,
    pub body: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Microcompact {
    pub age_secs: Option<u64>,
    pub tools: Option<Vec<String>>,
    pub preview: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Undo {
    pub compaction_id: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    pub include_undone: Option<bool>,
}
