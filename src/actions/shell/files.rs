//! The files that a simple command reads and changes.

use super::effect::program_name;
use crate::actions::action::{ChangeKind, FileChange, Hunk, Text};
use crate::actions::patch;
use crate::text::is_one_of;

/// PowerShell's parameters that take a value which is no path.
const VALUE_PARAMETERS: [&str; 12] = [
    "-Encoding",
    "-Value",
    "-ItemType",
    "-Type",
    "-InputObject",
    "-ErrorAction",
    "-TotalCount",
    "-Tail",
    "-Head",
    "-Filter",
    "-Include",
    "-Exclude",
];

/// `input` is the text that the command gets from a here-document, where the line has one.
pub fn changes<'a>(words: &[Text<'a>], input: Option<&'a str>) -> Vec<FileChange<'a>> {
    let Some((program, arguments)) = words.split_first() else { return Vec::new() };
    let has = |options: &str| arguments.iter().any(|word| is_one_of(word, options));
    let each = |paths: &[&Text<'a>], kind: ChangeKind<'a>| -> Vec<FileChange<'a>> {
        paths.iter().map(|&path| FileChange { path: path.clone(), kind: kind.clone() }).collect()
    };
    let paths = operands(arguments);
    let first_path = &paths[..paths.len().min(1)];
    match program_name(program).to_ascii_lowercase().as_str() {
        "git" if arguments.first().is_some_and(|word| word == "rm" || word == "mv") && !has("--cached") => {
            changes(arguments, None)
        }
        // The file gets back an earlier text, which undoes the edits before.
        "git" if arguments.first().is_some_and(|word| word == "restore") && !has("--staged -S --source -s") => {
            each(&paths[1..], ChangeKind::Written { content: None })
        }
        "git" if arguments.first().is_some_and(|word| word == "checkout") => {
            let restored: Vec<&Text> = arguments.iter().skip_while(|word| *word != "--").skip(1).collect();
            each(&restored, ChangeKind::Written { content: None })
        }
        "sed" | "perl" if arguments.iter().any(|word| is_in_place_option(word)) => {
            let scripts = arguments.iter().filter(|word| *word == "-e").count().max(1);
            each(paths.get(scripts..).unwrap_or_default(), ChangeKind::Edited { hunks: Vec::new() })
        }
        "rm" | "del" | "remove-item" => each(&paths, ChangeKind::Deleted),
        "tee" | "tee-object" => each(&paths, written(input, has("-a --append -Append"))),
        "set-content" | "out-file" => each(first_path, written(input, has("-Append"))),
        "add-content" => each(first_path, written(input, true)),
        "new-item" if !has("Directory") => each(first_path, written(input, false)),
        "cp" | "copy-item" => {
            let copy = |(_, path)| FileChange { path, kind: ChangeKind::Written { content: None } };
            destinations(&paths).into_iter().map(copy).collect()
        }
        "mv" | "move-item" => {
            let moved = |(path, to)| FileChange { path, kind: ChangeKind::Moved { to } };
            destinations(&paths).into_iter().map(moved).collect()
        }
        "rename-item" => match paths[..] {
            [path, name] => {
                let to = format!("{}{name}", path.trim_end_matches(|c| c != '/' && c != '\\')).into();
                each(first_path, ChangeKind::Moved { to })
            }
            _ => Vec::new(),
        },
        "apply_patch" | "applypatch" => match (input, arguments.first()) {
            (Some(text), _) => patch::file_changes(text),
            (None, Some(text)) => patch::file_changes(text).into_iter().map(FileChange::into_owned).collect(),
            (None, None) => Vec::new(),
        },
        method if ["::writeall", "::appendall"].iter().any(|name| method.contains(name)) => {
            let path = arguments.first().and_then(|word| word.split(',').next()).map(|path| path.to_owned().into());
            Vec::from_iter(path.map(|path| FileChange { path, kind: written(None, method.contains("append")) }))
        }
        _ => Vec::new(),
    }
}

pub fn written(content: Option<&str>, appends: bool) -> ChangeKind<'_> {
    if appends {
        let hunk = content.map(|new| Hunk { old: "".into(), new: new.into(), everywhere: false });
        ChangeKind::Edited { hunks: hunk.into_iter().collect() }
    } else {
        ChangeKind::Written { content: content.map(Text::Borrowed) }
    }
}

pub fn reads<'a>(words: &[Text<'a>]) -> Vec<Text<'a>> {
    let Some((program, arguments)) = words.split_first() else { return Vec::new() };
    let scripts = match program.as_ref() {
        "sed" if !arguments.iter().any(|word| is_in_place_option(word)) => 1,
        program if is_one_of(program, "cat head tail nl bat less gc get-content") => 0,
        _ => return Vec::new(),
    };
    operands(arguments).into_iter().skip(scripts).cloned().collect()
}

/// False for what only the shell can resolve, for devices, and for the numbers that options take.
pub fn is_file_path(word: &str) -> bool {
    word.contains(char::is_alphabetic)
        && !word.contains(['$', '*', '?', '{', '`', '\n', '='])
        && !word.starts_with("/dev/")
        && !word.eq_ignore_ascii_case("nul")
}

fn is_in_place_option(word: &str) -> bool {
    let letters = word.strip_prefix('-').and_then(|letters| letters.split_once('i'));
    word.starts_with("--in-place") || letters.is_some_and(|(before, _)| before.chars().all(|c| "0Eprn".contains(c)))
}

/// The arguments that are no options.
fn operands<'w, 'a>(arguments: &'w [Text<'a>]) -> Vec<&'w Text<'a>> {
    let mut operands = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if !word.starts_with('-') && !word.is_empty() {
            operands.push(word);
        } else if VALUE_PARAMETERS.iter().any(|parameter| parameter.eq_ignore_ascii_case(word)) {
            words.next();
        }
    }
    operands
}

/// Each source of a copy or a move, with the path that it gets.
fn destinations<'a>(paths: &[&Text<'a>]) -> Vec<(Text<'a>, Text<'a>)> {
    let Some((&target, sources)) = paths.split_last() else { return Vec::new() };
    let has_extension = |path: &str| program_name(path).trim_start_matches('.').contains('.');
    let destination = |&source: &&Text<'a>| {
        let is_folder = sources.len() > 1
            || target.ends_with(['/', '\\', '.'])
            || (has_extension(source) && !has_extension(target));
        let name = source.rsplit(['/', '\\']).next().unwrap_or(source);
        let inside = || format!("{}/{name}", target.trim_end_matches(['/', '\\'])).into();
        (source.clone(), if is_folder { inside() } else { target.clone() })
    };
    sources.iter().map(destination).collect()
}
