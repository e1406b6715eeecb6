//! What a call asks for. Tools with the same purpose differ only in how they name their arguments.

use serde_json::Value;

use super::action::{ActionKind, ChangeKind, FileChange, Hunk, Question, Text};
use super::toolset::ToolPurpose;
use super::{patch, shell, task_list};
use crate::{json, text};

const PATH: &[&str] =
    &["path", "file_path", "filePath", "filepath", "target_file", "notebook_path", "filename", "file"];
const CONTENT: &[&str] = &["content", "file_text", "contents"];
const OLD_TEXT: &[&str] = &["old_string", "oldText", "old_str", "oldString", "old_text"];
const NEW_TEXT: &[&str] = &["new_string", "newText", "new_str", "newString", "new_text", "insert_text", "new_source"];
const RANGE: &[&str] = &["offset", "limit", "view_range", "startLine", "start_line", "start_line_number_base_zero"];
const SUBJECT: &[&str] = &["pattern", "query", "url", "description", "path", "prompt", "title", "name"];

/// A call whose arguments do not fit its purpose is of the kind `Other`. So is a call that changes
/// a single task, until the rest of the list is added to it.
pub fn action_kind(purpose: ToolPurpose, arguments: &Value) -> ActionKind<'_> {
    let subject = || field(arguments, SUBJECT).or(arguments.as_str().map(Text::Borrowed));
    specific_kind(purpose, arguments).unwrap_or_else(|| ActionKind::Other { subject: subject() })
}

fn specific_kind(purpose: ToolPurpose, arguments: &Value) -> Option<ActionKind<'_>> {
    let change = |kind| Some(ActionKind::FileChanges(vec![FileChange { path: field(arguments, PATH)?, kind }]));
    // One editing tool of Anthropic's API also views and creates files, as its `command` says.
    match (purpose, arguments["command"].as_str()) {
        // Some hosts give their shell tool the name that others give to the tool for scripts.
        (ToolPurpose::Shell, _) | (ToolPurpose::Script, Some(_)) => {
            let folder = field(arguments, &["workdir", "cwd", "working_directory"]);
            Some(ActionKind::Command(shell::read_command(command_line(arguments)?, folder)))
        }
        (ToolPurpose::Read, _) | (ToolPurpose::Edit, Some("view")) => {
            let partial = RANGE.iter().any(|name| !arguments[name].is_null());
            Some(ActionKind::Read { path: field(arguments, PATH)?, partial })
        }
        (ToolPurpose::Write, _) | (ToolPurpose::Edit, Some("create")) => {
            change(ChangeKind::Written { content: possibly_empty_field(arguments, CONTENT) })
        }
        (ToolPurpose::Delete, _) => change(ChangeKind::Deleted),
        (ToolPurpose::Edit, _) => edits(arguments),
        (ToolPurpose::Patch, _) => patched_files(arguments),
        (ToolPurpose::SearchFiles | ToolPurpose::SearchWeb, _) => {
            let query = field(arguments, SUBJECT).or_else(|| json::strings(arguments).first().map(|&text| text.into()));
            Some(ActionKind::Search { query: query.unwrap_or_default() })
        }
        (ToolPurpose::Plan, _) => Some(ActionKind::Plan {
            text: field(arguments, &["plan"]).unwrap_or_default(),
            path: field(arguments, &["planFilePath"]),
        }),
        (ToolPurpose::Tasks, _) => task_list::whole_list(arguments).map(ActionKind::TaskList),
        (ToolPurpose::Ask, _) => questions(arguments),
        (ToolPurpose::Subagent, _) => {
            let title = field(arguments, &["description", "task_name", "agent"]);
            let first_of_several = || field(&arguments["tasks"][0], &["task", "prompt"]);
            let task = field(arguments, &["prompt", "task", "message"]).or_else(first_of_several).or(title.clone())?;
            Some(ActionKind::Subagent { title, task })
        }
        (ToolPurpose::Skill, _) => Some(ActionKind::Skill { name: field(arguments, &["skill", "name", "command"])? }),
        _ => None,
    }
}

/// The first of these arguments that holds some text.
pub fn field<'a>(arguments: &'a Value, names: &[&str]) -> Option<Text<'a>> {
    names.iter().filter_map(|name| arguments.get(name)?.as_str()).find(|text| !text.is_empty()).map(Text::Borrowed)
}

fn possibly_empty_field<'a>(arguments: &'a Value, names: &[&str]) -> Option<Text<'a>> {
    names.iter().find_map(|name| arguments.get(name)?.as_str()).map(Text::Borrowed)
}

fn command_line(arguments: &Value) -> Option<Text<'_>> {
    if let Some(lines) = arguments.get("commands") {
        return Some(json::strings(lines).join("\n").into());
    }
    match arguments.get("command").or_else(|| arguments.get("cmd"))? {
        Value::String(line) => Some(line.into()),
        words => match json::strings(words)[..] {
            [_shell, .., "-lc" | "-Command" | "/c", line] | [_shell, "-c", line] => Some(line.into()),
            ref words => Some(text::shell_line(words).into()),
        },
    }
}

fn edits(arguments: &Value) -> Option<ActionKind<'_>> {
    let list = arguments["edits"].as_array().or(arguments["replacements"].as_array());
    let mut changes: Vec<FileChange> = Vec::new();
    for edit in list.map_or(std::slice::from_ref(arguments), Vec::as_slice) {
        let path = field(edit, PATH).or_else(|| field(arguments, PATH))?;
        let hunk = possibly_empty_field(edit, NEW_TEXT).map(|new| Hunk {
            old: field(edit, OLD_TEXT).unwrap_or_default(),
            new,
            everywhere: edit["replace_all"] == true || edit["replaceAll"] == true,
        });
        match changes.last_mut() {
            Some(FileChange { path: last, kind: ChangeKind::Edited { hunks } }) if *last == path => hunks.extend(hunk),
            _ => changes.push(FileChange { path, kind: ChangeKind::Edited { hunks: hunk.into_iter().collect() } }),
        }
    }
    Some(ActionKind::FileChanges(changes))
}

fn patched_files(arguments: &Value) -> Option<ActionKind<'_>> {
    // The Responses API's own tool sends one file a call, with the path beside the diff.
    let changes = match (field(arguments, PATH), arguments["diff"].as_str().unwrap_or_default()) {
        (Some(path), diff) => {
            let kind = match json::kind(arguments) {
                "create_file" => patch::added_file(diff),
                "delete_file" => ChangeKind::Deleted,
                _ => patch::updated_file(diff),
            };
            vec![FileChange { path, kind }]
        }
        (None, _) => json::strings(arguments).into_iter().flat_map(patch::file_changes).collect(),
    };
    if changes.is_empty() { None } else { Some(ActionKind::FileChanges(changes)) }
}

fn questions(arguments: &Value) -> Option<ActionKind<'_>> {
    let list = arguments["questions"].as_array().map_or(std::slice::from_ref(arguments), Vec::as_slice);
    let questions = list.iter().map(|item| Some(Question { text: field(item, &["question"])?, answer: None }));
    questions.collect::<Option<_>>().map(ActionKind::Questions)
}
