use serde_json::{Value, json};

use super::read::EntryTree;
use crate::agents::files::input::TranscriptFile;
use crate::agents::files::record::{self, timestamp};
use crate::agents::files::record_key::find_records;
use crate::agents::fork::{ForkMessage, ForkPart, UnwrittenFork};
use crate::conversation::MessageOrigin;
use crate::json;

const VERSION: u32 = 3;

pub fn fork_records(
    fork: &UnwrittenFork,
    cwd: &str,
    parent: &EntryTree,
    parent_file: Option<&TranscriptFile>,
) -> Vec<Value> {
    let mut header = json!({
        "type": "session", "version": VERSION, "id": fork.session_id, "timestamp": timestamp(None), "cwd": cwd
    });
    if let Some(path) = parent_file.and_then(TranscriptFile::path) {
        header["parentSession"] = path.to_string_lossy().into();
    }
    let (mut entries, unused_model) = settings(parent, parent_file);
    entries.extend(fork.system.iter().map(message_entry));
    entries.extend(fork.summary.as_deref().map(|summary| compaction(fork, summary)));
    entries.extend(fork.parts().into_iter().map(|part| match part {
        ForkPart::Message(message) if message.original.origin == MessageOrigin::Summary => {
            let view = &message.original.message.view;
            compaction(fork, if view.summary { &view.aside } else { &view.text })
        }
        ForkPart::Message(message) => message_entry(message),
        ForkPart::Note(note) => json!({
            "type": "custom_message", "timestamp": timestamp(None),
            "customType": "compaction-ls", "content": note, "display": false
        }),
    }));
    entries.extend(unused_model);
    let mut parent_id = Value::Null;
    for (index, entry) in entries.iter_mut().enumerate() {
        let id = Value::from(format!("{:08x}", index + 1));
        entry["id"] = id.clone();
        // Its own id keeps nothing earlier: the tail follows it.
        if json::kind(entry) == "compaction" {
            entry["firstKeptEntryId"] = id.clone();
        }
        entry["parentId"] = std::mem::replace(&mut parent_id, id);
    }
    std::iter::once(header).chain(entries).collect()
}

fn settings(parent: &EntryTree, parent_file: Option<&TranscriptFile>) -> (Vec<Value>, Option<Value>) {
    let (settings, unused_model) = parent.settings();
    let found = find_records(parent_file, settings.iter().copied());
    let record = |key| found.get(&key).cloned();
    (settings.into_iter().filter_map(record).collect(), unused_model.and_then(record))
}

fn message_entry(message: &ForkMessage) -> Value {
    let mut value = message.value();
    record::zero_usage(&mut value);
    json!({"type": "message", "timestamp": timestamp(message.original.time), "message": value})
}

fn compaction(fork: &UnwrittenFork, summary: &str) -> Value {
    let mut entry = json!({
        "type": "compaction", "timestamp": timestamp(None), "summary": summary, "tokensBefore": fork.tokens_before
    });
    // pi drops the system messages before a compaction in favour of this one.
    if let Some(system) = fork.system.first() {
        entry["systemMessage"] = system.value();
    }
    entry
}
