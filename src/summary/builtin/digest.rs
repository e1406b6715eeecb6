//! The history as turns and actions.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::action::Action;
use super::focus::Focus;
use super::outcome::{self, Outcome};
use super::{SummaryInput, paths};
use crate::conversation::{MessageId, MessageOrigin, OriginalMessage, Workflow};
use crate::format::Role;

pub struct Digest<'a> {
    pub input: &'a SummaryInput,
    pub workflow: &'a Workflow,
    pub focus: Focus,
    pub turns: Vec<Turn<'a>>,
    /// Those of the history, then those of the kept tail. The tail is never quoted, since the
    /// host may still edit it; it only shows what is no longer open.
    pub all_actions: Vec<Action<'a>>,
    summarised_actions: usize,
    /// The folder that most paths begin with, which is left off them. Empty, or ends in a slash.
    pub root: String,
}

#[derive(Debug, Clone, Copy)]
pub struct Said<'a> {
    pub id: MessageId,
    pub text: &'a str,
    /// How many actions came before it.
    pub after: usize,
}

/// A message of the user, and all that followed up to the next.
#[derive(Default)]
pub struct Turn<'a> {
    pub request: Option<Said<'a>>,
    pub remarks: Vec<Said<'a>>,
    pub actions: Range<usize>,
}

impl<'a> Turn<'a> {
    /// The reply that ended the turn, if it was not broken off.
    pub fn answer(&self) -> Option<Said<'a>> {
        self.remarks.last().copied().filter(|remark| remark.after == self.actions.end)
    }
}

impl<'a> Digest<'a> {
    pub fn of(input: &'a SummaryInput) -> Self {
        let mut reader = Reader::default();
        input.history.iter().for_each(|original| reader.read(original));
        let (turns, summarised_actions) = (std::mem::take(&mut reader.turns), reader.actions.len());
        input.tail.iter().for_each(|original| reader.read(original));
        let mut all_actions = reader.actions;
        let root = paths::root(&all_actions[..summarised_actions], input.folder.as_deref());
        for (path, _) in all_actions.iter_mut().flat_map(|action| &mut action.files) {
            *path = paths::relative(path, &root);
        }
        let focus = Focus::new(input.instructions.as_deref().unwrap_or_default());
        Self { input, workflow: &input.workflow, focus, turns, all_actions, summarised_actions, root }
    }

    pub fn actions(&self) -> &[Action<'a>] {
        &self.all_actions[..self.summarised_actions]
    }

    pub fn changed_files(&self, turn: &Turn) -> bool {
        self.actions()[turn.actions.clone()].iter().any(|action| action.changes().next().is_some())
    }

    pub fn requests(&self) -> impl DoubleEndedIterator<Item = Said<'a>> {
        self.turns.iter().filter_map(|turn| turn.request)
    }

    /// The turn whose work the user interrupted shortly before the last one, by its index. Their
    /// later messages may only have steered it.
    pub fn broken_off(&self) -> Option<usize> {
        const LOOK_BACK: usize = 2;
        let earlier = self.turns.iter().enumerate().rev().skip(1).take(LOOK_BACK);
        let unconcluded = earlier.take_while(|(_, turn)| turn.answer().is_none() || !self.changed_files(turn));
        let mut broken = unconcluded
            .filter(|(_, turn)| turn.answer().is_none() && turn.request.is_some() && self.changed_files(turn));
        broken.next().map(|(index, _)| index)
    }

    /// The user's first message in the kept tail.
    pub fn newer_request(&self) -> Option<MessageId> {
        self.input.tail.iter().find(|original| original.user_words().is_some()).map(|original| original.id)
    }

    /// What the assistant last said before the `index`th action, in the same turn.
    pub fn remark_before(&self, index: usize) -> Option<Said<'a>> {
        let remarks = &self.turn_of(index)?.remarks;
        remarks[..remarks.partition_point(|remark| remark.after <= index)].last().copied()
    }

    /// What the assistant first said after the result of the `index`th action, in the same turn.
    pub fn remark_after(&self, index: usize) -> Option<Said<'a>> {
        let result = self.all_actions.get(index)?.result_id;
        self.turn_of(index)?.remarks.iter().find(|remark| remark.id > result).copied()
    }

    fn turn_of(&self, index: usize) -> Option<&Turn<'a>> {
        self.turns.get(self.turns.partition_point(|turn| turn.actions.end <= index))
    }

    /// The last summary that somebody else wrote, which may hold what the log does not.
    pub fn earlier_summary(&self) -> Option<(MessageId, &'a str)> {
        let summaries = self
            .input
            .history
            .iter()
            .chain(&self.input.inherited)
            .filter(|original| original.origin == MessageOrigin::Summary);
        let texts = summaries.map(|original| {
            let view = &original.message.view;
            (original.id, if view.text.len() > view.aside.len() { view.text.as_str() } else { view.aside.as_str() })
        });
        texts.filter(|(_, text)| !text.is_empty()).max_by_key(|(id, _)| *id)
    }
}

#[derive(Default)]
struct Reader<'a> {
    turns: Vec<Turn<'a>>,
    actions: Vec<Action<'a>>,
    /// By call id, the action that its result belongs to.
    open: FxHashMap<&'a str, usize>,
    /// Commands that are still running, by their session.
    running: FxHashMap<u64, usize>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, original: &'a OriginalMessage) {
        let (view, id, after) = (&original.message.view, original.id, self.actions.len());
        if view.unsent {
            return;
        }
        for result in &view.results {
            let Some(index) = self.open.remove(result.call_id.as_str()) else { continue };
            self.actions[index].answer(id, &result.text, original.failed(result));
            if self.actions[index].outcome == Outcome::Running {
                self.running.extend(outcome::session(&result.text).map(|session| (session, index)));
            }
        }
        let request = original.user_words().map(|text| Said { id, text, after });
        if request.is_some() || self.turns.is_empty() {
            self.turns.push(Turn { request, remarks: Vec::new(), actions: after..after });
        }
        for call in &view.calls {
            // Asking a running command for more output is part of that command.
            let polled =
                call.arguments.get("session_id").and_then(|session| self.running.get(&session.as_u64()?)).copied();
            self.open.insert(&call.id, polled.unwrap_or(self.actions.len()));
            if polled.is_none() {
                self.actions.push(Action::new(id, call));
            }
        }
        if let Some(turn) = self.turns.last_mut() {
            turn.actions.end = self.actions.len();
            if view.role == Role::Assistant && original.origin == MessageOrigin::Author && !view.text.trim().is_empty()
            {
                turn.remarks.push(Said { id, text: &view.text, after });
            }
        }
    }
}
