//! Plans and checklists. No file is opened: a document's text is replayed from the agent's own reads and changes.

use super::calls::ClassifiedAction;
use super::files::ChangedFile;
use super::paths::PathRoot;
use super::timeline::Timeline;
use crate::actions::{ActionKind, ChangeKind, Outcome};
use crate::conversation::MessageId;

/// A plan counts as carried out once this many turns have changed files and ended with a report.
const TURNS_OF_A_PLAN: usize = 3;
/// Or once this many turns of any kind have ended since the work on it began.
const TURNS_AFTER_A_PLAN: usize = 6;
const PLAN_NAMES: [&str; 4] = ["plan", "spec", "goal", "todo"];
const LEAST_HEADINGS: usize = 3;
const LATEST_DOCUMENTS: usize = 4;

pub struct Document<'a> {
    pub path: &'a str,
    pub text: String,
    /// The call that last showed or changed it.
    pub last: &'a ClassifiedAction<'a>,
}

pub struct Plan<'a> {
    pub call: &'a ClassifiedAction<'a>,
    pub text: &'a str,
    pub path: Option<&'a str>,
}

/// The last plan that the user approved, while it is being carried out.
pub fn current_plan<'a>(timeline: &'a Timeline<'a>) -> Option<Plan<'a>> {
    let plan = timeline.calls.iter().rev().find_map(|call| match &call.action.kind {
        ActionKind::Plan { text, path } if call.action.outcome == Outcome::Succeeded => {
            Some(Plan { call, text, path: path.as_deref() })
        }
        _ => None,
    });
    plan.filter(|plan| is_under_way(timeline, plan.call.action.call_message))
}

/// The user's last message that is laid out as a document, while it is being carried out.
pub fn plan_message(timeline: &Timeline) -> Option<MessageId> {
    let has_headings = |text: &str| text.lines().filter(|line| line.starts_with("##")).count() >= LEAST_HEADINGS;
    let message = timeline.requests().rfind(|request| has_headings(request.text))?;
    Some(message.id).filter(|id| is_under_way(timeline, *id))
}

/// The path of a plan that the user named last, as in "Implement plans/export.md", while it is being carried out.
pub fn named_plan<'a>(timeline: &Timeline<'a>) -> Option<&'a str> {
    let is_plan =
        |word: &&str| word.ends_with(".md") && PLAN_NAMES.iter().any(|name| word.to_lowercase().contains(name));
    let (id, path) = timeline.requests().rev().filter(|request| request.text.contains(".md")).find_map(|request| {
        let words = request.text.split_whitespace().map(|word| word.trim_matches(['@', '`', '"', '\'', ',', '(', ')']));
        Some((request.id, words.map(|word| word.trim_end_matches('.')).find(is_plan)?))
    })?;
    is_under_way(timeline, id).then_some(path)
}

fn is_under_way(timeline: &Timeline, plan: MessageId) -> bool {
    let (mut working_turns, mut turns) = (0, 0);
    for turn in timeline.turns.iter().filter(|turn| turn.report().is_some()) {
        let changes_files = turn.steps.last().is_some_and(|step| step.id > plan) && timeline.changes_files(turn);
        working_turns += usize::from(changes_files);
        turns += usize::from(working_turns > 0);
    }
    working_turns < TURNS_OF_A_PLAN && turns < TURNS_AFTER_A_PLAN
}

/// The text of a file, if the log shows all of it and every change since.
pub fn replay<'a>(path: &'a str, calls: &'a [ClassifiedAction<'a>], root: &PathRoot) -> Option<Document<'a>> {
    let path = root.relative(path);
    let is_meant = |other: &str| std::path::Path::new(other).ends_with(path);
    let mut document: Option<Document> = None;
    for call in calls.iter().filter(|call| call.ended_without_error()) {
        let reads_all = match &call.action.kind {
            ActionKind::Read { path, partial } => !partial && is_meant(path),
            ActionKind::Command(command) => {
                command.line.starts_with("cat ") && command.reads.iter().any(|read| is_meant(read))
            }
            _ => false,
        };
        if reads_all && let Some(text) = call.action.file_text() {
            document = Some(Document { path, text: text.into_owned(), last: call });
        }
        for change in call.action.changes().iter().filter(|change| is_meant(&change.path)) {
            let text = apply(document.map(|document| document.text), &change.kind);
            document = text.map(|text| Document { path, text, last: call });
        }
    }
    document
}

fn apply(before: Option<String>, change: &ChangeKind) -> Option<String> {
    match change {
        ChangeKind::Written { content } => content.as_deref().map(str::to_owned),
        ChangeKind::Edited { hunks } if !hunks.is_empty() => hunks.iter().try_fold(before?, |text, hunk| {
            if hunk.old.is_empty() || !text.contains(&*hunk.old) {
                return None;
            }
            Some(text.replacen(&*hunk.old, &hunk.new, if hunk.everywhere { usize::MAX } else { 1 }))
        }),
        _ => None,
    }
}

/// The Markdown file with unticked boxes that was changed last. Its text is only what stands under
/// the headings that have such boxes, without the ticked ones.
pub fn open_checklist<'a>(
    files: &[ChangedFile<'a>],
    calls: &'a [ClassifiedAction<'a>],
    root: &PathRoot,
) -> Option<Document<'a>> {
    let mut candidates: Vec<&ChangedFile> = files.iter().filter(|file| file.path.ends_with(".md")).collect();
    candidates.sort_by_key(|file| file.last.age);
    let documents = candidates.into_iter().take(LATEST_DOCUMENTS).filter_map(|file| replay(file.path, calls, root));
    documents
        .map(|document| Document { text: open_part(&document.text), ..document })
        .find(|open| !open.text.is_empty())
}

fn open_part(markdown: &str) -> String {
    let has_box =
        |line: &str, mark: &str| line.trim_start().strip_prefix(['-', '*']).is_some_and(|rest| rest.starts_with(mark));
    let lines: Vec<&str> = markdown.lines().filter(|line| !has_box(line, " [x]") && !has_box(line, " [X]")).collect();
    let parts = lines.chunk_by(|_, next| !next.starts_with("##"));
    let open = parts.filter(|part| part.iter().any(|line| has_box(line, " [ ]")));
    open.flatten().flat_map(|line| [line, "\n"]).collect()
}
