//! A tool call with its result.

use serde_json::Value;

use super::outcome::{self, Outcome};
use super::shell::{Command, Effect, Touch};
use super::{excerpt, paths};
use crate::conversation::MessageId;
use crate::format::ToolCall;
use crate::format::tools::{self, Purpose};
use crate::json;

const PATH_FIELDS: &[&str] =
    &["path", "file_path", "filePath", "filepath", "target_file", "notebook_path", "filename", "file"];
const SUBJECT_FIELDS: &[&str] = &["pattern", "query", "description", "url", "path", "prompt"];

pub struct Action<'a> {
    pub id: MessageId,
    pub call: &'a ToolCall,
    pub purpose: Purpose,
    pub command: Option<Command>,
    /// Where a command runs, if the call says so.
    pub folder: Option<&'a str>,
    pub files: Vec<(String, Touch)>,
    /// The result's message; the call's own until there is one.
    pub result_id: MessageId,
    pub output: &'a str,
    pub outcome: Outcome,
}

impl<'a> Action<'a> {
    pub fn new(id: MessageId, call: &'a ToolCall) -> Self {
        let purpose = tools::purpose(&call.name);
        let mut action = Self {
            id,
            call,
            purpose,
            command: None,
            folder: None,
            files: Vec::new(),
            result_id: id,
            output: "",
            outcome: Outcome::Unanswered,
        };
        let path = action.field(PATH_FIELDS).map(str::to_owned);
        let touch = match (purpose, action.field(&["command"])) {
            (Purpose::Read, _) | (Purpose::Edit, Some("view")) => Some(Touch::Read),
            (Purpose::Write, _) | (Purpose::Edit, Some("create")) => Some(Touch::Written),
            (Purpose::Edit | Purpose::Patch, _) => Some(Touch::Edited),
            _ => None,
        };
        action.files.extend(path.zip(touch));
        if purpose == Purpose::Shell {
            action.command = command_line(&call.arguments).map(|line| Command::parse(&line));
            let entered = action
                .field(&["command", "cmd"])
                .and_then(|line| Some(line.strip_prefix("cd ")?.split_once(" && ")?.0));
            action.folder =
                entered.map(|folder| folder.trim_matches(['"', '\''])).or_else(|| action.field(&["workdir", "cwd"]));
            for (path, touch) in action.command.iter().flat_map(|command| &command.files) {
                action
                    .files
                    .push((action.folder.map_or_else(|| path.clone(), |folder| paths::within(folder, path)), *touch));
            }
        }
        if matches!(purpose, Purpose::Shell | Purpose::Patch) {
            action.files.extend(json::strings(&call.arguments).into_iter().flat_map(patched_files));
        }
        action
    }

    pub fn answer(&mut self, id: MessageId, text: &'a str, flagged: bool) {
        (self.result_id, self.output) = (id, outcome::without_wrapper(text));
        self.outcome = outcome::judge(text, flagged, self.purpose, self.effect());
    }

    /// The first of these arguments that is a string.
    pub fn field(&self, names: &[&str]) -> Option<&'a str> {
        names.iter().find_map(|name| self.call.arguments.get(name)?.as_str()).filter(|text| !text.is_empty())
    }

    pub fn effect(&self) -> Option<Effect> {
        self.command.as_ref().map(|command| command.effect)
    }

    /// The files that it really changed.
    pub fn changes(&self) -> impl Iterator<Item = &str> {
        let changed =
            self.files.iter().filter(|(_, touch)| *touch != Touch::Read && self.outcome == Outcome::Succeeded);
        changed.map(|(path, _)| path.as_str())
    }

    /// True if it changed something that a build or a test could notice.
    pub fn changes_code(&self) -> bool {
        self.changes().any(|path| !path.ends_with(".md"))
    }

    /// In a few words, such as "read src/main.rs".
    pub fn describe(&self, root: &str) -> String {
        let code = |text: &str, bytes| {
            excerpt::code(&if root.is_empty() { text.to_owned() } else { text.replace(root, "") }, bytes)
        };
        let paths: Vec<&str> = self.files.iter().map(|(path, _)| path.as_str()).collect();
        let tool = excerpt::line(&self.call.name, 40);
        match (&self.command, self.field(SUBJECT_FIELDS)) {
            (Some(command), _) => code(&command.text, 120),
            _ if !paths.is_empty() => format!("{tool} {}", excerpt::line(&paths.join(", "), 240)),
            (None, Some(subject)) => format!("{tool} {}", code(subject, 100)),
            (None, None) => tool,
        }
    }
}

fn command_line(arguments: &Value) -> Option<String> {
    match arguments.get("command").or_else(|| arguments.get("cmd"))? {
        Value::String(line) => Some(line.clone()),
        list => match json::strings(list)[..] {
            [_shell, "-lc" | "-c", line] => Some(line.to_owned()),
            ref words => Some(words.join(" ")),
        },
    }
}

/// The file that a line of a patch begins.
pub fn patch_header(line: &str) -> Option<(&str, Touch)> {
    let (verb, path) = line.strip_prefix("*** ")?.split_once(": ")?;
    let touch = match verb {
        "Update File" => Touch::Edited,
        "Add File" | "Move to" => Touch::Written,
        "Delete File" => Touch::Deleted,
        _ => return None,
    };
    Some((path.trim(), touch))
}

fn patched_files(patch: &str) -> impl Iterator<Item = (String, Touch)> {
    patch.lines().filter_map(patch_header).map(|(path, touch)| (path.to_owned(), touch))
}
