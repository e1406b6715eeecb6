//! What the reader of actions needs to know about one agent's tools.

use serde_json::Value;

use super::action::{Outcome, Text};
use super::tool_use::{RawResult, Reply, ToolUse};
use crate::conversation::OriginalMessage;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolPurpose {
    Shell,
    /// Runs a program that calls other tools.
    Script,
    /// Asks a command or a script in the background for more output.
    PollCommand,
    /// Waits for, or stops, work in the background that may be a subagent's.
    ManageJob,
    Read,
    Edit,
    Write,
    Delete,
    Patch,
    SearchFiles,
    SearchWeb,
    Tasks,
    Plan,
    Subagent,
    Ask,
    Skill,
    Other,
}

impl ToolPurpose {
    /// True if the agent can get the result again by calling the tool again, or has no more use for it.
    pub fn is_repeatable(self) -> bool {
        use ToolPurpose::{Delete, Edit, Patch, PollCommand, Read, Script, SearchFiles, Shell, Write};
        matches!(self, Shell | Script | PollCommand | Read | Edit | Write | Delete | Patch | SearchFiles)
    }
}

/// Names are in lower case, and match in any case.
pub type ToolNames = &'static [(ToolPurpose, &'static [&'static str])];

/// News of work that goes on in the background.
#[derive(Debug, Clone)]
pub struct JobUpdate<'a> {
    pub job: Text<'a>,
    pub outcome: Outcome<'a>,
    /// A command's further output, or a subagent's report.
    pub output: Text<'a>,
}

/// What a message tells of actions, outside its calls and results.
pub enum ActionNotice<'a> {
    Job(JobUpdate<'a>),
    SkillLoaded(&'a str),
    PlanProposed(&'a str),
    PlanApproved,
}

/// The names of an agent's tools, and the wrappers that it puts around their results.
pub trait Toolset: Sync {
    fn names(&self) -> ToolNames;

    /// Reads a result, or gives `None` if it has no wrapper of this agent.
    fn unwrap_result<'a>(&self, purpose: ToolPurpose, call: &ToolUse, result: RawResult<'a>) -> Option<Reply<'a>>;

    /// Reads the result of a tool that asks about background work, where it is not simply that work's next reply.
    fn job_updates<'a>(&self, _call: &ToolUse, _result: RawResult<'a>) -> Vec<JobUpdate<'a>> {
        Vec::new()
    }

    fn notices<'a>(&self, _message: &'a OriginalMessage) -> Vec<ActionNotice<'a>> {
        Vec::new()
    }

    /// Replaces each use of a [`ToolPurpose::Script`] tool by the calls that the script made.
    fn expand_scripts<'a>(&self, uses: Vec<ToolUse<'a>>) -> Vec<ToolUse<'a>> {
        uses
    }

    fn purpose(&self, tool: &str) -> Option<ToolPurpose> {
        let found = self.names().iter().find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(tool)));
        found.map(|(purpose, _)| *purpose)
    }
}

/// The text inside the first `<name>` element.
pub fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, after) = text.split_once(&format!("<{name}>"))?;
    Some(after.split_once(&format!("</{name}>"))?.0.trim())
}

/// Reads answers of the form `"QUESTION"="ANSWER"`, which several hosts write. Quotes inside them
/// are not escaped, so an answer ends where the next known question begins.
pub fn quoted_answers<'a>(arguments: &Value, result: &'a str) -> Vec<Option<Text<'a>>> {
    let questions = arguments["questions"].as_array().into_iter().flatten();
    let spans: Vec<Option<(usize, usize)>> = questions
        .map(|question| {
            let opening = format!("\"{}\"=\"", question["question"].as_str()?);
            result.find(&opening).map(|start| (start, start + opening.len()))
        })
        .collect();
    let answer = |answer_start: usize| {
        let next_question =
            spans.iter().flatten().map(|(start, _)| *start).filter(|start| *start >= answer_start).min();
        let rest = &result[answer_start..next_question.unwrap_or(result.len())];
        let (choice, notes) = match rest.split_once(" user notes: ") {
            Some((choice, notes)) => (choice, Some(notes)),
            None => (rest, None),
        };
        // A preview is the agent's own text for the option that was chosen.
        let choice = choice.split_once(" selected preview:").map_or(choice, |(choice, _)| choice);
        let choice = choice.rsplit_once('"').map_or(choice, |(choice, _)| choice);
        match notes {
            Some(notes) => {
                let notes = notes.rsplit_once(". You can now continue").map_or(notes, |(notes, _)| notes);
                format!("{choice}: {}", notes.trim_end_matches([',', ' '])).into()
            }
            None => Text::Borrowed(choice),
        }
    };
    spans.iter().map(|span| span.map(|(_, answer_start)| answer(answer_start))).collect()
}
