//! What an agent did, in terms that no agent owns.

use std::borrow::Cow;

use crate::conversation::MessageId;
use crate::text;

/// Text is borrowed from the messages, and owned only where it had to be decoded.
pub type Text<'a> = Cow<'a, str>;

/// One use of a tool, with what came of it.
#[derive(Debug, Clone)]
pub struct Action<'a> {
    /// The message that holds the call.
    pub call_message: MessageId,
    /// The message that holds the latest result. For work in the background, that is the notice of its end.
    pub result_message: Option<MessageId>,
    /// The tool's name, to show and never to match.
    pub tool: Text<'a>,
    pub kind: ActionKind<'a>,
    pub outcome: Outcome<'a>,
    /// What the tool gave back, without the host's wrapper: a command's output, a file's text, a
    /// subagent's report or an error. It is empty where the host only acknowledged the call.
    pub output: Text<'a>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome<'a> {
    /// The host reported no failure. For a command line, that speaks only of its last command.
    Succeeded,
    Failed {
        exit_code: Option<i64>,
    },
    /// The user did not allow it. `feedback` is in the user's own words, and never a tool's output.
    Refused {
        feedback: Option<Text<'a>>,
    },
    Interrupted,
    /// It went on in the background, and the messages do not show its end.
    Running,
    /// There is a result, but it does not tell how this action ended.
    Unknown,
    Unanswered,
}

#[derive(Debug, Clone)]
pub enum ActionKind<'a> {
    Command(Command<'a>),
    /// One call can change several files.
    FileChanges(Vec<FileChange<'a>>),
    /// The text is the action's output, with line numbers if the tool adds them.
    Read {
        path: Text<'a>,
        /// The call asked for a range of lines.
        partial: bool,
    },
    /// A search of files or of the web, a listing, or the fetch of a page.
    Search {
        query: Text<'a>,
    },
    /// The whole list, as it stands after this action.
    TaskList(Vec<Task<'a>>),
    /// A plan put to the user. The outcome is `Succeeded` if they approved it, and `Refused` if they rejected it.
    Plan {
        text: Text<'a>,
        path: Option<Text<'a>>,
    },
    Questions(Vec<Question<'a>>),
    /// The subagent's report is the action's output.
    Subagent {
        /// A few words, where the call has them.
        title: Option<Text<'a>>,
        task: Text<'a>,
    },
    Skill {
        name: Text<'a>,
    },
    Other {
        /// The argument that best tells what the call was about.
        subject: Option<Text<'a>>,
    },
}

#[derive(Debug, Clone)]
pub struct Command<'a> {
    /// As typed, without a leading `cd FOLDER &&`.
    pub line: Text<'a>,
    /// Where it ran, if the call says so.
    pub folder: Option<Text<'a>>,
    pub effect: CommandEffect,
    /// The line's exit status need not be that of its check, as in `cargo test | tail`.
    pub hides_status: bool,
    /// What its words say that it changes. The paths include `folder`.
    pub changes: Vec<FileChange<'a>>,
    /// How many of the changes come before its first program, and so take place even if that fails.
    pub leading_changes: usize,
    /// The files that it prints, as with `cat`. The paths include `folder`.
    pub reads: Vec<Text<'a>>,
    /// It does nothing but print one file, or a part of it.
    pub only_prints_file: bool,
}

/// The most that any part of a command line does, as far as its words tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommandEffect {
    /// It only reads, lists or searches, so a failure usually means "not found".
    Inspects,
    /// It moves, writes or deletes files, or works on the repository.
    ManagesFiles,
    RunsProgram,
    /// It tests, lints or builds.
    Checks,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange<'a> {
    pub path: Text<'a>,
    pub kind: ChangeKind<'a>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ChangeKind<'a> {
    /// The file was created or replaced. A command's output, sent to a file, has no known content.
    Written {
        content: Option<Text<'a>>,
    },
    /// There are no hunks where the log does not show the edit, as with `sed -i`.
    Edited {
        hunks: Vec<Hunk<'a>>,
    },
    Deleted,
    Moved {
        to: Text<'a>,
    },
}

/// `old` was replaced by `new`. Both may include unchanged lines. `old` is empty for an insertion.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk<'a> {
    pub old: Text<'a>,
    pub new: Text<'a>,
    /// Every occurrence was replaced, and not only the first.
    pub everywhere: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Task<'a> {
    pub text: Text<'a>,
    pub status: TaskStatus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TaskStatus {
    Pending,
    InProgress,
    Completed,
    Cancelled,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Question<'a> {
    pub text: Text<'a>,
    /// What the user chose or typed.
    pub answer: Option<Text<'a>>,
}

impl<'a> Action<'a> {
    /// The changes to files that took place, by a file tool or by a command.
    pub fn changes(&self) -> &[FileChange<'a>] {
        match (&self.kind, &self.outcome) {
            (ActionKind::FileChanges(changes), Outcome::Succeeded) => changes,
            (ActionKind::Command(command), Outcome::Succeeded | Outcome::Unknown) => &command.changes,
            (ActionKind::Command(command), Outcome::Running) => &command.changes[..command.leading_changes],
            (ActionKind::Command(command), Outcome::Failed { exit_code: Some(_) })
                if !begins_with_file_error(&self.output) =>
            {
                &command.changes[..command.leading_changes]
            }
            _ => &[],
        }
    }

    /// The text that this action read from one file, without line numbers.
    pub fn file_text(&self) -> Option<Cow<'_, str>> {
        let reads_one_file = match &self.kind {
            ActionKind::Read { .. } => true,
            ActionKind::Command(command) => command.only_prints_file,
            _ => false,
        };
        if !reads_one_file || !matches!(self.outcome, Outcome::Succeeded | Outcome::Unknown) {
            return None;
        }
        if self.output.lines().next().and_then(without_line_number).is_none() {
            return Some(Cow::Borrowed(&self.output));
        }
        let lines: Vec<&str> = self.output.lines().map(|line| without_line_number(line).unwrap_or(line)).collect();
        Some(lines.join("\n").into())
    }
}

/// Such a first line means that the line may have stopped before its program.
fn begins_with_file_error(output: &str) -> bool {
    let first_line = text::head(output.trim_start(), 300).lines().next().unwrap_or_default().to_ascii_lowercase();
    ["no such file", "denied", "not permitted", "read-only", "cannot ", "syntax error", "parse error", "sed: "]
        .iter()
        .any(|complaint| first_line.contains(complaint))
}

fn without_line_number(line: &str) -> Option<&str> {
    let numbered = line.trim_start_matches(' ').strip_prefix(|c: char| c.is_ascii_digit())?;
    numbered.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['\t', '→'])
}
