//! Writes a fork as the records of a new session.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use uuid::Uuid;

use super::adapter::records_for_fork;
use super::messages::{blocks, call_id};
use super::read::SessionRecords;
use crate::agents::files::input::TranscriptFile;
use crate::agents::files::record::{self, take, timestamp};
use crate::agents::files::record_key::{RecordKey, find_records};
use crate::agents::fork::{ForkMessage, ForkPart, UnwrittenFork};
use crate::conversation::MessageOrigin;
use crate::format::Role;

/// The boundary and the summary.
const SUMMARY_RECORDS: usize = 2;

pub fn fork_records(
    fork: &UnwrittenFork,
    cwd: &str,
    parent: &SessionRecords,
    parent_file: Option<&TranscriptFile>,
) -> Vec<Value> {
    let wanted = fork.messages.iter().flat_map(|message| record_keys_of(message, parent)).copied();
    let mut found = find_records(parent_file, wanted);
    let mut records = Vec::new();
    if let Some(summary) = &fork.summary {
        records.extend([boundary(fork), user_record(summary.as_str().into(), MessageOrigin::Summary, None)]);
    }
    for part in fork.parts() {
        match part {
            ForkPart::Note(note) => records.push(user_record(note.into(), MessageOrigin::Host, None)),
            ForkPart::Message(message) => {
                if message.original.origin == MessageOrigin::Summary {
                    records.push(boundary(fork));
                }
                records.extend(message_records(fork, message, record_keys_of(message, parent), &mut found));
            }
        }
    }
    if let Some(path) = parent_file.and_then(TranscriptFile::path)
        && fork.summary.is_some()
        && parent.metadata.may_need_restoration
    {
        let kept = records.iter().filter_map(|record| record::text(&record["uuid"])).collect();
        let restored = records_for_fork(path, kept).into_iter().map(|mut record| {
            record["timestamp"] = timestamp(None).into();
            record
        });
        records.splice(SUMMARY_RECORDS..SUMMARY_RECORDS, restored);
    }
    // The model must still be told that it may only plan, and where the plan is.
    if let Some(reminder) = &parent.metadata.plan_reminder
        && !records.iter().any(|record| record["attachment"] == reminder["attachment"])
    {
        let after_summary = records.iter().position(|record| record["isCompactSummary"] == true).map(|at| at + 1);
        records.insert(after_summary.unwrap_or(records.len()), reminder.clone());
    }
    let mut parent_uuid = Value::Null;
    for record in &mut records {
        if !record["uuid"].is_string() {
            record["uuid"] = Uuid::new_v4().to_string().into();
        }
        record["parentUuid"] = std::mem::replace(&mut parent_uuid, record["uuid"].clone());
        record["isSidechain"] = false.into();
        record["sessionId"] = fork.session_id.as_str().into();
        record["cwd"] = cwd.into();
        for (field, value) in [("version", &parent.metadata.version), ("slug", &parent.metadata.slug)] {
            if let Some(value) = value {
                record[field] = value.as_str().into();
            }
        }
        // It names a record of the request, which stays behind.
        record::remove(record, "requestRef");
        record.get_mut("message").into_iter().for_each(record::zero_usage);
    }
    for mut setting in parent.metadata.settings.values().cloned() {
        setting["sessionId"] = fork.session_id.as_str().into();
        records.push(setting);
    }
    records
}

fn record_keys_of<'a>(message: &ForkMessage, parent: &'a SessionRecords) -> &'a [RecordKey] {
    let joined = message.file_id.and_then(|id| parent.messages.by_id(id));
    joined.map_or(&[], |joined| &joined.record_keys)
}

fn message_records(
    fork: &UnwrittenFork,
    message: &ForkMessage,
    keys: &[RecordKey],
    found: &mut FxHashMap<RecordKey, Value>,
) -> Vec<Value> {
    let original = &message.original;
    let view = &original.message.view;
    let whole: Vec<Value> = keys.iter().filter_map(|key| found.remove(key)).collect();
    let content = take(&mut message.value(), "content");
    if view.role != Role::Assistant && view.results.is_empty() {
        return if whole.is_empty() { vec![user_record(content, original.origin, original.time)] } else { whole };
    }
    let mut left = blocks(content);
    let mut records: Vec<Value> = whole.into_iter().filter_map(|record| refill(record, &mut left)).collect();
    if left.is_empty() {
        return records;
    }
    if view.role != Role::Assistant {
        records.push(user_record(left.into(), MessageOrigin::Author, original.time));
        return records;
    }
    let stop_reason = if view.calls.is_empty() { "end_turn" } else { "tool_use" };
    vec![json!({
        "type": "assistant",
        "timestamp": timestamp(original.time),
        "message": {
            "id": format!("msg_{}", Uuid::new_v4().simple()), "type": "message", "role": "assistant",
            "model": fork.model.as_deref().unwrap_or("<synthetic>"),
            "content": take(&mut message.value(), "content"), "stop_reason": stop_reason,
            "usage": {"input_tokens": 0, "output_tokens": 0}
        }
    })]
}

/// Gives a record the present form of its blocks, which it takes from `left`. `None` if all are gone.
fn refill(mut record: Value, left: &mut Vec<Value>) -> Option<Value> {
    let before = blocks(take(&mut record["message"], "content"));
    let mut present = |block: &Value| {
        let same = |other: &Value| other == block || call_id(block).is_some_and(|id| call_id(other) == Some(id));
        Some(left.remove(left.iter().position(same)?))
    };
    let after: Vec<Value> = before.iter().filter_map(&mut present).collect();
    if after.is_empty() {
        return None;
    }
    if after != before {
        // The agent's second copy of a result, for display.
        record::remove(&mut record, "toolUseResult");
    }
    record["message"]["content"] = after.into();
    Some(record)
}

fn boundary(fork: &UnwrittenFork) -> Value {
    json!({
        "type": "system", "subtype": "compact_boundary", "content": "Conversation compacted", "level": "info",
        "timestamp": timestamp(None), "compactMetadata": {"trigger": "manual", "preTokens": fork.tokens_before}
    })
}

fn user_record(content: Value, origin: MessageOrigin, time: Option<i64>) -> Value {
    let mut record = json!({
        "type": "user", "timestamp": timestamp(time), "message": {"role": "user", "content": content}
    });
    let flags: &[&str] = match origin {
        MessageOrigin::Author => &[],
        MessageOrigin::Host => &["isMeta"],
        MessageOrigin::Summary => &["isCompactSummary", "isVisibleInTranscriptOnly"],
    };
    for flag in flags {
        record[flag] = true.into();
    }
    record
}
