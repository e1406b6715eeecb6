//! All that a summary is made from, copied so that the slow work can leave the conversation's queue.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::first_pass::FirstPass;
use super::model_choice::ModelChoice;
use crate::api::params::RunParams;
use crate::compaction::cut;
use crate::compaction::policy::CompactionPolicy;
use crate::conversation::{ContextMessage, Conversation, MessageId, RawSize, SummarisedSpan, Trigger, Workflow};
use crate::engine::OpenConversation;
use crate::engine::backing::MessageReader;
use crate::engine::services::Services;
use crate::error::Result;
use crate::settings::Settings;
use crate::store::ConversationKey;
use crate::summary::builtin::SummaryInput;
use crate::summary::frame;
use crate::summary::sections::Sections;
use crate::text::grouped;
use crate::{tokens, workspace};

/// The introduction and the nine headings take most of this.
const LEAST_SUMMARY_TOKENS: u64 = 200;

/// Why a compaction would gain nothing, as the end of a sentence.
pub type SkipReason = String;

pub struct CompactionSnapshot {
    pub services: Arc<Services>,
    pub settings: Arc<Settings>,
    pub key: ConversationKey,
    pub trigger: Trigger,
    pub is_preview: bool,
    pub span: SummarisedSpan,
    pub messages: MessageReader,
    /// Every message before the cut.
    pub summarised: Vec<MessageId>,
    /// This many of them are already covered by the summary in force.
    pub previous_cut: usize,
    /// The body of that summary.
    pub previous_summary: Option<String>,
    /// The messages with which the agent's last own compaction began the context.
    pub agent_opening: Vec<MessageId>,
    pub tail: Vec<MessageId>,
    /// The lines that the user added to earlier summaries.
    pub carried: Vec<String>,
    pub workflow: Workflow,
    pub instructions: Option<String>,
    pub body_budget: u64,
    /// A body larger than this would free nothing.
    pub largest_useful_body: u64,
    pub model: Option<ModelChoice>,
    pub first_pass: Option<FirstPass>,
    pub memory_flushed: Arc<AtomicBool>,
}

impl CompactionSnapshot {
    /// Chooses the cut, and takes the snapshot for it.
    pub fn take(open: &OpenConversation, params: &RunParams, trigger: Trigger) -> Result<Self, SkipReason> {
        let (conversation, policy) = (open.conversation(), open.policy());
        let keep = params.keep_recent_tokens.unwrap_or(open.settings().keep_recent_tokens);
        let cut = cut::choose(conversation, keep, &policy);
        match conversation.span(cut) {
            Some(span) if cut > conversation.cut() => Self::of_span(open, span, params, trigger),
            _ => Err(why_nothing_to_summarise(conversation, policy.tail_budget(keep))),
        }
    }

    pub fn of_span(
        open: &OpenConversation,
        span: SummarisedSpan,
        params: &RunParams,
        trigger: Trigger,
    ) -> Result<Self, SkipReason> {
        let (conversation, settings, policy) = (open.conversation(), open.settings(), open.policy());
        let largest_useful_body = largest_useful_body(conversation, span, &policy);
        if largest_useful_body < LEAST_SUMMARY_TOKENS {
            return Err(
                "the messages before the kept tail are shorter than a summary would be, so there is nothing to free"
                    .to_owned(),
            );
        }
        let wanted = policy.summary_budget(params.max_summary_tokens.unwrap_or(settings.max_summary_tokens));
        let first_pass = if settings.two_pass_enabled && !open.services().is_server() {
            FirstPass::to_be_made(conversation, span.cut)
        } else {
            open.compactor().first_pass().and_then(|attempt| attempt.for_compaction_at(span.cut))
        };
        let previous = conversation.rewrites.summary();
        Ok(Self {
            services: Arc::clone(open.services()),
            settings: Arc::clone(settings),
            key: open.key().clone(),
            trigger,
            is_preview: params.preview == Some(true),
            span,
            messages: open.backing().message_reader(&open.services().store),
            summarised: conversation.history.stubs().take(span.cut).map(|stub| stub.id).collect(),
            previous_cut: conversation.cut(),
            previous_summary: previous.map(|previous| frame::body_of(&previous.summary).to_owned()),
            agent_opening: conversation.rewrites.agent_opening().to_vec(),
            tail: conversation.history.from(span.cut).iter().map(|message| message.header.id).collect(),
            carried: previous.map(|previous| previous.carried.clone()).unwrap_or_default(),
            workflow: conversation.workflow.clone(),
            instructions: params.instructions.clone().filter(|text| !text.trim().is_empty()),
            body_budget: wanted.clamp(LEAST_SUMMARY_TOKENS, largest_useful_body),
            largest_useful_body,
            model: ModelChoice::of(conversation, settings),
            first_pass,
            memory_flushed: open.compactor().memory_flushed(),
        })
    }

    /// What the budget leaves for the text under the headings. The lines that the user added may take
    /// up to half of it; beyond that they come on top.
    pub fn section_budget(&self) -> u64 {
        let size = |carried: &[String]| tokens::count(&frame::body(self.span.through, carried, &Sections::default()));
        let without_carried = self.body_budget.saturating_sub(size(&[]));
        self.body_budget.saturating_sub(size(&self.carried)).max(without_carried / 2)
    }

    /// Reads the original messages, so it blocks.
    pub fn summary_input(&self) -> Result<SummaryInput> {
        Ok(SummaryInput {
            history: self.messages.get(&self.summarised)?,
            inherited: self.messages.get(&self.agent_opening)?,
            tail: self.messages.get(&self.tail)?,
            folder: workspace::to_path(&self.key.workspace).map(|path| path.to_string_lossy().into_owned()),
            workflow: self.workflow.clone(),
            instructions: self.instructions.clone(),
        })
    }
}

fn largest_useful_body(conversation: &Conversation, span: SummarisedSpan, policy: &CompactionPolicy) -> u64 {
    let staying = conversation.leading_system().iter().chain(conversation.history.from(span.cut));
    let freed: RawSize = conversation.tokens_by_role.total() - staying.map(ContextMessage::size).sum();
    let pins_and_workflow = tokens::count(&frame::summary("", &conversation.pins, &conversation.workflow));
    let kept_system: u64 =
        cut::kept_system(conversation, span.cut, policy).iter().map(|header| header.cost.total()).sum();
    freed.tokens.saturating_sub(pins_and_workflow + kept_system + 1)
}

fn why_nothing_to_summarise(conversation: &Conversation, tail_budget: u64) -> SkipReason {
    let recent = conversation.meter.tokens(conversation.unsummarised().iter().map(ContextMessage::size).sum());
    if conversation.history.len() == 0 {
        "the conversation has no messages yet".to_owned()
    } else if conversation.unsummarised().is_empty() {
        "nothing has been added since the last compaction".to_owned()
    } else if recent <= tail_budget {
        format!(
            "all {} tokens of recent messages fit in the kept tail of {}; lower `keepRecentTokens` to compact them",
            grouped(recent),
            grouped(tail_budget)
        )
    } else {
        "only the turn under way is left, and it must stay; compact again after the next reply or tool result"
            .to_owned()
    }
}
