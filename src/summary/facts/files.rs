//! What each changed file now has. A line that a later edit removed is gone, and a reverted edit leaves nothing.

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::calls::ClassifiedAction;
use super::paths::PathRoot;
use crate::actions::{ChangeKind, Hunk};

/// Earlier edits of a file would get no room, and comparing all with all would be slow.
const MOST_EDITS: usize = 40;
/// Removed lines explain a small edit. Of a large one, only what it added is shown.
const SMALL_EDIT_LINES: usize = 6;
/// From this many lines on, an edit is new code, of which the signatures matter.
const NEW_CODE_LINES: usize = 15;
/// Takes the place of lines that a later edit changed, so that what is left of a signature does not look whole.
const CHANGED_LATER: &str = "…";
/// A shorter part of a line could stand in any line.
const LEAST_FRAGMENT_BYTES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileState<'a> {
    Written,
    Edited,
    /// The last change is one whose text the log does not show, so earlier lines may be out of date.
    ChangedByCommand,
    /// A command of version control took the file back to an earlier state.
    Restored,
    Deleted,
    MovedTo(&'a str),
}

pub struct ChangedFile<'a> {
    pub path: &'a str,
    pub state: FileState<'a>,
    pub last: &'a ClassifiedAction<'a>,
    pub edits: Vec<Edit<'a>>,
}

/// What is left of one change.
pub struct Edit<'a> {
    pub call: &'a ClassifiedAction<'a>,
    pub added: Vec<Cow<'a, str>>,
    removed: Vec<&'a str>,
}

impl Edit<'_> {
    pub fn size(&self) -> usize {
        self.added.len() + self.removed.len()
    }

    pub fn is_new_code(&self) -> bool {
        self.added.len() >= NEW_CODE_LINES
    }

    /// New code as it is, and a smaller edit with the signs of a diff.
    pub fn text(&self) -> String {
        if self.is_new_code() {
            return self.added.iter().flat_map(|line| [" ", line, "\n"]).collect();
        }
        let added: Vec<&str> = self.added.iter().map(|line| &**line).filter(|line| *line != CHANGED_LATER).collect();
        let is_explained = added.is_empty() || added.len() + self.removed.len() <= SMALL_EDIT_LINES;
        let removed = self.removed.iter().filter(|_| is_explained).flat_map(|line| ["-", line, "\n"]);
        removed.chain(added.into_iter().flat_map(|line| ["+", line, "\n"])).collect()
    }
}

/// In the order of their first change.
pub fn changed<'a>(calls: &'a [ClassifiedAction<'a>], root: &PathRoot) -> Vec<ChangedFile<'a>> {
    let mut files: IndexMap<String, ChangedFile> = IndexMap::new();
    for call in calls {
        for change in call.action.changes() {
            let path = root.relative(&change.path);
            let new = || ChangedFile { path, state: FileState::Edited, last: call, edits: Vec::new() };
            let file = files.entry(path.replace('\\', "/")).or_insert_with(new);
            file.last = call;
            file.apply(&change.kind, root);
        }
        for path in restored_paths(call) {
            let is_meant = |file: &&mut ChangedFile| path == "." || file.path == root.relative(path);
            for file in files.values_mut().filter(is_meant) {
                (file.state, file.last, file.edits) = (FileState::Restored, call, Vec::new());
            }
        }
    }
    files.into_values().collect()
}

fn restored_paths<'a>(call: &'a ClassifiedAction) -> impl Iterator<Item = &'a str> {
    let restores = |words: &&Vec<String>| match &words[..] {
        [git, verb, rest @ ..] if git == "git" && (verb == "checkout" || verb == "restore") => {
            call.ended_without_error() && !rest.iter().any(|word| word == "--staged")
        }
        _ => false,
    };
    call.programs.iter().filter(restores).flat_map(|words| &words[2..]).map(String::as_str)
}

