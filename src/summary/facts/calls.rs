//! What a tool call proves. A pipe hides an exit code, and a command that only looks like a test tests nothing.

use crate::actions::{self, Action, ActionKind, Command, CommandEffect, Outcome};
use crate::conversation::MessageId;
use crate::text;

/// Test runners sum up at the start or the end of their output.
const EDGE_BYTES: usize = 2_000;
/// These only select from another program's output, or prepare for it.
const HELPERS: &str =
    "tail head grep rg egrep tee echo printf cat sed awk wc sort uniq cut jq cd export set sleep true";

/// An action, with what can be concluded from it.
pub struct ClassifiedAction<'a> {
    pub action: Action<'a>,
    /// How many steps followed it.
    pub age: usize,
    /// The words of each program in a command line, without helpers and redirections.
    pub programs: Vec<Vec<String>>,
}

impl<'a> ClassifiedAction<'a> {
    pub fn new(action: Action<'a>) -> Self {
        let mut programs = Vec::new();
        if let ActionKind::Command(command) = &action.kind
            && command.effect > CommandEffect::Inspects
        {
            programs = actions::simple_commands(&command.line);
            programs.iter_mut().for_each(|words| words.retain(|word| !word.contains('>')));
            programs.retain(|words| words.first().is_some_and(|program| !is_helper(program)));
        }
        Self { action, age: 0, programs }
    }

    /// The message to recall for it.
    pub fn id(&self) -> MessageId {
        self.action.result_message.unwrap_or(self.action.call_message)
    }

    pub fn command(&self) -> Option<&Command<'a>> {
        match &self.action.kind {
            ActionKind::Command(command) => Some(command),
            _ => None,
        }
    }

    pub fn runs_program(&self) -> bool {
        self.command().is_some_and(|command| command.effect >= CommandEffect::RunsProgram)
    }

    /// Its words suggest a build, a test or a linter. That decides what is shown, and is never stated.
    pub fn looks_like_check(&self) -> bool {
        self.command().is_some_and(|command| command.effect == CommandEffect::Checks)
    }

    pub fn failed(&self) -> bool {
        matches!(self.action.outcome, Outcome::Failed { .. })
    }

    pub fn ended_without_error(&self) -> bool {
        self.action.outcome == Outcome::Succeeded
    }

    /// True if the host's report of success speaks of every program in the line.
    pub fn shows_exit_status(&self) -> bool {
        self.command().is_some_and(|command| !command.line.contains(['|', ';', '\n']) && !command.line.ends_with('&'))
    }

    /// True if its own output says that tests passed, and no filter can have hidden a failure.
    pub fn proves_pass(&self) -> bool {
        let is_filtered = |command: &Command| ["grep", "rg ", "head"].iter().any(|word| command.line.contains(word));
        self.ended_without_error()
            && !self.command().is_some_and(is_filtered)
            && edge_lines(&self.action.output).any(reports_pass)
    }

    /// True if this runs every program of `earlier` again, with the same arguments and in the same folder.
    pub fn repeats(&self, earlier: &Self) -> bool {
        match (self.command(), earlier.command()) {
            (Some(ours), Some(theirs)) if earlier.programs.is_empty() => ours.line == theirs.line,
            (Some(ours), Some(theirs)) => {
                self.switches_checkout() == earlier.switches_checkout()
                    && ours.folder == theirs.folder
                    && earlier.main_programs().all(|theirs| self.programs.iter().any(|ours| runs_all_of(ours, theirs)))
            }
            _ => false,
        }
    }

    /// A check in the same line then runs on other code than the working tree's.
    pub fn switches_checkout(&self) -> bool {
        let mut verbs = self.programs.iter().filter(|words| words[0] == "git").filter_map(|words| words.get(1));
        verbs.any(|verb| matches!(verb.as_str(), "stash" | "checkout" | "switch"))
    }

    /// Beside another program, git only prepares for it.
    fn main_programs(&self) -> impl Iterator<Item = &Vec<String>> {
        let is_only_git = self.programs.iter().all(|words| words[0] == "git");
        self.programs.iter().filter(move |words| is_only_git || words[0] != "git")
    }

    /// Each program with its subcommand, which `cargo test` shares with `cargo test parser --quiet`.
    pub fn family(&self) -> Vec<&[String]> {
        let length = |words: &[String]| match words.get(1).map(String::as_str) {
            Some("run" | "exec" | "-m") => 3,
            Some(word) if word.starts_with('-') || word.contains(['/', '.']) => 1,
            _ => 2,
        };
        self.main_programs().map(|words| &words[..length(words).min(words.len())]).collect()
    }
}

/// True if the words are the same, or if both name files to run and `ours` only names more of them.
fn runs_all_of(ours: &[String], theirs: &[String]) -> bool {
    let is_file = |word: &String| word.contains('/') && !word.starts_with('-');
    ours == theirs
        || (theirs.last().is_some_and(is_file)
            && theirs.iter().all(|word| ours.contains(word))
            && ours.iter().all(|word| theirs.contains(word) || is_file(word)))
}

fn is_helper(program: &str) -> bool {
    HELPERS.split_ascii_whitespace().any(|helper| helper == program)
}

fn edge_lines(output: &str) -> impl Iterator<Item = &str> {
    let start = text::head(output, EDGE_BYTES);
    let end_bytes = if start.len() < output.len() { EDGE_BYTES } else { 0 };
    start.lines().chain(text::tail(output, end_bytes).lines().skip(1))
}

fn reports_pass(line: &str) -> bool {
    let is_verdict = matches!(line.split_whitespace().next(), Some("ok" | "OK" | "PASS")) && !line.contains("no tests");
    is_verdict || counts_some(line, " passed") || counts_some(line, " passing")
}

/// True for `3 passed`, and not for `0 passed`.
fn counts_some(line: &str, word: &str) -> bool {
    let number = line.split_once(word).and_then(|(before, _)| before.rsplit([' ', 'm']).next()?.parse::<u32>().ok());
    number.is_some_and(|number| number > 0)
}
