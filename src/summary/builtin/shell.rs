//! What a shell command does, as far as its words tell.

const READERS: &[&str] = &["cat", "sed", "head", "tail", "nl", "bat", "less"];
/// They only look around, and a failure of theirs usually means "not found".
const EXPLORERS: &[&str] = &[
    "ls", "rg", "grep", "egrep", "find", "fd", "wc", "tree", "pwd", "which", "echo", "printf", "diff", "stat", "file",
    "sort", "uniq", "awk", "jq", "cut", "sleep", "true", "test", "[", "du", "ps", "date", "env", "xargs", "command",
];
const HOUSEKEEPERS: &[&str] =
    &["mkdir", "rmdir", "ln", "rm", "mv", "cp", "touch", "chmod", "tee", "git", "kill", "pkill"];
const SET_UP: &[&str] = &["cd", "export", "set", "source", ".", "for", "done", "if", "fi", "while"];
const CHECKS: &[&str] = &[
    "test",
    "tests",
    "check",
    "lint",
    "build",
    "clippy",
    "vet",
    "tsc",
    "pytest",
    "unittest",
    "mypy",
    "pyright",
    "ruff",
    "eslint",
    "jest",
    "vitest",
    "make",
    "rspec",
    "typecheck",
    "nextest",
    "ctest",
    "verify",
    "tox",
    "phpunit",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Looks,
    Tidies,
    Runs,
    /// Builds, tests or lints.
    Checks,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    Read,
    Edited,
    Written,
    Deleted,
}

#[derive(Debug, Clone)]
pub struct Command {
    /// As typed, without a leading `cd`.
    pub text: String,
    /// The words of its weightiest part.
    pub words: Vec<String>,
    pub effect: Effect,
    pub files: Vec<(String, Touch)>,
}

impl Command {
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let text = text.strip_prefix("cd ").and_then(|rest| rest.split_once(" && ")).map_or(text, |(_, rest)| rest);
        let parts = parts(text);
        let main = parts.iter().rev().max_by_key(|words| effect(words));
        Self {
            text: text.to_owned(),
            words: main.into_iter().flatten().filter(|word| !word.contains('>')).cloned().collect(),
            effect: main.map_or(Effect::Looks, |words| effect(words)),
            files: parts.iter().flat_map(|words| touched(words)).collect(),
        }
    }

    /// The same program with the same subcommand, as `cargo test` is to `cargo test parser`.
    pub fn is_related(&self, other: &Self) -> bool {
        let tool = |command: &Self| {
            command
                .subjects()
                .take_while(|word| !word.contains(['/', '.']))
                .take(2)
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let check = |command: &Self| command.words.iter().find(|word| is_check(word)).cloned();
        self.words.first() == other.words.first() && tool(self) == tool(other) && check(self) == check(other)
    }

    /// True if this does all that `other` does: it is the same, or names fewer things to run.
    pub fn covers(&self, other: &Self) -> bool {
        let narrows = |word: &&str| !matches!(*word, "." | "./...");
        self.is_related(other)
            && self.subjects().filter(narrows).all(|word| other.words.iter().any(|theirs| theirs == word))
    }

    fn subjects(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str).filter(|word| !word.starts_with('-'))
    }
}

fn is_check(word: &str) -> bool {
    CHECKS.contains(&word.trim_start_matches("./").split([':', '.']).next().unwrap_or_default())
}

fn effect(words: &[String]) -> Effect {
    let program = words.first().map_or("", String::as_str);
    match words.get(1).map(String::as_str) {
        Some("status" | "diff" | "log" | "show" | "branch" | "grep" | "blame" | "rev-parse") if program == "git" => {
            Effect::Looks
        }
        _ if READERS.contains(&program) || EXPLORERS.contains(&program) || SET_UP.contains(&program) => Effect::Looks,
        _ if HOUSEKEEPERS.contains(&program) => Effect::Tidies,
        _ if words.iter().take(5).any(|word| is_check(word)) => Effect::Checks,
        _ => Effect::Runs,
    }
}

fn touched(words: &[String]) -> Vec<(String, Touch)> {
    let redirect = words.iter().position(|word| word == ">" || word == ">>");
    let (own, written) = words.split_at(redirect.unwrap_or(words.len()));
    let touch = match own.first().map_or("", String::as_str) {
        "sed" if own.iter().any(|word| word.starts_with("-i")) => Some(Touch::Edited),
        "rm" => Some(Touch::Deleted),
        "tee" => Some(Touch::Written),
        program => READERS.contains(&program).then_some(Touch::Read),
    };
    if let [program, .., source, target] = own
        && matches!(program.as_str(), "cp" | "mv")
    {
        let name = super::paths::file_name(source);
        let target = if is_path(target) { target.clone() } else { format!("{}/{name}", target.trim_end_matches('/')) };
        let moved = (program == "mv").then(|| (source.clone(), Touch::Deleted));
        return moved.into_iter().chain([(target, Touch::Written)]).filter(|(path, _)| is_path(path)).collect();
    }
    let named = own.iter().skip(1).filter_map(|word| Some((word, touch?)));
    named
        .chain(written.get(1).map(|word| (word, Touch::Written)))
        .filter(|(word, _)| is_path(word))
        .map(|(word, touch)| (word.clone(), touch))
        .collect()
}

pub fn is_path(word: &str) -> bool {
    let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
    (1..=8).contains(&extension.len())
        && extension.starts_with(|c: char| c.is_ascii_alphabetic())
        && extension.chars().all(|c| c.is_ascii_alphanumeric())
        && !word.starts_with('-')
        && word.chars().all(|c| c.is_alphanumeric() || "/._-~@+".contains(c))
}

/// The simple commands of a line, each as its words. A here-document ends the reading.
fn parts(text: &str) -> Vec<Vec<String>> {
    const LONGEST_LINE: usize = 2_000;
    let text = crate::text::head(text, LONGEST_LINE);
    let text = text.find("<<").map_or(text, |at| &text[..at + text[at..].find('\n').unwrap_or(text.len() - at)]);
    let (mut quote, mut previous) = (None, ' ');
    let ends_part = |c: char| {
        quote = match quote {
            Some(open) if open == c => None,
            None if c == '"' || c == '\'' => Some(c),
            unchanged => unchanged,
        };
        let before = std::mem::replace(&mut previous, c);
        quote.is_none() && (matches!(c, ';' | '|' | '\n') || (c == '&' && before != '>'))
    };
    let words = |part: &str| shlex::split(part).unwrap_or_else(|| part.split_whitespace().map(str::to_owned).collect());
    let is_prefix = |word: &String| {
        word.contains('=')
            || matches!(word.as_str(), "do" | "then" | "env" | "sudo" | "time" | "timeout")
            || word.parse::<u32>().is_ok()
    };
    let parts = text
        .split(ends_part)
        .map(|part| words(part.trim().trim_matches(['(', ')'])).into_iter().skip_while(is_prefix).collect::<Vec<_>>());
    parts.filter(|words| !words.is_empty()).collect()
}
