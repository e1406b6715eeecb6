//! The rows of an earlier context. Claude Code no longer holds what was summarised or cleared, so that is built anew.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::live_context::{LiveContext, Record};
use super::restoration::is_restoration;
use super::rewrite::{is_thinking, result_row, user_row, with_result_replaced, without_facts};
use crate::agents::claude_code::messages::call_id;
use crate::agents::claude_code::rebuilt_rows::row_text;
use crate::api::hooks::{ClearedResult, RestoredMessage, UndoHookReply};
use crate::conversation::MessageOrigin;
use crate::format::Role;

/// Claude Code sends its other notes again when it misses them.
const NOTES_SENT_ONCE: [&str; 3] = ["nested_memory", "invoked_skills", "plan_file_reference"];

pub struct EarlierContext {
    pub rows: Vec<Value>,
    /// A built row holds only text and calls.
    pub has_lost_media: bool,
}

pub fn earlier_context(context: &LiveContext, reply: &UndoHookReply) -> EarlierContext {
    let mut builder = RowBuilder {
        context,
        records: context.records.iter().filter_map(|record| Some((record.fields["uuid"].as_str()?, record))).collect(),
        earlier: EarlierContext { rows: Vec::new(), has_lost_media: false },
        is_row_kept: vec![false; context.row_ids.len()],
        are_last_calls_kept: false,
        is_summary_undone: !reply.undone_record_ids.is_empty(),
        has_restoration: context.records.iter().any(|record| record.row.is_some() && is_restoration(record)),
    };
    if let Some(summary) = &reply.summary {
        let is_present = |row: &usize| context.record_of(*row).is_some_and(|it| it.text().trim() == summary.trim());
        match (0..context.row_ids.len()).take(1).find(is_present) {
            Some(row) => builder.keep(row, &[]),
            None => builder.earlier.rows.push(user_row(summary.clone())),
        }
    }
    for message in &reply.messages {
        let view = &message.original.message.view;
        match view.role {
            Role::Assistant => builder.add_reply(message),
            _ if view.results.is_empty() => builder.add_user_message(message),
            _ => builder.add_results(message),
        }
    }
    builder.earlier
}

struct RowBuilder<'a> {
    context: &'a LiveContext,
    records: FxHashMap<&'a str, &'a Record>,
    earlier: EarlierContext,
    is_row_kept: Vec<bool>,
    is_summary_undone: bool,
    /// Results can keep their rows only if their calls did.
    are_last_calls_kept: bool,
    /// The newest row of restored skills and the like is still there, and makes the earlier ones needless.
    has_restoration: bool,
}

impl<'a> RowBuilder<'a> {
    fn records_of(&self, message: &RestoredMessage) -> Vec<&'a Record> {
        message.record_ids.iter().filter_map(|id| self.records.get(id.as_str()).copied()).collect()
    }

    /// The rows of the message that Claude Code still holds.
    fn present_rows(&self, message: &RestoredMessage) -> Vec<usize> {
        let rows = self.records_of(message).into_iter().filter_map(|record| record.row);
        let mut rows: Vec<usize> =
            rows.filter(|row| message.record_ids.contains(&self.context.row_ids[*row])).collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    fn keep(&mut self, row: usize, replacements: &[ClearedResult]) {
        self.is_row_kept[row] = true;
        let rebuilt = without_facts(self.context, row).filter(|_| self.is_summary_undone);
        self.earlier.rows.push(rebuilt.unwrap_or_else(|| with_result_replaced(self.context, row, replacements)));
    }

    fn add_reply(&mut self, message: &RestoredMessage) {
        let (context, view) = (self.context, &message.original.message.view);
        let mut present = self.present_rows(message);
        // The signature covers all that came before, and that is now different.
        present.retain(|row| !is_thinking(context, *row) || !(view.signed_thinking || view.thinking.is_empty()));
        self.are_last_calls_kept =
            view.calls.iter().all(|call| present.iter().any(|row| context.makes_call(*row, &call.id)));
        if !self.are_last_calls_kept {
            present.clear();
        }
        let has_text =
            present.iter().any(|row| context.record_of(*row).is_some_and(|record| !record.text().is_empty()));
        let text = if has_text { String::new() } else { row_text(&message.original.message.value()) };
        let missing_calls = view.calls.iter().filter(|_| !self.are_last_calls_kept);
        let calls: Vec<Value> = missing_calls
            .map(|call| json!({"tool_use_id": call.id, "tool": call.name, "input": call.arguments}))
            .collect();
        if message.original.origin != MessageOrigin::Host && !(text.trim().is_empty() && calls.is_empty()) {
            self.earlier.rows.push(json!({"role": "assistant", "text": text, "toolUses": calls}));
        }
        present.into_iter().for_each(|row| self.keep(row, &[]));
    }

    fn add_results(&mut self, message: &RestoredMessage) {
        let (context, results) = (self.context, &message.original.message.view.results);
        let present = if self.are_last_calls_kept { self.present_rows(message) } else { Vec::new() };
        for (place, result) in results.iter().enumerate() {
            let block_in = |row: usize| context.blocks_of(row).iter().find(|it| call_id(it) == Some(&result.call_id));
            let Some((row, block)) = present.iter().find_map(|row| Some((*row, block_in(*row)?))) else {
                let is_last = place + 1 == results.len() && present.is_empty();
                let beside = if is_last { row_text(&message.original.message.value()) } else { String::new() };
                self.earlier.rows.push(result_row(beside, &result.call_id, &result.text, result.failed));
                self.earlier.has_lost_media |= !result.media.is_empty();
                continue;
            };
            let was_built = context.record_of(row).is_some_and(|record| record.fields["rowSource"] == "hook");
            if was_built && block["content"] != result.text.as_str() {
                let (call_id, placeholder) = (result.call_id.clone(), result.text.clone());
                self.keep(row, &[ClearedResult { record_id: None, call_id, placeholder }]);
                self.earlier.has_lost_media |= !result.media.is_empty();
            } else if !self.is_row_kept[row] {
                self.keep(row, &[]);
            }
        }
    }

    fn add_user_message(&mut self, message: &RestoredMessage) {
        let (records, present) = (self.records_of(message), self.present_rows(message));
        if !present.is_empty() {
            return present.into_iter().for_each(|row| self.keep(row, &[]));
        }
        // In the file, Claude Code's additions follow its own summary. In its memory they follow the tail that it kept.
        let brings_along =
            |row: usize| self.is_row_kept[row] || self.context.record_of(row).is_some_and(Record::is_summary);
        let comes_with_kept_row = records.iter().any(|record| record.row.is_some_and(brings_along));
        let is_outdated = records.first().is_some_and(|record| match record.attachment_kind() {
            "" => is_restoration(record) && self.has_restoration,
            kind => !(record.is_attached_input() || NOTES_SENT_ONCE.contains(&kind)),
        });
        if comes_with_kept_row || is_outdated {
            return;
        }
        self.earlier.has_lost_media |= !message.original.message.view.media.is_empty();
        let text = row_text(&message.original.message.value());
        if !text.trim().is_empty() {
            self.earlier.rows.push(user_row(text));
        }
    }
}
