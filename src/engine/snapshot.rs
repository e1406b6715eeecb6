//! What a summary is made from, taken so that the work can leave the queue.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::commit::Base;
use super::prefire::FirstPass;
use super::reading::ModelChoice;
use super::shelf::MessageReader;
use super::{ConversationKey, OpenConversation};
use crate::api::params;
use crate::compaction::cut;
use crate::conversation::{ContextMessage, MessageId, RawSize, SummarisedSpan, Trigger, Workflow};
use crate::error::Result;
use crate::settings::Settings;
use crate::summary::builtin::SummaryInput;
use crate::summary::frame;
use crate::summary::sections::Sections;
use crate::text::grouped;
use crate::tokens;

/// The introduction and the nine headings take most of this.
const LEAST_SUMMARY_TOKENS: u64 = 200;

/// A conversation as a compaction found it.
pub(super) struct Snapshot {
    pub key: ConversationKey,
    pub settings: Arc<Settings>,
    pub trigger: Trigger,
    pub preview: bool,
    pub span: SummarisedSpan,
    pub base: Base,
    pub shelf: MessageReader,
    /// Every message before the cut. Those from position `base.0` on are in no summary yet.
    pub ids: Vec<MessageId>,
    /// The opening of the agent's last own compaction.
    pub inherited: Vec<MessageId>,
    pub tail: Vec<MessageId>,
    pub carried: Vec<String>,
    pub workflow: Workflow,
    pub instructions: Option<String>,
    /// For the whole body.
    pub budget: u64,
    /// A body larger than this would free nothing.
    pub room: u64,
    pub model: Option<ModelChoice>,
    /// The body of the summary in force.
    pub earlier_summary: Option<String>,
    pub first_pass: Option<FirstPass>,
    /// Whether memory notes have been saved since the last compaction.
    pub flushed: Arc<AtomicBool>,
}

impl Snapshot {
    /// What the budget leaves for the text under the headings. The user's own lines may take up
    /// to half of it; beyond that they come on top.
    pub fn section_budget(&self) -> u64 {
        let size = |carried: &[String]| tokens::count(&frame::body(self.span.through, carried, &Sections::default()));
        let room = self.budget.saturating_sub(size(&[]));
        self.budget.saturating_sub(size(&self.carried)).max(room / 2)
    }

    /// Reads the originals, so it blocks.
    pub fn input(&self) -> Result<SummaryInput> {
        Ok(SummaryInput {
            history: self.shelf.get(&self.ids)?,
            inherited: self.shelf.get(&self.inherited)?,
            tail: self.shelf.get(&self.tail)?,
            folder: crate::workspace::to_path(&self.key.workspace).map(|path| path.to_string_lossy().into_owned()),
            workflow: self.workflow.clone(),
            instructions: self.instructions.clone(),
        })
    }
}

impl OpenConversation {
    /// What a summary would be made from, or why there is nothing to gain.
    pub(super) fn snapshot(&self, params: &params::Run, trigger: Trigger) -> Result<Snapshot, String> {
        let (conversation, policy) = (self.conversation(), self.policy());
        let keep = params.keep_recent_tokens.unwrap_or(self.settings.keep_recent_tokens);
        let cut = cut::choose(conversation, keep, &policy);
        let Some(span) = conversation.span(cut).filter(|_| cut > conversation.cut()) else {
            return Err(self.why_nothing_to_summarise(policy.tail_budget(keep)));
        };
        self.snapshot_of(span, params, trigger)
    }

    pub(super) fn snapshot_of(
        &self,
        span: SummarisedSpan,
        params: &params::Run,
        trigger: Trigger,
    ) -> Result<Snapshot, String> {
        let (conversation, policy, cut) = (self.conversation(), self.policy(), span.cut);
        let wanted = policy.summary_budget(params.max_summary_tokens.unwrap_or(self.settings.max_summary_tokens));
        let room = self.room_for_summary(span);
        if room < LEAST_SUMMARY_TOKENS {
            return Err(
                "the messages before the kept tail are shorter than a summary would be, so there is nothing to free"
                    .to_owned(),
            );
        }
        let marks = conversation.history.stubs().take(cut);
        Ok(Snapshot {
            key: self.key.clone(),
            settings: Arc::clone(&self.settings),
            trigger,
            preview: params.preview == Some(true),
            span,
            base: self.base(),
            shelf: self.shelf(),
            ids: marks.map(|mark| mark.id).collect(),
            inherited: conversation.rewrites.agent_opening().to_vec(),
            tail: conversation.history.from(cut).iter().map(|slot| slot.header.id).collect(),
            carried: conversation.rewrites.summary().map(|summary| summary.carried.clone()).unwrap_or_default(),
            workflow: conversation.workflow.clone(),
            instructions: params.instructions.clone().filter(|text| !text.trim().is_empty()),
            budget: wanted.clamp(LEAST_SUMMARY_TOKENS, room),
            room,
            model: self.model_choice(),
            earlier_summary: conversation.rewrites.summary().map(|earlier| frame::body_of(&earlier.summary).to_owned()),
            first_pass: self.first_pass(cut),
            flushed: Arc::clone(&self.flushed),
        })
    }

    /// The most that a body may take if the context is to shrink.
    fn room_for_summary(&self, span: SummarisedSpan) -> u64 {
        let conversation = self.conversation();
        let kept_system = cut::kept_system(conversation, span.cut, &self.policy());
        let staying: RawSize = conversation
            .leading_system()
            .iter()
            .chain(conversation.history.from(span.cut))
            .map(ContextMessage::size)
            .sum();
        let frame = tokens::count(&frame::summary("", &conversation.pins, &conversation.workflow));
        let on_top = frame + kept_system.iter().map(|header| header.cost.total()).sum::<u64>();
        (conversation.tokens_by_role.total() - staying).tokens.saturating_sub(on_top + 1)
    }

    fn why_nothing_to_summarise(&self, tail_budget: u64) -> String {
        let conversation = self.conversation();
        let live = conversation.meter.tokens(conversation.unsummarised().iter().map(ContextMessage::size).sum());
        match conversation.history.len() {
            0 => "the conversation has no messages yet".to_owned(),
            _ if conversation.unsummarised().is_empty() => {
                "nothing has been added since the last compaction".to_owned()
            }
            _ if live <= tail_budget => format!(
                "all {} tokens of recent messages fit in the kept tail of {}; lower `keepRecentTokens` to compact them",
                grouped(live),
                grouped(tail_budget)
            ),
            _ => "only the turn under way is left, and it must stay; compact again after the next reply or tool result"
                .to_owned(),
        }
    }
}
