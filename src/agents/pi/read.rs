//! Reads the entries into a tree.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::authorship;
use crate::agents::files::record::{self, MessageNumbering, take};
use crate::agents::files::record_key::RecordKey;
use crate::agents::session::SessionInfo;
use crate::conversation::{
    ConversationSource, MessageId, MessageOrigin, OriginalMessage, ResultClearedByAgent, placeholder,
};
use crate::format::{Format, Message, Problem, Role};
use crate::json;

pub const SOURCE: ConversationSource = ConversationSource::named("pi");
/// In the `details` of a compaction by which our adapter undoes others, this lists their ids.
pub const UNDONE_FIELD: &str = "undoneCompactions";

pub enum Entry {
    Message(OriginalMessage),
    Compaction {
        summary: OriginalMessage,
        first_kept: Option<usize>,
    },
    /// A compaction that only brings back the context from before these.
    Undo(Vec<usize>),
    /// An edit that gave a message its own content back.
    Restored {
        target: usize,
    },
    /// Replaces an earlier message, or takes it out of the context.
    Edit {
        target: usize,
        replacement: Option<Arc<Message>>,
    },
    /// An edit that replaced a result by a placeholder of ours. The original stays, for recall and later summaries.
    Cleared {
        target: usize,
        result: ResultClearedByAgent,
    },
    Model {
        model: Option<String>,
        provider: Option<String>,
        key: RecordKey,
    },
    /// Not for the model, but a fork needs it: the thinking level, the name, extensions' state.
    Setting(RecordKey),
    Other,
}

pub struct Node {
    pub parent: Option<usize>,
    pub entry: Entry,
}

#[derive(Default)]
pub struct EntryTree {
    /// One for each record, the header too, since the oldest files refer to them by index.
    pub nodes: Vec<Node>,
    by_id: FxHashMap<String, usize>,
    pub numbering: MessageNumbering,
    pub(super) session_name: Option<String>,
}

impl EntryTree {
    pub fn add_record(&mut self, mut record: Value, key: RecordKey, session: &mut SessionInfo) -> Result<(), Problem> {
        let previous = self.nodes.len().checked_sub(1);
        // The oldest files name no parents, and a parent's line may be broken.
        let parent = match record.get("parentId") {
            Some(Value::Null) => None,
            _ => self.find(&record["parentId"]).or(previous),
        };
        if json::kind(&record) == "session" {
            session.fill_in(record["id"].as_str(), record["cwd"].as_str());
        }
        if json::kind(&record) == "session_info" {
            self.session_name = record::text(&record["name"]);
        }
        let (entry, outcome) = match self.entry(&mut record, key) {
            Ok(entry) => (entry, Ok(())),
            Err(problem) => (Entry::Other, Err(problem)),
        };
        self.by_id.extend(record::text(&record["id"]).map(|id| (id, self.nodes.len())));
        self.nodes.push(Node { parent, entry });
        outcome
    }

    fn find(&self, id: &Value) -> Option<usize> {
        self.by_id.get(id.as_str()?).copied()
    }

    fn entry(&mut self, record: &mut Value, key: RecordKey) -> Result<Entry, Problem> {
        let time = record::time(record);
        let as_message = |role: &str, fields: &[&str]| {
            let mut message = json!({"role": role});
            for field in fields.iter().filter(|field| record.get(field).is_some()) {
                message[field] = record[field].clone();
            }
            message["timestamp"] = time.into();
            message
        };
        let message = match json::kind(record) {
            "message" => take(record, "message"),
            "custom_message" => as_message("custom", &["customType", "content", "display", "details"]),
            "branch_summary" => as_message("branchSummary", &["summary", "fromId"]),
            "compaction" => {
                if let Some(undone) = record["details"][UNDONE_FIELD].as_array() {
                    return Ok(Entry::Undo(undone.iter().filter_map(|id| self.find(id)).collect()));
                }
                let summary = as_message("compactionSummary", &["summary", "tokensBefore"]);
                let by_index = record["firstKeptEntryIndex"].as_u64().and_then(|index| index.try_into().ok());
                let first_kept = self.find(&record["firstKeptEntryId"]).or(by_index);
                let summary = self.numbering.original(Format::Pi, &summary, time)?;
                return Ok(Entry::Compaction { summary, first_kept });
            }
            "context_edit" => return self.edit(record),
            "model_change" => {
                return Ok(Entry::Model {
                    model: record::text(&record["modelId"]),
                    provider: record::text(&record["provider"]),
                    key,
                });
            }
            "thinking_level_change" | "session_info" | "custom" => return Ok(Entry::Setting(key)),
            _ => return Ok(Entry::Other),
        };
        let mut original = self.numbering.original(Format::Pi, &message, time)?;
        match message["role"].as_str() {
            Some("user") => record::attribute(&mut original, &authorship::user_words(&message["content"])),
            Some("custom" | "hookMessage") => original.origin = MessageOrigin::Host,
            _ => {}
        }
        Ok(Entry::Message(original))
    }

    fn edit(&self, record: &mut Value) -> Result<Entry, Problem> {
        let found = self.find(&record["targetId"]).map(|target| (target, &self.nodes[target].entry));
        let Some((target, Entry::Message(original))) = found else { return Ok(Entry::Other) };
        // A failed reply is not sent anyway.
        if original.message.view.unsent {
            return Ok(Entry::Other);
        }
        let content = match take(&mut record["replacement"], "content") {
            Value::Null => return Ok(Entry::Edit { target, replacement: None }),
            Value::String(text) => json!([{"type": "text", "text": text}]),
            blocks => blocks,
        };
        if let Some(text) = content[0]["text"].as_str()
            && original.message.view.results.len() == 1
            && let Some(cleared) = placeholder::read(text, original.id, 0)
        {
            return Ok(Entry::Cleared { target, result: cleared });
        }
        let mut message = original.message.value();
        if message["content"] == content {
            return Ok(Entry::Restored { target });
        }
        message["content"] = content;
        Ok(Entry::Edit { target, replacement: Some(Arc::new(Message::new(Format::Pi, &message)?)) })
    }

    /// The position, id and message of each entry.
    pub fn entry_ids(&self) -> impl Iterator<Item = (usize, &str, Option<MessageId>)> {
        self.by_id.iter().map(|(id, node)| match &self.nodes[*node].entry {
            Entry::Message(original) | Entry::Compaction { summary: original, .. } => {
                (*node, id.as_str(), Some(original.id))
            }
            _ => (*node, id.as_str(), None),
        })
    }

    pub fn entries_on_branch(&self) -> impl Iterator<Item = (usize, &Entry)> {
        let branch = record::path_from_root(self.nodes.len().checked_sub(1), |node| self.nodes[node].parent);
        branch.into_iter().map(|node| (node, &self.nodes[node].entry))
    }

    /// The settings on the branch, and a change of model that no reply has followed yet.
    pub(super) fn settings(&self) -> (Vec<RecordKey>, Option<RecordKey>) {
        let (mut settings, mut unused_model) = (Vec::new(), None);
        for (_, entry) in self.entries_on_branch() {
            match entry {
                Entry::Setting(key) => settings.push(*key),
                Entry::Model { key, .. } => {
                    settings.push(*key);
                    unused_model = Some(*key);
                }
                Entry::Message(original) if original.message.view.role == Role::Assistant => unused_model = None,
                _ => {}
            }
        }
        (settings, unused_model)
    }
}
