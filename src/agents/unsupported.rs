//! Knows the files of agents that we do not read, so that a refusal can name the format.
//!
//! Several of them look enough like a format that we do read to give a wrong result in silence.

use serde_json::Value;

use crate::json;

/// What the file is, if `record`, which is one of its first, gives that away.
pub fn unsupported_format(record: &Value) -> Option<&'static str> {
    let has = |field: &str| record.get(field).is_some();
    let kind = json::kind(record);
    if has("role") && record["message"].is_object() && kind.is_empty() && !has("content") {
        Some("a transcript of Cursor")
    } else if kind.contains('.') && record["data"].is_object() && has("id") {
        Some("a session of GitHub Copilot CLI")
    } else if has("projectHash") || (matches!(kind, "user" | "gemini") && has("content") && has("id") && !has("role")) {
        Some("a session of Gemini CLI")
    } else if has("parentUuid") && record["message"].get("parts").is_some() {
        Some("a session of Qwen Code")
    } else if kind == "session_start" {
        Some("a session of Factory Droid")
    } else if has("role") && has("parts") && !has("content") {
        Some("a list of messages with `parts`, as the Gemini API and Vercel's AI SDK write them")
    } else {
        None
    }
}
