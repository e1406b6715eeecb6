//! The tools that the agent's model can call: recall and pin.

use std::sync::Arc;

use serde_json::Value;

use crate::api::params::{PinParams, RecallParams};
use crate::api::results::RecallHit;
use crate::engine::ConversationQueue;
use crate::engine::handlers::{pins, recall};
use crate::error::{Error, Result};
use crate::json;

/// Agents cut a tool's output at about 10,000 tokens, and a recall should not fill the context again.
const PAGE_TOKENS: u64 = 4_000;
const MOST_HITS: usize = 30;

/// Returns the text that the model gets.
pub async fn call(queue: Arc<ConversationQueue>, name: &str, arguments: Value) -> Result<String> {
    match name {
        "recall" => recall_as_text(queue, json::typed("", arguments)?).await,
        "pin" => {
            let params = PinParams { by_model: true, ..json::typed("", arguments)? };
            let pinned = queue.call_unprepared(|open| pins::pin(open, params)).await?;
            Ok(format!("Pinned as {}. Every later summary will hold it.", pinned.id))
        }
        _ => Err(Error::invalid("name", "expected recall or pin")),
    }
}

async fn recall_as_text(queue: Arc<ConversationQueue>, mut params: RecallParams) -> Result<String> {
    // Models fill every field of a call, the unused numbers with 0.
    params.max_tokens =
        Some(params.max_tokens.filter(|tokens| *tokens > 0).map_or(PAGE_TOKENS, |tokens| tokens.min(PAGE_TOKENS)));
    params.limit = params.limit.filter(|limit| *limit > 0).map(|limit| limit.min(MOST_HITS));
    let hits = recall::recall(queue, params).await?.hits;
    if hits.is_empty() {
        return Ok("Nothing was found. Try fewer or other words.".to_owned());
    }
    Ok(hits.iter().map(describe).collect::<Vec<_>>().join("\n\n"))
}

fn describe(RecallHit { id, role, text, next_offset }: &RecallHit) -> String {
    match next_offset {
        Some(offset) => {
            format!("[{id}, {role}]\n{text}\n[There is more. Call recall with id {id} and offset {offset}.]")
        }
        None => format!("[{id}, {role}]\n{text}"),
    }
}
