//! Joins records into the messages that the provider gets: a reply, and the results of its calls.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::authorship::Authorship;
use crate::agents::files::record::{self, MessageNumbering, take};
use crate::agents::files::record_key::RecordKey;
use crate::agents::files::tracked_vec::TrackedVec;
use crate::conversation::{MessageId, MessageOrigin, OriginalMessage};
use crate::format::{Format, Message, Problem, UsageReport};
use crate::json;

const NO_RESULT: &str = "[The call was interrupted before it gave a result]";
/// What a model name that ends in `[1m]` asks for.
const LONG_WINDOW: u64 = 1_000_000;

pub struct JoinedMessage {
    pub original: OriginalMessage,
    pub record_keys: Vec<RecordKey>,
    pub reply_id: Option<String>,
    pub model: Option<String>,
    pub window: Option<u64>,
    pub report: Option<UsageReport>,
    /// The message that answers this reply's calls.
    pub results: Option<usize>,
    /// The messages that came next, and have no place in the tree of records.
    pub unchained_followers: Vec<usize>,
}

/// What one record adds to a user message.
pub struct RecordPart {
    pub content: Value,
    pub time: Option<i64>,
    /// There is none if a fork cannot use the record as it is.
    pub key: Option<RecordKey>,
}

impl RecordPart {
    pub fn of(content: Value, record: &Value, key: RecordKey) -> Self {
        Self { content, time: record::time(record), key: Some(key) }
    }
}

/// The reply that further records may still add to.
struct OpenReply {
    /// Message id and request id. Some gateways give every reply the same message id.
    name: [Value; 2],
    index: usize,
    calls: Vec<String>,
}

#[derive(Default)]
pub struct MessageJoiner {
    pub all: TrackedVec<JoinedMessage>,
    pub numbering: MessageNumbering,
    /// See [`FileMessages`](crate::conversation::FileMessages).
    pub version_1_differences: Vec<(MessageId, Option<MessageId>)>,
    reply: Option<OpenReply>,
    by_call: FxHashMap<String, usize>,
    answered: FxHashSet<String>,
    /// Blocks that are not yet part of their message.
    added: FxHashMap<usize, Vec<Value>>,
    /// What the user wrote beside the results in a message.
    words_beside_results: FxHashMap<usize, String>,
    /// The last reply, prompt or summary. Other messages may lie on a side branch.
    last_on_branch: Option<usize>,
    /// For each unchained message, the one that it follows.
    predecessors: FxHashMap<usize, usize>,
}

impl MessageJoiner {
    pub fn by_id(&self, id: MessageId) -> Option<&JoinedMessage> {
        self.all.get(usize::try_from(id.0).ok()?.checked_sub(1)?)
    }

    pub fn reply_with_call(&self, call: &str) -> Option<usize> {
        self.by_call.get(call).copied()
    }

    /// Adds a user message that answers no call.
    pub fn add_user_message(&mut self, part: RecordPart, authorship: &Authorship) -> Result<usize, Problem> {
        let index = self.push(message("user", part.content).1?, part.time);
        self.attribute(index, part.key, authorship);
        Ok(index)
    }

    /// Makes a message that the records do not chain follow the last one that they do.
    pub fn place_unchained(&mut self, index: usize) {
        self.note_version_1(index, false);
        if let Some(predecessor) = self.last_on_branch {
            self.all[predecessor].unchained_followers.push(index);
            self.predecessors.insert(index, predecessor);
        }
    }

    /// Gives an unchained message the content of the record that has now come for it. It keeps its id.
    pub fn replace_unchained(
        &mut self,
        index: usize,
        part: RecordPart,
        authorship: &Authorship,
    ) -> Result<(), Problem> {
        self.all[index].original.message = Arc::new(message("user", part.content).1?);
        self.attribute(index, part.key, authorship);
        self.note_version_1(index, true);
        if let Some(predecessor) = self.predecessors.remove(&index) {
            self.all[predecessor].unchained_followers.retain(|follower| *follower != index);
        }
        Ok(())
    }

    /// Notes that format version 1 missed a message, or counted it only at the present record. The last note holds.
    pub fn note_version_1(&mut self, index: usize, is_counted_now: bool) {
        self.version_1_differences.push((self.all[index].original.id, is_counted_now.then_some(self.numbering.last)));
    }

    /// Notes a message that the conversation is sure to go on from.
    pub fn mark_on_branch(&mut self, index: usize) {
        self.last_on_branch = Some(index);
    }

    fn attribute(&mut self, index: usize, key: Option<RecordKey>, authorship: &Authorship) {
        let JoinedMessage { original, record_keys, .. } = &mut self.all[index];
        record_keys.extend(key);
        match authorship.origin() {
            MessageOrigin::Author => record::attribute(original, authorship.words()),
            origin => original.origin = origin,
        }
    }

