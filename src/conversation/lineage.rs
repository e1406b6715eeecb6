//! Turns a file's thread into entries. For a fork they continue the past that it was made from.

use super::intake::Intake;
use super::{Batch, Conversation, Entry, MessageId, Origin, Original, Pin, Step, Thread};
use crate::format::{Role, SUMMARY_TITLE};

/// How the ids in a file relate to the conversation's.
#[derive(Debug, Clone, Default)]
pub struct Lineage {
    /// The conversation's ids of the messages that a fork's file began with.
    pub written: Vec<Option<MessageId>>,
    /// The last id of the fork's past.
    pub last_inherited: MessageId,
}

impl Lineage {
    fn is_written(&self, in_file: MessageId) -> bool {
        in_file.0 as usize <= self.written.len()
    }

    fn own_id(&self, in_file: MessageId) -> Option<MessageId> {
        match (in_file.0 as usize).checked_sub(self.written.len() + 1) {
            Some(later) => Some(MessageId::new(self.last_inherited.0.saturating_add(later as u32 + 1))),
            None => *self.written.get((in_file.0 as usize).checked_sub(1)?)?,
        }
    }

    pub fn file_id(&self, own: MessageId) -> Option<MessageId> {
        let number = match own.0.checked_sub(self.last_inherited.0 + 1) {
            Some(later) => self.written.len() + later as usize,
            None => self.written.iter().position(|id| *id == Some(own))?,
        };
        Some(MessageId::new(number as u32 + 1))
    }

    /// False for a fork that no agent has resumed.
    pub fn has_grown(&self, thread: &Thread) -> bool {
        self.written.is_empty() || !self.is_written(thread.last_id)
    }

    fn renumbered(&self, original: &Original) -> Option<Original> {
        let id = self.own_id(original.id).filter(|_| !self.is_written(original.id))?;
        Some(Original { id, ..original.clone() })
    }
}

impl Conversation {
    pub fn plan_thread(&self, thread: &Thread, lineage: &Lineage) -> Batch {
        let mut intake = Intake::new(self);
        intake.open(thread.format, thread.source);
        intake.push(Entry::Observed { model: thread.model.clone(), window: thread.window });
        self.leave_abandoned_tail(&mut intake, thread, lineage);
        let mut last_reply = None;
        for step in &thread.steps {
            match step {
                Step::Message(original) => {
                    let Some(original) = lineage.renumbered(original) else { continue };
                    let is_reply = original.message.view.role == Role::Assistant;
                    intake.add(original);
                    last_reply = if is_reply { Some(intake.length) } else { last_reply };
                }
                Step::Report(report) => {
                    let through = last_reply.unwrap_or(intake.length);
                    intake.push(Entry::Report { report: *report, through, current: true });
                }
                Step::Compacted { opening, .. } if opening.iter().any(|message| lineage.is_written(message.id)) => {}
                Step::Compacted { opening, kept } => {
                    let opening = opening.iter().filter_map(|original| lineage.renumbered(original));
                    let opening = opening.map(|original| intake.keep(original)).collect();
                    let kept = kept.iter().filter_map(|id| lineage.own_id(*id)).collect();
                    intake.push(Entry::Replaced { opening, kept });
                    last_reply = None;
                }
            }
        }
        if lineage.written.is_empty() {
            listed_pins(thread).into_iter().for_each(|pin| intake.push(Entry::Pinned(pin)));
        }
        intake.finish()
    }

    /// The agent may have branched off inside the messages that the fork began with.
    fn leave_abandoned_tail(&self, intake: &mut Intake, thread: &Thread, lineage: &Lineage) {
        let written = thread.steps.iter().filter_map(|step| match step {
            Step::Message(original) if lineage.is_written(original.id) => lineage.own_id(original.id),
            _ => None,
        });
        let on_branch: Vec<MessageId> = written.collect();
        let left = |id: MessageId| lineage.written.contains(&Some(id)) && !on_branch.contains(&id);
        if let Some(index) = self.live().iter().position(|slot| left(slot.header.id)) {
            intake.length = self.cut() + index;
            intake.push(self.rewind_entry(intake.length));
        }
    }
}

fn listed_pins(thread: &Thread) -> Vec<Pin> {
    let summaries = thread.originals().filter(|original| original.origin == Origin::Summary);
    let texts = summaries.flat_map(|original| [&original.message.view.text, &original.message.view.aside]);
    texts.filter(|text| text.starts_with(SUMMARY_TITLE)).last().map(|text| Pin::listed_in(text)).unwrap_or_default()
}
