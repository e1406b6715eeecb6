//! Copies of actions that borrow nothing, for arguments that were decoded and are in no message as they are.

use super::action::{ActionKind, ChangeKind, Command, FileChange, Hunk, Question, Task, Text};

fn owned(text: Text) -> Text<'static> {
    text.into_owned().into()
}

impl ActionKind<'_> {
    pub(super) fn into_owned(self) -> ActionKind<'static> {
        match self {
            Self::Command(command) => ActionKind::Command(command.into_owned()),
            Self::FileChanges(changes) => {
                ActionKind::FileChanges(changes.into_iter().map(FileChange::into_owned).collect())
            }
            Self::Read { path, partial } => ActionKind::Read { path: owned(path), partial },
            Self::Search { query } => ActionKind::Search { query: owned(query) },
            Self::TaskList(tasks) => ActionKind::TaskList(
                tasks.into_iter().map(|task| Task { text: owned(task.text), status: task.status }).collect(),
            ),
            Self::Plan { text, path } => ActionKind::Plan { text: owned(text), path: path.map(owned) },
            Self::Questions(questions) => {
                let copy = |Question { text, answer }| Question { text: owned(text), answer: answer.map(owned) };
                ActionKind::Questions(questions.into_iter().map(copy).collect())
            }
            Self::Subagent { title, task } => ActionKind::Subagent { title: title.map(owned), task: owned(task) },
            Self::Skill { name } => ActionKind::Skill { name: owned(name) },
            Self::Other { subject } => ActionKind::Other { subject: subject.map(owned) },
        }
    }
}

impl Command<'_> {
    pub(super) fn into_owned(self) -> Command<'static> {
        Command {
            line: owned(self.line),
            folder: self.folder.map(owned),
            effect: self.effect,
            hides_status: self.hides_status,
            changes: self.changes.into_iter().map(FileChange::into_owned).collect(),
            leading_changes: self.leading_changes,
            reads: self.reads.into_iter().map(owned).collect(),
            only_prints_file: self.only_prints_file,
        }
    }
}

impl FileChange<'_> {
    pub(super) fn into_owned(self) -> FileChange<'static> {
        let kind = match self.kind {
            ChangeKind::Written { content } => ChangeKind::Written { content: content.map(owned) },
            ChangeKind::Edited { hunks } => {
                let copy = |Hunk { old, new, everywhere }| Hunk { old: owned(old), new: owned(new), everywhere };
                ChangeKind::Edited { hunks: hunks.into_iter().map(copy).collect() }
            }
            ChangeKind::Deleted => ChangeKind::Deleted,
            ChangeKind::Moved { to } => ChangeKind::Moved { to: owned(to) },
        };
        FileChange { path: owned(self.path), kind }
    }
}
