//! The model's own calls of recall, which a search leaves out. Such a call holds the query, and its result repeats
//! other messages, so both would crowd out what the model is looking for.

use std::collections::BTreeMap;

use crate::conversation::MessageId;
use crate::format::{MessageView, ToolCall};

/// What a search has learnt about calls and results. It meets the messages in no particular order.
#[derive(Default)]
pub struct RecallCallFilter {
    /// Whether each call is one of recall. Some gateways reuse the ids of calls, so the message is part of the key.
    calls: BTreeMap<(String, MessageId), bool>,
    /// For each message that holds only results, their calls.
    results: BTreeMap<MessageId, Vec<String>>,
}

impl RecallCallFilter {
    pub fn note(&mut self, id: MessageId, view: &MessageView) {
        self.calls.extend(view.calls.iter().map(|call| ((call.id.clone(), id), is_recall(call))));
        if !view.results.is_empty() && view.text.is_empty() {
            self.results.insert(id, view.results.iter().map(|result| result.call_id.clone()).collect());
        }
    }

    pub fn holds_only_their_results(&self, id: MessageId) -> bool {
        let answers_recall = |call: &String| {
            let earlier = self.calls.range((call.clone(), MessageId::default())..(call.clone(), id));
            earlier.last().is_some_and(|(_, is_recall)| *is_recall)
        };
        self.results.get(&id).is_some_and(|calls| calls.iter().all(answers_recall))
    }
}

pub fn searched_text(view: &MessageView) -> String {
    view.text_with_calls(|call| !is_recall(call))
}

/// An agent may put our server's name before the tool's, or have the model call it from a script.
fn is_recall(call: &ToolCall) -> bool {
    call.name == "recall"
        || (call.name.contains("compaction") && call.name.ends_with("recall"))
        || call.arguments.as_str().is_some_and(|script| script.contains("compaction_ls__recall("))
}
