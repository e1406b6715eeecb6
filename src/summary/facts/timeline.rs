//! The history in order, as turns and their steps.

use super::calls::ClassifiedAction;
use crate::actions::{ActionKind, Outcome};
use crate::agents;
use crate::conversation::{MessageId, MessageOrigin};
use crate::format::Role;
use crate::summary::input::SummaryInput;

#[derive(Debug, Clone, Copy)]
pub struct Utterance<'a> {
    pub id: MessageId,
    pub text: &'a str,
    /// How many steps followed it.
    pub age: usize,
}

#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// The assistant wrote this and went on working.
    Remark(&'a str),
    /// The assistant wrote this and stopped.
    Report(&'a str),
    /// By its index among the timeline's calls.
    Call(usize),
}

#[derive(Debug, Clone, Copy)]
pub struct Step<'a> {
    pub id: MessageId,
    pub event: Event<'a>,
    pub age: usize,
}

/// A message of the user, and all that followed up to the next. Only the first turn can lack that message.
#[derive(Default)]
pub struct Turn<'a> {
    pub request: Option<Utterance<'a>>,
    pub steps: Vec<Step<'a>>,
}

pub struct Timeline<'a> {
    pub turns: Vec<Turn<'a>>,
    pub calls: Vec<ClassifiedAction<'a>>,
    /// They only show what is no longer open.
    pub calls_in_tail: Vec<ClassifiedAction<'a>>,
    /// The user's first message in the kept tail.
    pub newer_request: Option<MessageId>,
}

impl<'a> Turn<'a> {
    /// The reply that ended the turn, unless the turn was broken off.
    pub fn report(&self) -> Option<Utterance<'a>> {
        match *self.steps.last()? {
            Step { id, event: Event::Report(text), age } => Some(Utterance { id, text, age }),
            _ => None,
        }
    }
}

impl<'a> Timeline<'a> {
    pub fn of(input: &'a SummaryInput) -> Self {
        let last = input.history.last().map(|original| original.id);
        let actions = agents::read_actions(&input.source, input.history.iter().chain(&input.tail));
        let (mut calls, calls_in_tail): (Vec<ClassifiedAction>, Vec<ClassifiedAction>) =
            actions.into_iter().map(ClassifiedAction::new).partition(|call| Some(call.action.call_message) <= last);
        for call in calls.iter_mut().filter(|call| call.action.result_message > last) {
            (call.action.outcome, call.action.output, call.action.result_message) = (Outcome::Running, "".into(), None);
        }
        let mut turns = read_turns(input, &calls);
        count_ages(&mut turns, &mut calls);
        let newer_request = input.tail.iter().find(|original| original.user_words().is_some());
        Self { turns, calls, calls_in_tail, newer_request: newer_request.map(|original| original.id) }
    }

    pub fn requests(&self) -> impl DoubleEndedIterator<Item = Utterance<'a>> {
        self.turns.iter().filter_map(|turn| turn.request)
    }

    /// The last turn, unless the user has written again in the kept tail.
    pub fn current_turn(&self) -> Option<&Turn<'a>> {
        if self.newer_request.is_some() { None } else { self.turns.last() }
    }

    pub fn changes_files(&self, turn: &Turn) -> bool {
        let changes = |index: usize| !self.calls[index].action.changes().is_empty();
        turn.steps.iter().any(|step| matches!(step.event, Event::Call(index) if changes(index)))
    }

    /// How many steps followed a message.
    pub fn age_of(&self, id: MessageId) -> usize {
        self.turns.iter().flat_map(|turn| &turn.steps).filter(|step| step.id > id).count()
    }
}

fn read_turns<'a>(input: &'a SummaryInput, calls: &[ClassifiedAction]) -> Vec<Turn<'a>> {
    let (mut turns, mut turn) = (Vec::new(), Turn::default());
    let mut calls = calls.iter().enumerate().peekable();
    for original in input.history.iter().filter(|original| !original.message.view.unsent) {
        let (view, id) = (&original.message.view, original.id);
        // A user message, also one that the host wrote, shows that the assistant had stopped.
        if view.role == Role::User && view.results.is_empty() {
            close(&mut turn);
        }
        if let Some(text) = original.user_words() {
            let request = Some(Utterance { id, text, age: 0 });
            turns.push(std::mem::replace(&mut turn, Turn { request, steps: Vec::new() }));
        }
        if view.role == Role::Assistant && original.origin == MessageOrigin::Author && !view.text.trim().is_empty() {
            turn.steps.push(Step { id, event: Event::Remark(&view.text), age: 0 });
        }
        while let Some((index, call)) = calls.next_if(|(_, call)| call.action.call_message <= id) {
            if let ActionKind::Plan { text, .. } = &call.action.kind
                && view.text.contains(text.trim())
            {
                // The plan is part of the reply. Only if it was approved is it told as a plan, and then in place of that.
                if call.action.outcome != Outcome::Succeeded {
                    continue;
                }
                turn.steps.pop_if(|step| step.id == id);
            }
            turn.steps.push(Step { id, event: Event::Call(index), age: 0 });
        }
    }
    if input.tail.first().is_none_or(|next| next.message.view.role == Role::User) {
        close(&mut turn);
    }
    turns.push(turn);
    turns.retain(|turn| turn.request.is_some() || !turn.steps.is_empty());
    turns
}

fn close(turn: &mut Turn) {
    if let Some(step) = turn.steps.last_mut()
        && let Event::Remark(text) = step.event
    {
        step.event = Event::Report(text);
    }
}

fn count_ages(turns: &mut [Turn], calls: &mut [ClassifiedAction]) {
    let mut age = 0;
    for turn in turns.iter_mut().rev() {
        for step in turn.steps.iter_mut().rev() {
            step.age = age;
            if let Event::Call(index) = step.event {
                calls[index].age = age;
            }
            age += 1;
        }
        if let Some(request) = &mut turn.request {
            request.age = age;
            age += 1;
        }
    }
}
