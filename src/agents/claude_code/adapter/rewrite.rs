//! The rows that the mod hands back to Claude Code as the new conversation.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::live_context::{LiveContext, Record};
use super::obstacles::PLUGIN_NAME;
use super::{lasting_rows, restoration};
use crate::agents::claude_code::messages::call_id;
use crate::api::hooks::ClearedResult;
use crate::error::{ErrorKind, Result};
use crate::json;

/// What a compaction keeps after its summary.
pub struct Tail {
    pub record_ids: Vec<String>,
    pub call_ids: Vec<String>,
    pub shortened_results: Vec<ClearedResult>,
    pub drop_thinking: bool,
}

/// The summary, the early rows that must stay, the tail, and what else Claude Code's own compaction would restore.
pub fn after_compaction(context: &LiveContext, summary: String, tail: &Tail, is_mid_turn: bool) -> Result<Vec<Value>> {
    let tail_ids: FxHashSet<&String> = tail.record_ids.iter().collect();
    let end = context.row_ids.len();
    let cut = context.row_ids.iter().position(|id| tail_ids.contains(id)).unwrap_or(end);
    // That a row's handle is its record's id is not promised. If that changes, a tail must not vanish unnoticed.
    if tail.call_ids.iter().any(|call| !(cut..end).any(|row| context.makes_call(row, call))) {
        return Err(ErrorKind::Unreadable.error("The conversation in Claude Code differs from the one in its file."));
    }
    let is_outdated = |row: usize| {
        let is_restoration = context.record_of(row).is_some_and(restoration::is_restoration);
        (is_restoration && !context.is_followed_by_user_input(row)) || (tail.drop_thinking && is_thinking(context, row))
    };
    let mut kept = lasting_rows::find(context, cut);
    kept.extend((cut..end).filter(|row| !is_outdated(*row)));

    let with_additions: Vec<usize> =
        kept.iter().copied().filter(|row| without_facts(context, *row).is_none()).collect();
    let restored = restoration::text(context, &with_additions, &summary, is_mid_turn);
    let mut rows = vec![user_row(summary)];
    for row in kept {
        rows.push(
            without_facts(context, row).unwrap_or_else(|| with_result_replaced(context, row, &tail.shortened_results)),
        );
    }
    rows.extend(restored.map(user_row));
    Ok(rows)
}

pub fn after_microcompaction(context: &LiveContext, cleared: &[ClearedResult], drop_thinking: bool) -> Vec<Value> {
    let kept = (0..context.row_ids.len()).filter(|row| !(drop_thinking && is_thinking(context, *row)));
    kept.map(|row| with_result_replaced(context, row, cleared)).collect()
}

pub fn user_row(text: String) -> Value {
    json!({"role": "user", "text": text, "toolUses": []})
}

/// The facts and pins that we added to Claude Code's own summary go with the next prompt, and would outlast that summary.
/// For such a prompt, this is a new row with its text alone. There is none if more than Claude Code's notes would be lost.
pub fn without_facts(context: &LiveContext, row: usize) -> Option<Value> {
    let prompt = context.record_of(row).filter(|record| json::kind(&record.fields) == "user")?;
    let has_facts = context.additions_to(row).any(|added| added.fields["attachment"]["plugin"] == PLUGIN_NAME);
    let is_text_alone = prompt.blocks().iter().all(|block| json::kind(block) == "text")
        && !context.additions_to(row).any(|added| added.fields["isMeta"] == true || added.is_attached_input());
    (has_facts && is_text_alone).then(|| user_row(prompt.text()))
}

pub fn result_row(text_beside: String, call: &str, result: &str, has_failed: bool) -> Value {
    let mut row = user_row(text_beside);
    row["toolResults"] = json!([{"tool_use_id": call, "text": result, "isError": has_failed}]);
    row
}

/// The row's number if it stays as it is, and else a new row.
pub fn with_result_replaced(context: &LiveContext, row: usize, replacements: &[ClearedResult]) -> Value {
    let results: Vec<&Value> = context.blocks_of(row).iter().filter(|block| call_id(block).is_some()).collect();
    let [result] = results[..] else { return row.into() };
    let Some(replacement) = replacements.iter().find(|replacement| result["tool_use_id"] == replacement.call_id) else {
        return row.into();
    };
    // A new row loses what Claude Code had added after the old one. Only periodic reminders can be spared.
    let records = context.record_of(row).into_iter().chain(context.additions_to(row));
    let lasting = records.filter(|record| !record.attachment_kind().ends_with("_reminder"));
    let texts: Vec<String> = lasting.map(Record::text).filter(|text| !text.is_empty()).collect();
    result_row(texts.join("\n"), &replacement.call_id, &replacement.placeholder, result["is_error"] == true)
}

pub fn is_thinking(context: &LiveContext, row: usize) -> bool {
    let blocks = context.blocks_of(row);
    !blocks.is_empty() && blocks.iter().all(|block| matches!(json::kind(block), "thinking" | "redacted_thinking"))
}
