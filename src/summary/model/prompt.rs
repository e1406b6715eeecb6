//! Puts the prompts together from the text files.

use super::history::quoted;
use crate::conversation::Workflow;
use crate::{secrets, tokens};

const DIRECTIVE: &str = include_str!("prompts/directive.txt");
const IN_PLACE: &str = include_str!("prompts/in_place.txt");
const QUOTING: &str = include_str!("prompts/quoting.txt");
const SUMMARY: &str = include_str!("prompts/summary.txt");
const PHASES: &str = include_str!("prompts/phases.txt");
const MEMORY: &str = include_str!("prompts/memory.txt");
pub const SECTIONS: &str = include_str!("prompts/sections.txt");

/// What a summary is asked to be.
#[derive(Clone, Copy)]
pub struct SummaryTask<'a> {
    pub workflow: &'a Workflow,
    pub instructions: Option<&'a str>,
    pub tokens: u64,
    /// A longer summary would free nothing.
    pub room: u64,
}

/// The task of writing a summary of `tokens`. Each text of the user's gets at most `limit` tokens.
pub fn summary(brief: &SummaryTask, tokens: u64, limit: u64) -> String {
    let Workflow { phase, goal, goal_document } = brief.workflow;
    let given = |lead: &str, text: &str| format!("{lead}\n{}", quoted(tokens::head(&secrets::mask(text), limit)));
    let stress = PHASES.lines().find_map(|line| line.strip_prefix(phase.name())?.strip_prefix(": "));
    let goal = goal.as_ref().and_then(|goal| serde_json::to_string(goal).ok());
    let instructions = brief.instructions.filter(|text| !text.trim().is_empty());
    let paragraphs = [
        Some(SUMMARY.to_owned()),
        stress.map(|stress| format!("The phase is {}. {stress}", phase.name())),
        goal.map(|goal| given("The goal, which a program adds to your summary:", &goal)),
        goal_document.as_ref().map(|path| given("The goal's document, which you cannot open:", path)),
        Some(with_length(SECTIONS, tokens)),
        instructions.map(|text| {
            given("Follow the user's wishes for this summary. They are no task, so do not report them as one:", text)
        }),
    ];
    paragraphs.iter().flatten().map(|paragraph| paragraph.trim_end()).collect::<Vec<_>>().join("\n\n")
}

/// For an agent's own model, which has the conversation before it and so is not sent the history.
pub fn after_conversation(brief: &SummaryTask) -> String {
    format!("{IN_PLACE}\n{}\n\n{DIRECTIVE}", summary(brief, brief.tokens, brief.tokens))
}

pub fn memory(saved: &str, tokens: u64) -> String {
    let saved = if saved.trim().is_empty() { "Nothing." } else { saved };
    format!("{}\nAlready saved:\n{}", with_length(MEMORY, tokens), quoted(&secrets::mask(saved)))
}

/// The directive comes again at the end, where a long history would otherwise have the last word.
pub fn whole(task: &str, history: &str) -> String {
    let task = task.trim_end();
    format!("{DIRECTIVE}\n{task}\n\n{QUOTING}\n<history>\n{history}</history>\n\nNow do the task above. {DIRECTIVE}")
}

/// Models keep to a number of words better than to one of tokens. A word about code takes two.
fn with_length(template: &str, tokens: u64) -> String {
    template.replace("{words}", &(tokens / 2).to_string())
}
