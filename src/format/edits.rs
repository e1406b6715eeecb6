//! The edits that are the same in every format.

use serde_json::Value;

use super::content::{self, CACHE_HINT};

/// Removes the thinking of a message whose view has `signed_thinking`.
pub fn drop_thinking(message: &mut Value) {
    if let Some(blocks) = message.get_mut("content").and_then(Value::as_array_mut) {
        blocks.retain(|block| !content::is_thinking(block));
    }
}

pub fn drop_cache_hints(message: &mut Value) {
    let remove = |part: &mut Value| {
        part.as_object_mut().map(|fields| fields.shift_remove(CACHE_HINT));
    };
    remove(message);
    message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten().for_each(remove);
}
