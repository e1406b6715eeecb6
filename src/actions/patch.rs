//! Patches in OpenAI's format, which begin with `*** Begin Patch`.

use super::action::{ChangeKind, FileChange, Hunk};

pub fn file_changes(patch: &str) -> Vec<FileChange<'_>> {
    let mut changes = Vec::new();
    // A move is stated between the header and the hunks of an update.
    let mut updated_path = None;
    for section in patch.split("\n*** ").skip(1) {
        let (header, body) = section.split_once('\n').unwrap_or((section, ""));
        let (verb, path) = header.split_once(": ").map_or((header.trim(), ""), |(verb, path)| (verb, path.trim()));
        let mut push = |path, kind| changes.push(FileChange { path: std::borrow::Cow::Borrowed(path), kind });
        match (verb, updated_path) {
            ("Add File", _) => push(path, added_file(body)),
            ("Delete File", _) => push(path, ChangeKind::Deleted),
            ("Update File", _) => {
                updated_path = Some(path);
                if !body.is_empty() {
                    push(path, updated_file(body));
                }
            }
            ("Move to", Some(source)) => {
                push(source, ChangeKind::Moved { to: path.into() });
                updated_path = Some(path);
                if !body.is_empty() {
                    push(path, updated_file(body));
                }
            }
            ("End of File", Some(path)) if !body.trim().is_empty() => push(path, updated_file(body)),
            _ => {}
        }
    }
    changes
}

pub fn added_file(body: &str) -> ChangeKind<'static> {
    let lines = body.lines().filter_map(|line| line.strip_prefix('+'));
    ChangeKind::Written { content: Some(lines.flat_map(|line| [line, "\n"]).collect::<String>().into()) }
}

pub fn updated_file(body: &str) -> ChangeKind<'static> {
    let mut hunks = Vec::new();
    let (mut old, mut new) = (String::new(), String::new());
    for line in body.lines().chain(["@@"]) {
        match line.split_at_checked(1).unwrap_or((" ", "")) {
            ("@", _) => {
                let (old, new) = (std::mem::take(&mut old), std::mem::take(&mut new));
                if old != new {
                    hunks.push(Hunk { old: old.into(), new: new.into(), everywhere: false });
                }
            }
            ("-", text) => old.extend([text, "\n"]),
            ("+", text) => new.extend([text, "\n"]),
            (" ", text) => {
                old.extend([text, "\n"]);
                new.extend([text, "\n"]);
            }
            _ => {}
        }
    }
    ChangeKind::Edited { hunks }
}
