//! A whole command line, from its simple commands.

use super::effect::{self, without_prefixes};
use super::files;
use super::syntax::{self, Separator, SimpleCommand};
use super::variables;
use crate::actions::action::{ChangeKind, Command, CommandEffect, FileChange, Text};
use crate::text::is_one_of;

/// The commands of a line, each as its program and arguments.
pub fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let words = |command: &SimpleCommand| without_prefixes(&command.words).iter().map(Text::to_string).collect();
    syntax::parse(line).iter().map(words).filter(|words: &Vec<String>| !words.is_empty()).collect()
}

pub fn read_command<'a>(line: Text<'a>, folder: Option<Text<'a>>) -> Command<'a> {
    match line {
        Text::Borrowed(line) => read_line(line, folder),
        Text::Owned(line) => read_line(&line, folder).into_owned(),
    }
}

fn read_line<'a>(line: &'a str, folder: Option<Text<'a>>) -> Command<'a> {
    let (line, folder) = without_leading_cd(line.trim(), folder);
    let parts = commands_run_by(line);
    let mut command = Command {
        line: line.into(),
        folder: folder.clone(),
        effect: CommandEffect::Inspects,
        hides_status: false,
        changes: Vec::new(),
        leading_changes: 0,
        reads: Vec::new(),
        only_prints_file: false,
    };
    let mut current_folder = folder;
    let mut piped_document = None;
    for (index, part) in parts.iter().enumerate() {
        let words = without_prefixes(&part.words);
        if let [program, target] = words
            && is_one_of(program, "cd pushd set-location")
        {
            current_folder = Some(within(current_folder.as_deref(), target.clone()));
        }
        let folder = current_folder.as_deref();
        let effect = effect::effect(words);
        if effect >= CommandEffect::RunsProgram && command.effect < CommandEffect::RunsProgram {
            command.leading_changes = command.changes.len();
        }
        command.effect = command.effect.max(effect);
        command.hides_status |=
            command.effect == CommandEffect::Checks && part.separator != Separator::And && index + 1 < parts.len();

        let input = part.document.or(piped_document);
        // Only these pass their input on as it is.
        let output = if words.is_empty() || words == ["cat"] { input } else { None };
        piped_document = if part.separator == Separator::Pipe { output } else { None };
        let redirected = part.redirections.iter().map(|redirection| FileChange {
            path: redirection.path.clone(),
            kind: files::written(output, redirection.appends),
        });
        let changes = files::changes(words, input).into_iter().chain(redirected);
        command.changes.extend(changes.filter_map(|change| resolved(folder, change)));
        let reads = files::reads(words).into_iter().map(|path| within(folder, path));
        command.reads.extend(reads.filter(|path| files::is_file_path(path)));
    }
    if !command.changes.is_empty() {
        command.effect = command.effect.max(CommandEffect::ManagesFiles);
    }
    command.only_prints_file = parts.len() == 1 && command.reads.len() == 1 && command.changes.is_empty();
    command
}

/// The simple commands, with variables filled in. A shell that is given a line stands for that line's commands.
fn commands_run_by(line: &str) -> Vec<SimpleCommand<'_>> {
    let mut commands = Vec::new();
    for command in syntax::parse(line) {
        match without_prefixes(&command.words) {
            [shell, .., option, Text::Borrowed(inner_line)]
                if is_one_of(effect::program_name(shell), "sh bash zsh pwsh powershell")
                    && is_one_of(option, "-c -lc -Command") =>
            {
                commands.extend(syntax::parse(inner_line));
                if let Some(last) = commands.last_mut() {
                    last.separator = command.separator;
                    last.redirections.extend(command.redirections);
                }
            }
            _ => commands.push(command),
        }
    }
    variables::substitute(&mut commands);
    commands
}

fn without_leading_cd<'a>(line: &'a str, folder: Option<Text<'a>>) -> (&'a str, Option<Text<'a>>) {
    match line.strip_prefix("cd ").and_then(|rest| rest.split_once("&&")) {
        Some((target, rest)) if !target.contains([';', '\n', '|', '>']) => {
            let target = target.trim().trim_matches(['"', '\'']);
            (rest.trim_start(), Some(within(folder.as_deref(), target.into())))
        }
        _ => (line, folder),
    }
}

fn resolved<'a>(folder: Option<&str>, change: FileChange<'a>) -> Option<FileChange<'a>> {
    if !files::is_file_path(&change.path) {
        return None;
    }
    let kind = match change.kind {
        ChangeKind::Moved { to } => ChangeKind::Moved { to: within(folder, to) },
        kind => kind,
    };
    let path = within(folder, change.path);
    // A folder that is named by a variable is not known.
    if path.contains('$') { None } else { Some(FileChange { path, kind }) }
}

/// `path` as a command that runs in `folder` means it.
fn within<'a>(folder: Option<&str>, path: Text<'a>) -> Text<'a> {
    let is_absolute = path.starts_with(['/', '\\', '~', '$']) || path.get(1..2) == Some(":");
    let folder = match folder {
        Some(folder) if !is_absolute && folder != "." => folder,
        _ => return path,
    };
    let separator = if folder.contains('\\') { '\\' } else { '/' };
    let mut segments: Vec<&str> = folder.trim_end_matches(separator).split(separator).collect();
    for segment in path.split(['/', separator]) {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|last| !matches!(*last, "" | "." | ".." | "~")) => {
                segments.pop();
            }
            _ => segments.push(segment),
        }
    }
    if segments.is_empty() { ".".into() } else { segments.join(&separator.to_string()).into() }
}
