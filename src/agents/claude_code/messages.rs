//! Joins records into the messages that the provider gets: a reply, and the results of its calls.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use crate::agents::files::record::{self, MessageNumbering, take};
use crate::agents::files::record_key::RecordKey;
use crate::conversation::{MessageId, MessageOrigin, OriginalMessage};
use crate::format::{Format, Message, Problem, UsageReport};
use crate::json;

const NO_RESULT: &str = "[The call was interrupted before it gave a result]";
/// What a model name that ends in `[1m]` asks for.
const LONG_WINDOW: u64 = 1_000_000;

pub struct JoinedMessage {
    pub original: OriginalMessage,
    pub lines: Vec<RecordKey>,
    pub model: Option<String>,
    pub window: Option<u64>,
    pub report: Option<UsageReport>,
    /// The turn that answers this reply's calls.
    pub results: Option<usize>,
}

/// The reply that further records may still add to.
struct OpenReply {
    /// Message id and request id. Some gateways give every reply the same message id.
    name: [Value; 2],
    turn: usize,
    calls: Vec<String>,
}

#[derive(Default)]
pub struct MessageJoiner {
    pub all: Vec<JoinedMessage>,
    pub numbering: MessageNumbering,
    reply: Option<OpenReply>,
    by_call: FxHashMap<String, usize>,
    answered: FxHashSet<String>,
    /// Blocks that are not yet part of their turn's message.
    added: FxHashMap<usize, Vec<Value>>,
}

impl MessageJoiner {
    pub fn by_id(&self, id: MessageId) -> Option<&JoinedMessage> {
        self.all.get(usize::try_from(id.0).ok()?.checked_sub(1)?)
    }

    /// A user message that answers no call.
    pub fn text(
        &mut self,
        content: Value,
        origin: MessageOrigin,
        time: Option<i64>,
        key: RecordKey,
    ) -> Result<usize, Problem> {
        let message = message("user", content).1?;
        // Hooks add text while calls are still running.
        if origin != MessageOrigin::Host {
            self.close_reply();
        }
        let turn = self.push(message, time);
        let JoinedMessage { original, lines, .. } = &mut self.all[turn];
        lines.push(key);
        if origin != MessageOrigin::Author {
            original.origin = origin;
        }
        Ok(turn)
    }

    pub fn reply(&mut self, record: &mut Value, time: Option<i64>, key: RecordKey) -> Result<usize, Problem> {
        let mut fields = take(record, "message");
        let (content, part) = message("assistant", take(&mut fields, "content"));
        let part = part?;
        let calls: Vec<String> = part.view.calls.iter().map(|call| call.id.clone()).collect();
        let name = [take(&mut fields, "id"), take(record, "requestId")];
        let turn = match &mut self.reply {
            Some(open) if open.name == name && !name[0].is_null() => {
                open.calls.extend(calls.iter().cloned());
                self.added.entry(open.turn).or_default().extend(blocks(content));
                open.turn
            }
            _ => {
                self.close_reply();
                let turn = self.push(part, time);
                self.reply = Some(OpenReply { name, turn, calls: calls.clone() });
                turn
            }
        };
        self.by_call.extend(calls.into_iter().map(|call| (call, turn)));
        let reply = &mut self.all[turn];
        reply.lines.push(key);
        reply.model = record::text(&fields["model"]).filter(|model| model != "<synthetic>");
        let long = record["requestedModel"].as_str().is_some_and(|model| model.ends_with("[1m]"));
        reply.window = long.then_some(LONG_WINDOW);
        // Each record repeats the usage, and the last has the final count of the output.
        reply.report = UsageReport::read(&fields["usage"]).filter(|report| report.prompt > 0).or(reply.report);
        Ok(turn)
    }

    /// Returns the reply whose calls these results answer. Like the agent, it drops those without one.
    pub fn results(
        &mut self,
        content: Value,
        time: Option<i64>,
        key: RecordKey,
        record: &Value,
    ) -> Result<Option<usize>, Problem> {
        let caller = |block: &Value| self.by_call.get(call_id(block)?).copied();
        let mut content = blocks(content);
        let Some(reply) = content.iter().find_map(caller) else { return Ok(None) };
        content.retain(|block| call_id(block).is_none() || caller(block) == Some(reply));
        let refusal = content.iter().find_map(call_id).and_then(|call| super::actions::refusal_event(record, call));
        let turn = self.answer(reply, content, time)?;
        if let Some(refusal) = refusal {
            let events = &mut self.all[turn].original.tool_events;
            *events = events.iter().cloned().chain([refusal]).collect();
        }
        self.all[turn].lines.push(key);
        Ok(Some(reply))
    }

    fn answer(&mut self, reply: usize, mut content: Vec<Value>, time: Option<i64>) -> Result<usize, Problem> {
        results_first(&mut content);
        let (content, part) = message("user", content.into());
        let part = part?;
        self.answered.extend(part.view.results.iter().map(|result| result.call_id.clone()));
        let turn = match self.all[reply].results {
            Some(turn) => {
                self.added.entry(turn).or_default().extend(blocks(content));
                turn
            }
            None => self.push(part, time),
        };
        self.all[reply].results = Some(turn);
        Ok(turn)
    }

    /// The conversation has moved on, so a call that is still open was interrupted.
    pub fn close_reply(&mut self) {
        if let Some(OpenReply { turn, calls, .. }) = self.reply.take() {
            let open = calls.into_iter().filter(|call| !self.answered.contains(call));
            let stand_ins: Vec<Value> = open
                .map(|call| json!({"type": "tool_result", "tool_use_id": call, "content": NO_RESULT, "is_error": true}))
                .collect();
            if !stand_ins.is_empty() {
                self.answer(turn, stand_ins, self.all[turn].original.time).ok();
            }
        }
        self.answered.clear();
        self.settle();
    }

    pub fn settle(&mut self) {
        for (turn, added) in self.added.drain() {
            let original = &mut self.all[turn].original;
            let mut whole = original.message.value();
            let mut content = blocks(take(&mut whole, "content"));
            content.extend(added);
            results_first(&mut content);
            whole["content"] = content.into();
            // Each part was valid by itself.
            if let Ok(message) = Message::new(Format::Anthropic, &whole) {
                original.message = Arc::new(message);
            }
        }
    }

    fn push(&mut self, message: Message, time: Option<i64>) -> usize {
        let original = self.numbering.number(message, time);
        self.all.push(JoinedMessage {
            original,
            lines: Vec::new(),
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
