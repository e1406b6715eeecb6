//! A tool call paired with its result.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::action::{Outcome, Task, Text};
use crate::conversation::{MessageId, OriginalMessage};
use crate::format::ToolResult;

pub struct ToolUse<'a> {
    pub call_message: MessageId,
    /// How many messages come before the call.
    pub position: usize,
    pub tool: Text<'a>,
    pub arguments: Cow<'a, Value>,
    pub result: ToolUseResult<'a>,
}

pub enum ToolUseResult<'a> {
    Missing,
    Raw(RawResult<'a>),
    /// A call from inside a script has no result of its own, so its toolset works one out.
    Derived(MessageId, Reply<'a>),
}

/// A result as the model got it.
#[derive(Clone, Copy)]
pub struct RawResult<'a> {
    pub message: &'a OriginalMessage,
    pub result: &'a ToolResult,
}

/// A result without the host's wrapper.
#[derive(Debug, Clone)]
pub struct Reply<'a> {
    pub outcome: Outcome<'a>,
    pub output: Text<'a>,
    pub detail: ReplyDetail<'a>,
}

/// What a result adds to its call.
#[derive(Debug, Clone)]
pub enum ReplyDetail<'a> {
    None,
    /// The id by which later results and notices speak of this work.
    Job(Text<'a>),
    /// One for each question, in their order.
    Answers(Vec<Option<Text<'a>>>),
    /// The plan as it was approved, since the user can edit it first.
    Plan {
        text: Option<&'a str>,
        path: Option<&'a str>,
    },
    /// The id that a new task was given.
    TaskId(&'a str),
    /// Every task, with its id.
    Tasks(Vec<(&'a str, Task<'a>)>),
}

impl<'a> RawResult<'a> {
    pub fn text(self) -> &'a str {
        &self.result.text
    }

    /// True if the format or the agent's records mark the result as an error.
    pub fn is_error(self) -> bool {
        self.message.failed(self.result)
    }
}

impl<'a> Reply<'a> {
    pub fn new(outcome: Outcome<'a>, output: impl Into<Text<'a>>) -> Self {
        Self { outcome, output: output.into(), detail: ReplyDetail::None }
    }

    pub fn exited(exit_code: i64, output: impl Into<Text<'a>>) -> Self {
        match exit_code {
            0 => Self::new(Outcome::Succeeded, output),
            _ => Self::new(Outcome::Failed { exit_code: Some(exit_code) }, output),
        }
    }

    pub fn failed(error: impl Into<Text<'a>>) -> Self {
        Self::new(Outcome::Failed { exit_code: None }, error)
    }

    pub fn running(job: impl Into<Text<'a>>, output: impl Into<Text<'a>>) -> Self {
        Self { outcome: Outcome::Running, output: output.into(), detail: ReplyDetail::Job(job.into()) }
    }

    /// A success that says nothing but `detail`.
    pub fn acknowledged(detail: ReplyDetail<'a>) -> Self {
        Self { outcome: Outcome::Succeeded, output: "".into(), detail }
    }
}

impl ToolUse<'_> {
    /// The id of the background work that this call asks about. Some hosts' ids are numbers.
    pub fn job(&self) -> Option<String> {
        let fields = ["session_id", "task_id", "bash_id", "shell_id", "cell_id", "target", "id"];
        match fields.iter().find_map(|field| self.arguments.get(field))? {
            Value::String(id) => Some(id.clone()),
            Value::Number(id) => Some(id.to_string()),
            _ => None,
        }
    }
}

pub fn pair_calls_with_results<'a>(messages: &[&'a OriginalMessage]) -> Vec<ToolUse<'a>> {
    let mut uses: Vec<ToolUse> = Vec::new();
    let mut index_by_call_id: FxHashMap<&str, usize> = FxHashMap::default();
    for (position, &message) in messages.iter().enumerate() {
        let view = &message.message.view;
        for result in &view.results {
            // A tool that reports progress gives several results, and the last one tells the outcome.
            if let Some(&index) = index_by_call_id.get(result.call_id.as_str()) {
                uses[index].result = ToolUseResult::Raw(RawResult { message, result });
            }
        }
        for call in &view.calls {
            index_by_call_id.insert(&call.id, uses.len());
            uses.push(ToolUse {
                call_message: message.id,
                position,
                tool: call.name.as_str().into(),
                arguments: Cow::Borrowed(&call.arguments),
                result: ToolUseResult::Missing,
            });
        }
    }
    uses
}