impl<'a> ChangedFile<'a> {
    fn apply(&mut self, change: &'a ChangeKind, root: &PathRoot) {
        match change {
            ChangeKind::Written { content } => {
                let added = lines(content.as_deref().unwrap_or_default()).map(Cow::Borrowed).collect();
                (self.state, self.edits) = (FileState::Written, vec![Edit { call: self.last, added, removed: vec![] }]);
            }
            ChangeKind::Edited { hunks } if hunks.is_empty() => self.state = FileState::ChangedByCommand,
            ChangeKind::Edited { hunks } => {
                if !matches!(self.state, FileState::Written | FileState::ChangedByCommand) {
                    self.state = FileState::Edited;
                }
                hunks.iter().for_each(|hunk| self.apply_hunk(hunk));
                self.edits.drain(..self.edits.len().saturating_sub(MOST_EDITS));
            }
            ChangeKind::Deleted => (self.state, self.edits) = (FileState::Deleted, Vec::new()),
            ChangeKind::Moved { to } => self.state = FileState::MovedTo(root.relative(to)),
        }
    }

    fn apply_hunk(&mut self, hunk: &'a Hunk) {
        if hunk.everywhere && !hunk.old.is_empty() && !hunk.old.contains('\n') {
            for line in self.edits.iter_mut().flat_map(|edit| &mut edit.added).filter(|line| line.contains(&*hunk.old))
            {
                *line = line.replace(&*hunk.old, &hunk.new).into();
            }
        }
        let [old, new]: [FxHashSet<&str>; 2] = [&hunk.old, &hunk.new].map(|text| lines(text).collect());
        let edges = [lines(&hunk.old).next(), lines(&hunk.old).next_back()];
        let mut removed: Vec<&str> = lines(&hunk.old).filter(|line| !new.contains(line)).collect();
        let mut added: Vec<&str> = lines(&hunk.new).filter(|line| !old.contains(line)).collect();
        if added.len() >= NEW_CODE_LINES {
            // New code has common lines, such as a parameter, that the replaced text happens to have too.
            let same_start = lines(&hunk.old).zip(lines(&hunk.new)).take_while(|(old, new)| old == new).count();
            added = lines(&hunk.new).skip(same_start).collect();
            let same_end = lines(&hunk.old).rev().zip(added.iter().rev()).take_while(|(old, new)| old == *new).count();
            added.truncate(added.len() - same_end);
        }
        removed.retain(|line| {
            // A hunk can begin and end inside a line.
            let is_fragment = !hunk.everywhere && edges.contains(&Some(line)) && line.len() >= LEAST_FRAGMENT_BYTES;
            !(self.forget_added(|ours| ours == *line) || (is_fragment && self.forget_added(|ours| ours.contains(line))))
        });
        // A parameter that is added to a signature follows a line that ends in a comma.
        if let Some(before) = lines(&hunk.new).take_while(|line| old.contains(line)).last()
            && before.ends_with([',', '('])
            && let Some((edit, index)) = self.find_added(|ours| ours == before)
        {
            edit.added.insert(index + 1, CHANGED_LATER.into());
        }
        added.retain(|line| !self.forget_removed(line));
        self.edits.push(Edit { call: self.last, added: added.into_iter().map(Cow::Borrowed).collect(), removed });
    }

    /// The latest added line that `is_meant`.
    fn find_added(&mut self, is_meant: impl Fn(&str) -> bool) -> Option<(&mut Edit<'a>, usize)> {
        self.edits.iter_mut().rev().find_map(|edit| {
            let index = edit.added.iter().rposition(|line| is_meant(line))?;
            Some((edit, index))
        })
    }

    /// False if no added line `is_meant`.
    fn forget_added(&mut self, is_meant: impl Fn(&str) -> bool) -> bool {
        let Some((edit, index)) = self.find_added(is_meant) else { return false };
        edit.added[index] = CHANGED_LATER.into();
        true
    }

    fn forget_removed(&mut self, line: &str) -> bool {
        for edit in self.edits.iter_mut().rev() {
            if let Some(index) = edit.removed.iter().position(|removed| *removed == line) {
                edit.removed.remove(index);
                return true;
            }
        }
        false
    }
}

fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}
