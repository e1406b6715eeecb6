//! Where the work stands: the facts behind sections 7 to 9.

use super::checklist::{self, Checklist};
use super::digest::{Digest, Said, Turn};
use super::excerpt;
use super::failures::Failure;
use super::plan::Plan;
use crate::conversation::Goal;

pub struct Standing<'a> {
    pub digest: &'a Digest<'a>,
    pub plan: Plan<'a>,
    /// The kept tail has a newer to-do list.
    pub plan_is_outdated: bool,
    pub checklist: Option<Checklist<'a>>,
    /// Newest first.
    pub open_failures: Vec<&'a Failure>,
    pub goal: Option<&'a Goal>,
    /// The last turn, unless the user has written again in the kept tail.
    pub turn: Option<&'a Turn<'a>>,
}

impl<'a> Standing<'a> {
    pub fn new(digest: &'a Digest<'a>, failures: &'a [Failure]) -> Self {
        let plan = Plan::read(digest.actions());
        let has_content = |turn: &&Turn| turn.request.is_some() || !turn.remarks.is_empty() || !turn.actions.is_empty();
        Self {
            plan_is_outdated: Plan::read(&digest.all_actions).id != plan.id,
            plan,
            checklist: checklist::latest(digest.actions()),
            open_failures: failures.iter().rev().filter(|failure| failure.is_open(digest)).collect(),
            goal: digest.workflow.goal.as_ref(),
            turn: digest.turns.last().filter(has_content).filter(|_| digest.newer_request().is_none()),
            digest,
        }
    }

    pub fn answer(&self) -> Option<Said<'a>> {
        self.turn?.answer()
    }

    /// The latest request, if nothing after it, here or in the tail, can be its answer.
    pub fn unfinished_request(&self) -> Option<Said<'a>> {
        self.turn?.request.filter(|_| self.answer().is_none() && self.digest.input.tail.is_empty())
    }

    /// Questions that the user has not yet had the chance to answer.
    pub fn open_questions(&self) -> Vec<&'a str> {
        self.answer().map(|answer| excerpt::closing_questions(answer.text)).unwrap_or_default()
    }
}
