//! How a tool call is named and its result told, in whichever section.

use crate::actions::{ActionKind, Outcome};
use crate::summary::draft::Entry;
use crate::summary::excerpt::Style;
use crate::summary::facts::{ClassifiedAction, Facts};

/// Adds what was called.
pub fn name<'a>(entry: Entry<'a>, call: &'a ClassifiedAction, facts: &'a Facts) -> Entry<'a> {
    let root = &facts.root;
    let tool = |entry: Entry<'a>| entry.words(&*call.action.tool);
    match &call.action.kind {
        ActionKind::Command(command) => {
            let line = command.line.replace(" 2>&1", "").replace(" 2>/dev/null", "");
            let entry = entry.code(if root.0.is_empty() { line } else { line.replace(&root.0, "") });
            match command.folder.as_deref().map(|folder| root.relative(folder)) {
                None | Some("" | ".") => entry,
                Some(folder) => entry.words(" in ").code(folder),
            }
        }
        ActionKind::FileChanges(changes) => {
            entry.words("change of ").code(changes.first().map_or("", |change| root.relative(&change.path)))
        }
        ActionKind::Read { path, .. } => entry.words("read ").code(root.relative(path)),
        ActionKind::Search { query } => entry.words("search ").code(&**query),
        ActionKind::Subagent { title, task } => entry.words("subagent ").code(title.as_deref().unwrap_or(task)),
        ActionKind::Skill { name } => entry.words("skill ").code(&**name),
        ActionKind::Plan { .. } => entry.words("plan"),
        ActionKind::Other { subject: Some(subject) } => tool(entry).words(" ").code(&**subject),
        ActionKind::Other { subject: None } | ActionKind::TaskList(_) | ActionKind::Questions(_) => tool(entry),
    }
}

/// Adds how the call ended, as far as the log proves it. Where it proves nothing, the output must speak.
pub fn outcome<'a>(entry: Entry<'a>, call: &ClassifiedAction) -> Entry<'a> {
    entry.words(match call.action.outcome {
        Outcome::Failed { .. } => " failed",
        Outcome::Succeeded if call.runs_program() && call.shows_exit_status() => " ended with no error reported",
        Outcome::Succeeded | Outcome::Unknown => "",
        Outcome::Refused { .. } => " was refused",
        Outcome::Interrupted => " was interrupted",
        Outcome::Running => " went on in the background",
        Outcome::Unanswered => " got no result",
    })
}

/// Adds the telling lines of the call's output.
pub fn output<'a>(entry: Entry<'a>, call: &'a ClassifiedAction, facts: &'a Facts) -> Entry<'a> {
    let follows_log = call.command().is_some_and(|command| command.line.contains("tail "));
    let style = if call.failed() {
        Style::ErrorOutput
    } else if !call.programs.is_empty() || follows_log {
        Style::Output
    } else {
        Style::Listing
    };
    entry.quote(style, &*call.action.output).relative_to(&facts.root.0)
}
