//! All that a summary is made from, copied so that the slow work can leave the conversation's queue.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::first_pass::FirstPass;
use super::model_choice::ModelChoice;
use crate::api::params::RunParams;
use crate::compaction::policy::CompactionPolicy;
use crate::compaction::{cut, kept_system, unread, warnings};
use crate::conversation::{
    ContextMessage, Conversation, ConversationSource, MessageId, RawSize, SummarisedSpan, Trigger, UserEdits, Workflow,
};
use crate::engine::OpenConversation;
use crate::engine::backing::MessageReader;
use crate::engine::services::Services;
use crate::error::Result;
use crate::settings::Settings;
use crate::store::ConversationKey;
use crate::summary::builtin::SummaryInput;
use crate::summary::frame;
use crate::summary::model::SummaryTask;
use crate::summary::sections::Sections;
use crate::{tokens, workspace};

/// The introduction and the nine headings take most of this.
const LEAST_SUMMARY_TOKENS: u64 = 200;
/// An agent that has chosen its cut compacts even if that frees nothing, and its own summary would be about this long.
const LEAST_TOKENS_AT_AGENTS_CUT: u64 = 1_000;

/// Why a compaction would gain nothing, as the end of a sentence.
pub type SkipReason = String;

pub struct CompactionSnapshot {
    pub services: Arc<Services>,
    pub settings: Arc<Settings>,
    pub key: ConversationKey,
    pub source: ConversationSource,
    pub trigger: Trigger,
    pub is_preview: bool,
    pub span: SummarisedSpan,
    /// The size to which unread results are shortened, where nothing else can be freed.
    pub unread_limit: Option<u64>,
    pub cut_warning: Option<String>,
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
    /// What the user changed in earlier summaries.
    pub edits: UserEdits,
    pub workflow: Workflow,
    pub instructions: Option<String>,
    pub body_budget: u64,
    /// A body larger than this would free nothing.
    pub largest_useful_body: u64,
    pub model: Option<ModelChoice>,
    pub first_pass: Option<FirstPass>,
    pub agent_model_answer: Option<Result<String, String>>,
    pub memory_flushed: Arc<AtomicBool>,
}

impl CompactionSnapshot {
    /// Chooses the cut, and takes the snapshot for it.
    pub fn take(open: &OpenConversation, params: &RunParams, trigger: Trigger) -> Result<Self, SkipReason> {
        let (conversation, policy) = (open.conversation(), open.policy());
        let keep = params.keep_recent_tokens.unwrap_or(open.settings().keep_recent_tokens);
        if let Some(cut) = params.agents_cut {
            let span = conversation.span(cut).filter(|_| cut::is_valid(conversation, cut));
            let span = span.ok_or("no summary can end where the agent's tail begins")?;
            return Self::of_span(open, span, None, params, trigger);
        }
        let cut = cut::choose(conversation, keep, &policy);
        let is_worthwhile =
            cut > conversation.cut() || unread::shortening(conversation, cut, 0, None, &policy).saving > 0;
        let Some(span) = conversation.span(cut).filter(|_| is_worthwhile) else {
            return Err(cut::why_nothing_to_summarise(conversation, policy.tail_budget(keep)));
        };
        // Where the tail holds nearly everything, the context can shrink only if unread results do.
        let frees_nothing = largest_useful_body(conversation, span, None, &policy) < LEAST_SUMMARY_TOKENS;
        let unread_limit = frees_nothing.then(|| policy.tail_budget(keep));
        let mut snapshot = Self::of_span(open, span, unread_limit, params, trigger)?;
        // A caller who asks for no tail knows that everything is summarised.
        if keep > 0 || trigger == Trigger::Auto {
            snapshot.cut_warning = warnings::summarised_unread_results(conversation, cut);
        }
        Ok(snapshot)
    }

    pub fn of_span(
        open: &OpenConversation,
        span: SummarisedSpan,
        unread_limit: Option<u64>,
        params: &RunParams,
        trigger: Trigger,
    ) -> Result<Self, SkipReason> {
        let (conversation, settings, policy) = (open.conversation(), open.settings(), open.policy());
        let mut largest_useful_body = largest_useful_body(conversation, span, unread_limit, &policy);
        if params.agents_cut.is_some() {
            largest_useful_body = largest_useful_body.max(LEAST_TOKENS_AT_AGENTS_CUT);
        }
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
            source: conversation.source.clone(),
            trigger,
            is_preview: params.preview == Some(true),
            span,
            unread_limit,
            cut_warning: None,
            messages: open.backing().message_reader(&open.services().store),
            summarised: conversation.history.stubs().take(span.cut).map(|stub| stub.id).collect(),
            previous_cut: conversation.cut(),
            previous_summary: previous.map(|previous| frame::body_of(&previous.summary).to_owned()),
            agent_opening: conversation.rewrites.agent_opening().to_vec(),
            tail: conversation.history.from(span.cut).iter().map(|message| message.header.id).collect(),
            edits: conversation.user_edits().clone(),
            workflow: conversation.workflow.clone(),
            instructions: params.instructions.clone().filter(|text| !text.trim().is_empty()),
            body_budget: wanted.clamp(LEAST_SUMMARY_TOKENS, largest_useful_body),
            largest_useful_body,
            model: ModelChoice::of(conversation, settings),
            first_pass,
            agent_model_answer: params.agent_model_answer.clone(),
            memory_flushed: open.compactor().memory_flushed(),
        })
    }

    /// What the budget leaves for the text under the headings. The lines that the user added may take
    /// up to half of it; beyond that they come on top.
    pub fn section_budget(&self) -> u64 {
        let size = |edits: &UserEdits| tokens::count(&frame::body(self.span.through, edits, Sections::default()));
        let without_added_lines = self.body_budget.saturating_sub(size(&UserEdits::default()));
        self.body_budget.saturating_sub(size(&self.edits)).max(without_added_lines / 2)
    }

    /// What a model may write. The other half of the budget is left for the facts.
    pub fn story_budget(&self) -> u64 {
        self.section_budget() / 2
    }

    pub fn brief(&self, tokens: u64) -> SummaryTask<'_> {
        SummaryTask {
            workflow: &self.workflow,
            instructions: self.instructions.as_deref(),
            tokens,
            room: self.largest_useful_body,
        }
    }

    /// Reads the original messages, so it blocks.
    pub fn summary_input(&self) -> Result<SummaryInput> {
        Ok(SummaryInput {
            source: self.source.clone(),
            history: self.messages.get(&self.summarised)?,
            inherited: self.messages.get(&self.agent_opening)?,
            tail: self.messages.get(&self.tail)?,
            folder: workspace::to_path(&self.key.workspace).map(|path| path.to_string_lossy().into_owned()),
            workflow: self.workflow.clone(),
            instructions: self.instructions.clone(),
        })
    }
}

fn largest_useful_body(
    conversation: &Conversation,
    span: SummarisedSpan,
    unread_limit: Option<u64>,
    policy: &CompactionPolicy,
) -> u64 {
    let staying = conversation.leading_system().iter().chain(conversation.history.from(span.cut));
    let freed: RawSize = conversation.tokens_by_role.total() - staying.map(ContextMessage::size).sum();
    let pins_and_workflow = tokens::count(&frame::summary("", &conversation.pins, &conversation.workflow));
    let kept_system: u64 =
        kept_system::select(conversation, span.cut, policy).iter().map(|header| header.cost.total()).sum();
    let shortening = unread::shortening(conversation, span.cut, 0, unread_limit, policy);
    (freed.tokens + freed.exact + shortening.saving).saturating_sub(pins_and_workflow + kept_system + 1)
}
