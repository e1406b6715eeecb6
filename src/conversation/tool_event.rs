//! What an agent's records say of a tool call, beside the messages that the model sees.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ToolEvent {
    /// A script called a tool, and that call ended before this result.
    NestedCall(NestedCall),
    /// A command ended, after a result had said that it was running in this session.
    ProcessEnded { session: String, exit_code: i64 },
    /// The result is the user's refusal, and no tool wrote it.
    RefusedByUser { call_id: String },
    /// The result is not what a shell command printed. A tool of another kind may have written it.
    NoCommandOutput { call_id: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NestedCall {
    pub tool: String,
    pub arguments: Value,
    pub status: NestedCallStatus,
    pub exit_code: Option<i64>,
    pub output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum NestedCallStatus {
    Succeeded,
    Failed,
    Refused,
}
