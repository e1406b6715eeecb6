//! Section 3: what each changed file now has.

use rustc_hash::FxHashSet;

use crate::summary::draft::{Draft, Entry};
use crate::summary::excerpt::{self, Style};
use crate::summary::facts::{ChangedFile, ClassifiedAction, Facts, FileState};
use crate::summary::weights::EntryKind;

const MOST_READ_FILES: usize = 30;

pub fn write<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    let heading = draft.heading("Changed files, with selected lines that they now have:");
    for file in &facts.changed_files {
        let entry = Entry::new(EntryKind::ChangedFile, file.last.age, "- ").code(file.path);
        let entry = match file.state {
            FileState::Written => entry.words(" written"),
            FileState::Edited => entry.words(" edited"),
            FileState::ChangedByCommand => entry.words(" changed by a command, in ways not shown here"),
            FileState::Restored => entry.words(" edited, then replaced by git's version"),
            FileState::Deleted => entry.words(" deleted"),
            FileState::MovedTo(path) => entry.words(" moved to ").code(path),
        };
        let parent = draft.add(entry.words(format!(" ({})", file.last.id())).under(heading));
        if !is_quoted_elsewhere(file, facts) {
            write_edits(file, facts, parent, draft);
        }
    }
    if !facts.read_files.is_empty() {
        let paths: Vec<&str> = facts.read_files.iter().take(MOST_READ_FILES).copied().collect();
        draft.add(
            Entry::new(EntryKind::ReadFiles, 0, "Only read, the latest first").quote(Style::Opening, paths.join(", ")),
        );
    }
}

fn is_quoted_elsewhere(file: &ChangedFile, facts: &Facts) -> bool {
    let is_plan = facts.plan.as_ref().is_some_and(|plan| {
        let title = plan.text.trim().lines().next();
        let first_line = file.edits.first().and_then(|edit| edit.added.first()).map(|line| &**line);
        plan.path.map(|path| facts.root.relative(path)) == Some(file.path) || first_line == title
    });
    is_plan || [&facts.goal_document, &facts.checklist].into_iter().flatten().any(|document| document.path == file.path)
}

fn write_edits<'a>(file: &ChangedFile, facts: &Facts, parent: Option<usize>, draft: &mut Draft<'a>) {
    let is_test = file.path.split(['/', '\\', '.', '_']).any(|part| matches!(part, "test" | "tests" | "spec"));
    let largest = file.edits.iter().max_by_key(|edit| edit.size()).map(|edit| edit.call.id());
    let mut earlier_texts = FxHashSet::default();
    for edits in file.edits.chunk_by(|a, b| a.call.id() == b.call.id()) {
        let (call, text): (_, String) = (edits[0].call, edits.iter().map(|edit| edit.text()).collect());
        let is_new_code = edits.iter().any(|edit| edit.is_new_code());
        let kind = if is_test {
            EntryKind::TestEdit
        } else if is_new_code || largest == Some(call.id()) || follows_failure(call, facts) {
            EntryKind::MainEdit
        } else {
            EntryKind::Edit
        };
        let style = if is_new_code && file.path.ends_with(".md") { Style::Prose } else { Style::Code };
        // Imports follow from the code, unless they are all that changed.
        let is_implied = file.edits.len() > edits.len() && excerpt::only_imports(&text);
        if text.contains(char::is_alphanumeric) && !is_implied && earlier_texts.insert(text.clone()) {
            draft.add(
                Entry::new(kind, call.age, format!("  {}", call.action.call_message)).quote(style, text).under(parent),
            );
        }
    }
}

fn follows_failure(call: &ClassifiedAction, facts: &Facts) -> bool {
    const STEPS: usize = 8;
    facts.failures.iter().any(|failure| (call.age..call.age + STEPS).contains(&facts.timeline.calls[failure.last].age))
}
