//! Each action on one line, for tests to compare.

use super::action::{Action, ActionKind, ChangeKind, FileChange, Outcome};

pub fn outline(action: &Action) -> String {
    let what = match &action.kind {
        ActionKind::Command(command) => format!("$ {}", command.line.lines().next().unwrap_or_default()),
        ActionKind::FileChanges(_) => "change".to_owned(),
        ActionKind::Read { path, .. } => format!("read {path}"),
        ActionKind::Search { query } => format!("search {query}"),
        ActionKind::TaskList(tasks) => {
            let tasks: Vec<String> = tasks.iter().map(|task| format!("{} {:?}", task.text, task.status)).collect();
            format!("tasks {}", tasks.join(", "))
        }
        ActionKind::Plan { text, path } => format!("plan {text:?} in {}", path.as_deref().unwrap_or("no file")),
        ActionKind::Questions(questions) => {
            let pairs = questions.iter().map(|pair| format!("{} {}", pair.text, pair.answer.as_deref().unwrap_or("-")));
            format!("ask {}", pairs.collect::<Vec<_>>().join(" / "))
        }
        ActionKind::Subagent { task, .. } => format!("subagent {task}"),
        ActionKind::Skill { name } => format!("skill {name}"),
        ActionKind::Other { .. } => format!("other {}", action.tool),
    };
    let outcome = match &action.outcome {
        Outcome::Failed { exit_code: Some(code) } => format!("Failed {code}"),
        Outcome::Failed { exit_code: None } => "Failed".to_owned(),
        Outcome::Refused { feedback: Some(words) } => format!("Refused with {words:?}"),
        Outcome::Refused { feedback: None } => "Refused".to_owned(),
        other => format!("{other:?}"),
    };
    let mut parts = vec![what, outcome];
    parts.extend(action.changes().iter().map(outline_change));
    // What a tool says of a change that worked differs from host to host, and tells nothing more.
    let is_receipt = matches!(action.kind, ActionKind::FileChanges(_)) && action.outcome == Outcome::Succeeded;
    if !action.output.is_empty() && !is_receipt {
        parts.push(format!("{:?}", action.output.trim_end()));
    }
    parts.join(" | ")
}

pub fn outline_change(FileChange { path, kind }: &FileChange) -> String {
    match kind {
        ChangeKind::Written { content: Some(content) } => format!("wrote {path} {content:?}"),
        ChangeKind::Written { content: None } => format!("wrote {path}"),
        ChangeKind::Edited { hunks } => {
            let hunks = hunks.iter().map(|hunk| format!(" {:?}>{:?}", hunk.old, hunk.new));
            [format!("edited {path}")].into_iter().chain(hunks).collect()
        }
        ChangeKind::Deleted => format!("deleted {path}"),
        ChangeKind::Moved { to } => format!("moved {path} to {to}"),
    }
}
