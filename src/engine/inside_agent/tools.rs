//! The tools that the agent's model can call: recall and pin.

use std::sync::Arc;

use serde_json::Value;

use crate::api::hooks::ToolOutput;
use crate::api::params::{PinParams, RecallParams};
use crate::api::results::{RecallHit, RecalledAttachment};
use crate::engine::ConversationQueue;
use crate::engine::handlers::{pins, recall};
use crate::error::{Error, Result};
use crate::json;

/// Agents cut a tool's output at about 10,000 tokens, and a recall should not fill the context again.
const PAGE_TOKENS: u64 = 4_000;
const MOST_HITS: usize = 30;

pub async fn call(queue: Arc<ConversationQueue>, name: &str, arguments: Value) -> Result<ToolOutput> {
    match name {
        "recall" => recall_for_model(queue, json::typed("", arguments)?).await,
        "pin" => {
            let params = PinParams { by_model: true, ..json::typed("", arguments)? };
            let pinned = queue.call_unprepared(|open| pins::pin(open, params)).await?;
            Ok(ToolOutput {
                text: format!("Pinned as {}. Every later summary will hold it.", pinned.id),
                images: Vec::new(),
            })
        }
        _ => Err(Error::invalid("name", "expected recall or pin")),
    }
}

async fn recall_for_model(queue: Arc<ConversationQueue>, mut params: RecallParams) -> Result<ToolOutput> {
    // Models fill every field of a call, the unused numbers with 0.
    params.max_tokens =
        Some(params.max_tokens.filter(|tokens| *tokens > 0).map_or(PAGE_TOKENS, |tokens| tokens.min(PAGE_TOKENS)));
    params.limit = params.limit.filter(|limit| *limit > 0).map(|limit| limit.min(MOST_HITS));
    params.inline_images = Some(true);
    let hits = recall::recall(queue, params).await?.hits;
    let text = if hits.is_empty() {
        "Nothing was found. Try fewer or other words.".to_owned()
    } else {
        hits.iter().map(describe).collect::<Vec<_>>().join("\n\n")
    };
    let images = hits.into_iter().flat_map(|hit| hit.images).filter_map(|image| match image {
        RecalledAttachment::Inline(image) => Some(image),
        RecalledAttachment::Saved { .. } | RecalledAttachment::Linked { .. } => None,
    });
    Ok(ToolOutput { text, images: images.collect() })
}

fn describe(hit: &RecallHit) -> String {
    let (RecallHit { id, role, next_offset, .. }, text) = (hit, hit.text_with_attachments());
    match next_offset {
        Some(offset) => {
            format!("[{id}, {role}]\n{text}\n[There is more. Call recall with id {id} and offset {offset}.]")
        }
        None => format!("[{id}, {role}]\n{text}"),
    }
}
