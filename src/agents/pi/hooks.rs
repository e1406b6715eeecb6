//! Spells an undo as the entries that the adapter adds to pi's session.
//!
//! pi removes no entry, but only its last compaction counts, and that may keep a tail from any place. So one more
//! compaction, with the earlier summary and the earlier tail, undoes those between. An edit puts a result back.

use serde_json::{Value, json};

use super::read::UNDONE_FIELD;
use crate::agents::hook_protocol::{HookProtocol, neutral_reply};
use crate::api::hooks::{HookReply, UndoHookReply};
use crate::error::Result;

/// pi tells the model of every compaction, also of one that summarises nothing.
const SUMMARY_OF_NOTHING: &str = "Nothing is summarised. The whole conversation follows.";

pub struct PiHooks;

impl HookProtocol for PiHooks {
    fn reply(&self, _event: &str, _input: &Value, reply: HookReply) -> Result<String> {
        Ok(match reply {
            HookReply::Undo(undo) => undo_reply(&undo).to_string(),
            other => neutral_reply(&other),
        })
    }
}

fn undo_reply(undo: &UndoHookReply) -> Value {
    let restored = undo.messages.iter().filter(|message| message.has_restored_result);
    let edits = restored
        .map(|message| json!({"recordId": message.record_ids.first(), "content": message.original.message.value()["content"]}));
    let mut reply = json!({"status": "undone", "edits": Vec::from_iter(edits)});
    if !undo.undone_record_ids.is_empty() {
        reply["compaction"] = json!({
            "summary": undo.summary.as_deref().unwrap_or(SUMMARY_OF_NOTHING),
            "firstKeptEntryId": undo.messages.iter().find_map(|message| message.record_ids.first()),
            "details": {UNDONE_FIELD: undo.undone_record_ids},
        });
    }
    reply
}
