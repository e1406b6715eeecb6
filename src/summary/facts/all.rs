//! The facts of one history, gathered for the sections.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::calls::ClassifiedAction;
use super::documents::{self, Document, Plan};
use super::earlier::{self, EarlierSummary};
use super::failures::{self, Failure};
use super::files::{self, ChangedFile};
use super::paths::{self, PathRoot};
use super::repository;
use super::timeline::Timeline;
use crate::conversation::{MessageId, Workflow};
use crate::summary::excerpt::Focus;
use crate::summary::input::SummaryInput;

const MOST_CHECKS: usize = 6;

pub struct Facts<'a> {
    pub timeline: &'a Timeline<'a>,
    pub workflow: &'a Workflow,
    pub focus: Focus,
    pub has_tail: bool,
    pub root: PathRoot,
    pub changed_files: Vec<ChangedFile<'a>>,
    /// Those that were not changed, the latest first.
    pub read_files: IndexSet<&'a str>,
    pub failures: Vec<Failure>,
    pub branch: Option<(&'a str, &'a ClassifiedAction<'a>)>,
    /// An index of the timeline's calls.
    pub last_commit: Option<usize>,
    /// The last call that changed a file other than Markdown, by its index.
    pub last_code_change: Option<usize>,
    /// The latest run of each kind of check since then, the newest first.
    pub latest_checks: Vec<&'a ClassifiedAction<'a>>,
    pub plan: Option<Plan<'a>>,
    /// A message in which the user handed over a plan that is still being carried out.
    pub plan_message: Option<MessageId>,
    /// The document that the host names as the goal, or else a plan that the user named.
    pub goal_document: Option<Document<'a>>,
    pub checklist: Option<Document<'a>>,
    pub earlier_summaries: Vec<EarlierSummary<'a>>,
}

impl<'a> Facts<'a> {
    pub fn of(input: &'a SummaryInput, timeline: &'a Timeline<'a>) -> Self {
        let calls = &timeline.calls[..];
        let root = PathRoot::of(calls, input.folder.as_deref());
        let changed_files = files::changed(calls, &root);
        let changed_paths: IndexSet<&str> = changed_files.iter().map(|file| file.path).collect();
        let read = calls.iter().rev().flat_map(paths::paths_read).map(|path| root.relative(path));
        let plan = documents::current_plan(timeline);
        let named_plan = if plan.is_none() { documents::named_plan(timeline) } else { None };
        let goal_path = input.workflow.goal_document.as_deref().or(named_plan);
        let goal_document = goal_path.and_then(|path| documents::replay(path, calls, &root));
        let changes_code =
            |call: &ClassifiedAction| call.action.changes().iter().any(|change| !change.path.ends_with(".md"));
        let last_code_change = calls.iter().rposition(changes_code);
        let mut families = FxHashSet::default();
        let checks = calls[last_code_change.unwrap_or(0)..].iter().rev().filter(|call| call.looks_like_check());
        Self {
            last_code_change,
            latest_checks: checks.filter(|call| families.insert(call.family())).take(MOST_CHECKS).collect(),
            timeline,
            workflow: &input.workflow,
            focus: Focus::new(input.instructions.as_deref().unwrap_or_default()),
            has_tail: !input.tail.is_empty(),
            read_files: read.filter(|path| !changed_paths.contains(path)).collect(),
            failures: failures::find(timeline),
            branch: repository::branch(calls),
            last_commit: repository::last_commit(calls),
            plan_message: if plan.is_none() { documents::plan_message(timeline) } else { None },
            plan,
            goal_document,
            checklist: documents::open_checklist(&changed_files, calls, &root),
            earlier_summaries: earlier::summaries(input),
            changed_files,
            root,
        }
    }

    /// The names of the files that these calls changed, without their folders.
    pub fn names_changed_by(calls: &[ClassifiedAction]) -> String {
        let paths = calls.iter().flat_map(|call| call.action.changes()).map(|change| &change.path);
        let names: IndexSet<&str> = paths.filter_map(|path| path.rsplit(['/', '\\']).next()).collect();
        Vec::from_iter(names).join(", ")
    }
}
