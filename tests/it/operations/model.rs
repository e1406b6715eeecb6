//! What the context should be, by the protocol's rules. It keeps everything and derives nothing ahead.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::script::Line;
use crate::support::messages::{Call, Format};

#[derive(Clone)]
pub struct Entry {
    pub id: String,
    pub line: Line,
    /// It was written on top of a rewrite that has been undone.
    pub orphaned: bool,
}

pub struct Rewrite {
    pub id: String,
    /// The position of the first message that it changed or that follows its summary.
    pub from: usize,
    /// The length of the history when it was made.
    pub end: usize,
    pub effect: Effect,
}

pub enum Effect {
    Summary {
        /// The system messages that stay, then the summary.
        opening: Vec<(String, Value)>,
        /// The text of each shortened result, by its message and its index there.
        shortened: HashMap<(String, usize), String>,
    },
    /// The ids of the calls whose results are gone.
    Clearing(Vec<String>),
}

pub struct Model {
    pub format: Format,
    pub keep_thinking: bool,
    pub system: Option<Entry>,
    pub history: Vec<Entry>,
    pub rewrites: Vec<Rewrite>,
}

impl Model {
    /// Where the tail begins, and what stands before it.
    pub fn opening(&self) -> (usize, &[(String, Value)]) {
        let summary = self.rewrites.iter().rev().find_map(|rewrite| match &rewrite.effect {
            Effect::Summary { opening, .. } => Some((rewrite.from, &opening[..])),
            Effect::Clearing(_) => None,
        });
        summary.unwrap_or_default()
    }

    /// Ids and messages, without the system prompt.
    pub fn context(&self) -> Vec<(String, Value)> {
        let (cut, opening) = self.opening();
        let tail = (cut..self.history.len()).filter_map(|at| Some((self.history[at].id.clone(), self.shown(at)?)));
        let mut context: Vec<_> = opening.iter().cloned().chain(tail).collect();
        if self.format == Format::Anthropic && !opening.is_empty() {
            let kept: Vec<_> = context.drain(..opening.len() - 1).collect();
            let first_not_user =
                context.iter().position(|(_, message)| message["role"] != "user").unwrap_or(context.len());
            context.splice(first_not_user..first_not_user, kept);
        }
        context
    }

    pub fn shortened(&self, id: &str, index: usize) -> Option<&String> {
        let last = self.rewrites.iter().rev().find_map(|rewrite| match &rewrite.effect {
            Effect::Summary { shortened, .. } => Some(shortened),
            Effect::Clearing(_) => None,
        });
        last?.get(&(id.to_owned(), index))
    }

    /// The position after the last message that the model wrote and gets back.
    pub fn first_unread(&self) -> usize {
        let is_reply = |message: &Value| match (message["role"].as_str(), message["type"].as_str()) {
            (Some(role), _) => role == "assistant" && message["stopReason"] != "aborted",
            (None, kind) => !kind.is_some_and(|kind| kind.ends_with("_output") || kind == "mcp_approval_response"),
        };
        self.history.iter().rposition(|entry| is_reply(&entry.line.value)).map_or(0, |last| last + 1)
    }

    /// Where the text of a message's `index`th result stands.
    pub fn result_pointer(&self, index: usize) -> String {
        match self.format {
            Format::Openai => "/content".to_owned(),
            Format::Anthropic => format!("/content/{index}/content"),
            Format::Responses => "/output".to_owned(),
            Format::Pi => "/content/0/text".to_owned(),
        }
    }

    /// `None` for a message that had nothing but thinking, and lost it.
    pub fn shown(&self, position: usize) -> Option<Value> {
        let Entry { id, line, orphaned } = &self.history[position];
        let mut value = line.value.clone();
        for (index, call) in line.results.iter().enumerate() {
            let text = value.pointer_mut(&self.result_pointer(index)).unwrap();
            if self.is_cleared(call) {
                *text = json!(format!("[Compacted] {} result (recall {id})", call.tool));
            } else if let Some(shortened) = self.shortened(id, index) {
                *text = json!(shortened);
            }
        }
        let follows_change = self.rewrites.iter().any(|rewrite| (rewrite.from..rewrite.end).contains(&position));
        if thinks(&value) && !self.keep_thinking && (follows_change || *orphaned) {
            value["content"].as_array_mut().unwrap().remove(0);
        }
        (value["content"] != json!([])).then_some(value)
    }

    /// The positions and calls of the results that a microcompaction for `tools` must clear.
    pub fn clearable(&self, tools: &[&str]) -> Vec<(usize, String)> {
        let live = self.history.iter().enumerate().skip(self.opening().0);
        let results = live.flat_map(|(position, entry)| entry.line.results.iter().map(move |call| (position, call)));
        let qualifies = |call: &Call| {
            !call.failed
                && tools.contains(&&*call.tool.to_lowercase())
                && call.output.len() > 100
                && !self.is_cleared(call)
        };
        results.filter(|(_, call)| qualifies(call)).map(|(position, call)| (position, call.id.clone())).collect()
    }

    pub fn clear(&mut self, id: &str, results: Vec<(usize, String)>) {
        let from = results[0].0;
        let effect = Effect::Clearing(results.into_iter().map(|(_, call)| call).collect());
        self.rewrites.push(Rewrite { id: id.to_owned(), from, end: self.history.len(), effect });
    }

    /// Returns the ids that are undone, the latest first.
    pub fn undo(&mut self, first: usize) -> Vec<String> {
        let undone = self.rewrites.split_off(first);
        for rewrite in &undone {
            self.history[rewrite.end..].iter_mut().for_each(|entry| entry.orphaned = true);
        }
        undone.into_iter().rev().map(|rewrite| rewrite.id).collect()
    }

    /// Returns what was dropped.
    pub fn rewind(&mut self, length: usize) -> Vec<Entry> {
        let dropped = self.history.split_off(length);
        let is_dropped = |id: &String| dropped.iter().flat_map(|entry| &entry.line.results).any(|call| call.id == *id);
        self.rewrites.retain_mut(|rewrite| {
            rewrite.end = rewrite.end.min(length);
            match &mut rewrite.effect {
                Effect::Summary { .. } => rewrite.from <= length,
                Effect::Clearing(calls) => {
                    calls.retain(|call| !is_dropped(call));
                    !calls.is_empty()
                }
            }
        });
        dropped
    }

    fn is_cleared(&self, call: &Call) -> bool {
        self.rewrites
            .iter()
            .any(|rewrite| matches!(&rewrite.effect, Effect::Clearing(calls) if calls.contains(&call.id)))
    }
}

pub fn thinks(message: &Value) -> bool {
    message["content"][0]["type"] == "thinking"
}
