//! What requests carry, beside `workspace` and `conversation`.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::conversation::Phase;
use crate::format::Format;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct NoParams {}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct MessagesParams {
    pub messages: Vec<Value>,
    pub format: Option<Format>,
    pub timestamp: Option<f64>,
    #[serde(default)]
    pub usage: Value,
    pub generation: Option<u64>,
    pub failed_calls: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ContextParams {
    pub wait: Option<bool>,
}

/// A field that is left out stays as it is, and null clears it.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct UpdateParams {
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
    #[cfg_attr(test, schemars(with = "Option<crate::conversation::Goal>"))]
    pub goal: Option<Value>,
    #[serde(deserialize_with = "given")]
    pub goal_document: Option<Option<String>>,
}

fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PinParams {
    pub text: String,
    #[serde(default)]
    pub by_model: bool,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UnpinParams {
    pub id: String,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RecallParams {
    pub id: Option<String>,
    pub offset: Option<usize>,
    pub max_tokens: Option<u64>,
    pub query: Option<String>,
    pub limit: Option<usize>,
    pub inline_images: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RecallToolParams {
    pub format: Option<Format>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ImportParams {
    pub path: PathBuf,
    pub follow: Option<bool>,
    pub format: Option<Format>,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ListParams {
    /// List every session of a chain of forks.
    pub include_forks: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ExportParams {
    pub path: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RunParams {
    pub instructions: Option<String>,
    pub keep_recent_tokens: Option<u64>,
    pub max_summary_tokens: Option<u64>,
    pub preview: Option<bool>,
    pub in_agent: Option<bool>,
    /// What the running agent's own model wrote when it was asked for the summary, or why it wrote nothing.
    #[serde(skip)]
    pub agent_model_answer: Option<Result<String, String>>,
    /// The position of the tail's first message, where the running agent has chosen it.
    #[serde(skip)]
    pub agents_cut: Option<usize>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ApplyParams {
    pub preview_id: String,
    pub body: Option<String>,
    pub in_agent: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct MicrocompactParams {
    pub age_secs: Option<u64>,
    pub tools: Option<Vec<String>>,
    pub preview: Option<bool>,
    pub in_agent: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct UndoParams {
    pub compaction_id: Option<String>,
    pub in_agent: Option<bool>,
    /// Go back even if the earlier context does not fit the window.
    pub force: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HistoryParams {
    pub include_undone: Option<bool>,
}
