//! What the readers and writers of all agents share.

use jiff::Timestamp;
use serde_json::Value;

use super::early_count::BackgroundTokenCounter;
use crate::conversation::{BranchStep, MessageId, MessageOrigin, OriginalMessage};
use crate::format::{Format, Message, Problem, Role, UsageReport};

/// Numbers messages in the order in which a file shows them.
#[derive(Default)]
pub struct MessageNumbering {
    pub last: MessageId,
    pub early_count: BackgroundTokenCounter,
}

impl MessageNumbering {
    pub fn original(&mut self, format: Format, value: &Value, time: Option<i64>) -> Result<OriginalMessage, Problem> {
        Ok(self.number(Message::new(format, value)?, time))
    }

    pub fn number(&mut self, message: Message, time: Option<i64>) -> OriginalMessage {
        self.last = self.last.next();
        let mut original = OriginalMessage::new(self.last, self.early_count.add(message));
        original.time = original.time.or(time);
        mark_if_hosts(&mut original);
        original
    }
}

/// Gives a message of the role `user` the reader's verdict on what the user wrote in it, which may be nothing.
pub fn attribute(original: &mut OriginalMessage, user_words: &str) {
    if original.origin != MessageOrigin::Summary {
        original.origin = MessageOrigin::Author;
        original.set_user_words(user_words);
        mark_if_hosts(original);
    }
}

/// A message without words is still the user's if it has a picture or a file.
fn mark_if_hosts(original: &mut OriginalMessage) {
    let view = &original.message.view;
    let has_users_part = original.user_words().is_some() || view.opaque_tokens > 0;
    if view.role == Role::User && original.origin == MessageOrigin::Author && !has_users_part {
        original.origin = MessageOrigin::Host;
    }
}

pub fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// Moves a field out. Indexing mutably would panic on what is no object.
pub fn take(record: &mut Value, field: &str) -> Value {
    record.get_mut(field).map(Value::take).unwrap_or_default()
}

pub fn remove(record: &mut Value, field: &str) {
    if let Some(fields) = record.as_object_mut() {
        fields.shift_remove(field);
    }
}

pub fn time(record: &Value) -> Option<i64> {
    record["timestamp"].as_str()?.parse().ok().map(Timestamp::as_millisecond)
}

/// A time as the agents write it; now, where there is none.
pub fn timestamp(time: Option<i64>) -> String {
    let time = time.and_then(|time| Timestamp::from_millisecond(time).ok());
    format!("{:.3}", time.unwrap_or_else(Timestamp::now))
}

/// Zeros stand for a failed request, or for a figure that a fork has voided.
pub fn report_step(report: Option<UsageReport>) -> Option<BranchStep> {
    report.filter(|report| report.prompt > 0).map(BranchStep::Report)
}

/// Voids a message's usage. An agent that found the old figures would compact again at once.
pub fn zero_usage(message: &mut Value) {
    fn zero(value: &mut Value) {
        match value {
            Value::Number(number) => *number = 0.into(),
            Value::Array(items) => items.iter_mut().for_each(zero),
            Value::Object(fields) => fields.values_mut().for_each(zero),
            _ => {}
        }
    }
    message.get_mut("usage").into_iter().for_each(zero);
}

/// The indices from the root of a tree to `leaf`.
pub fn path_from_root(leaf: Option<usize>, parent: impl Fn(usize) -> Option<usize>) -> Vec<usize> {
    let mut path: Vec<usize> = std::iter::successors(leaf, |node| parent(*node)).collect();
    path.reverse();
    path
}

/// The content of a file with one record a line.
pub fn to_lines(records: impl IntoIterator<Item = Value>) -> Vec<u8> {
    records.into_iter().map(|record| format!("{record}\n")).collect::<String>().into_bytes()
}