    pub fn add_reply(&mut self, record: &mut Value, key: RecordKey) -> Result<usize, Problem> {
        let time = record::time(record);
        let mut fields = take(record, "message");
        let (content, part) = message("assistant", take(&mut fields, "content"));
        let part = part?;
        let calls: Vec<String> = part.view.calls.iter().map(|call| call.id.clone()).collect();
        let name = [take(&mut fields, "id"), take(record, "requestId")];
        let index = match &mut self.reply {
            Some(open) if open.name == name && !name[0].is_null() => {
                open.calls.extend(calls.iter().cloned());
                self.added.entry(open.index).or_default().extend(blocks(content));
                open.index
            }
            _ => {
                self.close_reply();
                let index = self.push(part, time);
                self.all[index].reply_id = record::text(&name[0]);
                self.mark_on_branch(index);
                self.reply = Some(OpenReply { name, index, calls: calls.clone() });
                index
            }
        };
        self.by_call.extend(calls.into_iter().map(|call| (call, index)));
        let reply = &mut self.all[index];
        reply.record_keys.push(key);
        match record::text(&fields["model"]) {
            // Claude Code wrote a stock reply itself.
            Some(model) if model == "<synthetic>" => reply.original.origin = MessageOrigin::Host,
            model => reply.model = model,
        }
        let long = record["requestedModel"].as_str().is_some_and(|model| model.ends_with("[1m]"));
        reply.window = long.then_some(LONG_WINDOW);
        // Each record repeats the usage, and the last has the final count of the output.
        reply.report = UsageReport::read(&fields["usage"]).filter(|report| report.prompt > 0).or(reply.report);
        Ok(index)
    }

    /// Returns the reply whose calls these results answer, and their own message. Like the agent, it drops results
    /// that answer no call.
    pub fn add_results(
        &mut self,
        part: RecordPart,
        user_words: &str,
        record: &Value,
    ) -> Result<Option<(usize, usize)>, Problem> {
        let RecordPart { content, time, key } = part;
        let caller = |block: &Value| self.by_call.get(call_id(block)?).copied();
        let mut content = blocks(content);
        let Some(reply) = content.iter().find_map(caller) else { return Ok(None) };
        content.retain(|block| call_id(block).is_none() || caller(block) == Some(reply));
        let refusal = content.iter().find_map(call_id).and_then(|call| super::actions::refusal_event(record, call));
        let index = self.answer(reply, content, time)?;
        if let Some(refusal) = refusal {
            let events = &mut self.all[index].original.tool_events;
            *events = events.iter().cloned().chain([refusal]).collect();
        }
        self.all[index].record_keys.extend(key);
        if !user_words.is_empty() {
            let words = self.words_beside_results.entry(index).or_default();
            words.push_str(if words.is_empty() { "" } else { "\n" });
            words.push_str(user_words);
        }
        self.attribute_results(index);
        Ok(Some((reply, index)))
    }

    fn attribute_results(&mut self, index: usize) {
        let original = &mut self.all[index].original;
        if !original.message.view.results.is_empty() {
            record::attribute(original, self.words_beside_results.get(&index).map_or("", String::as_str));
        }
    }

    fn answer(&mut self, reply: usize, mut content: Vec<Value>, time: Option<i64>) -> Result<usize, Problem> {
        results_first(&mut content);
        let (content, part) = message("user", content.into());
        let part = part?;
        self.answered.extend(part.view.results.iter().map(|result| result.call_id.clone()));
        let index = match self.all[reply].results {
            Some(index) => {
                self.added.entry(index).or_default().extend(blocks(content));
                index
            }
            None => self.push(part, time),
        };
        self.all[reply].results = Some(index);
        Ok(index)
    }

    /// The conversation has moved on, so a call that is still open was interrupted.
    pub fn close_reply(&mut self) {
        if let Some(OpenReply { index, calls, .. }) = self.reply.take() {
            let open = calls.into_iter().filter(|call| !self.answered.contains(call));
            let stand_ins: Vec<Value> = open
                .map(|call| json!({"type": "tool_result", "tool_use_id": call, "content": NO_RESULT, "is_error": true}))
                .collect();
            if !stand_ins.is_empty() {
                self.answer(index, stand_ins, self.all[index].original.time).ok();
            }
        }
        self.answered.clear();
        self.join_added_blocks();
    }

    /// Blocks are joined late, since rebuilding a message for each of its records would take quadratic time.
    pub fn join_added_blocks(&mut self) {
        for (index, added) in std::mem::take(&mut self.added) {
            let original = &mut self.all[index].original;
            let mut whole = original.message.value();
            let mut content = blocks(take(&mut whole, "content"));
            content.extend(added);
            results_first(&mut content);
            whole["content"] = content.into();
            // Each part was valid by itself.
            if let Ok(message) = Message::new(Format::Anthropic, &whole) {
                original.message = self.numbering.early_count.add(message);
                self.attribute_results(index);
            }
        }
    }

    fn push(&mut self, message: Message, time: Option<i64>) -> usize {
        let original = self.numbering.number(message, time);
        self.all.push(JoinedMessage {
            original,
            record_keys: Vec::new(),
            reply_id: None,
            unchained_followers: Vec::new(),
            model: None,
            window: None,
            report: None,
            results: None,
        });
        self.all.len() - 1
    }
}

/// The call that a block answers.
pub fn call_id(block: &Value) -> Option<&str> {
    block["tool_use_id"].as_str().filter(|_| json::kind(block) == "tool_result")
}

pub fn blocks(content: Value) -> Vec<Value> {
    match content {
        Value::Array(blocks) => blocks,
        Value::String(text) => vec![json!({"type": "text", "text": text})],
        _ => Vec::new(),
    }
}

/// Hands the content back, to spare a copy.
fn message(role: &str, content: Value) -> (Value, Result<Message, Problem>) {
    let mut value = json!({"role": role});
    value["content"] = content;
    let message = Message::new(Format::Anthropic, &value);
    (take(&mut value, "content"), message)
}

/// The provider wants results before other blocks, and one for each call: the latest.
fn results_first(content: &mut Vec<Value>) {
    let mut seen = FxHashSet::default();
    content.reverse();
    content.retain(|block| call_id(block).is_none_or(|call| seen.insert(call.to_owned())));
    content.reverse();
    content.sort_by_key(|block| call_id(block).is_none());
}
