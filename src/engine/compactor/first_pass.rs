//! The first of two passes: a model's summary of the older history, on which the compaction itself
//! builds. It changes nothing, and is kept in memory only.

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::Shared;
use tokio_util::sync::DropGuard;

use super::model_choice::ModelChoice;
use crate::compaction::policy::CompactionPolicy;
use crate::conversation::{Conversation, SummarisedSpan};
use crate::settings::Settings;

/// Gives the text once it is written, or an error once it is clear that it never will be.
pub type PendingSummary = Shared<oneshot::Receiver<String>>;

/// How a compaction gets its first pass, which covers the messages before `cut`.
#[derive(Clone)]
pub enum FirstPass {
    /// A server began it ahead of time.
    Started { cut: usize, summary: PendingSummary },
    /// The command line has no time ahead, so its compaction makes both passes.
    ToBeMade { cut: usize },
}

impl FirstPass {
    /// Takes about three quarters of the messages before `cut`, and parts no result from its call.
    pub fn to_be_made(conversation: &Conversation, cut: usize) -> Option<Self> {
        let (messages, start) = (conversation.unsummarised(), conversation.cut());
        let count = (1..=(cut - start) * 3 / 4).rfind(|index| messages[*index].results.is_empty())?;
        Some(Self::ToBeMade { cut: start + count })
    }
}

/// The last first pass that a server began since the last compaction.
pub struct FirstPassAttempt {
    /// A span is made of original messages, so a microcompaction does not make it stale.
    span: SummarisedSpan,
    model: Option<ModelChoice>,
    used_tokens_then: u64,
    generation_then: u64,
    /// `None` once it is stale. Dropping the guard cancels the request to the model.
    job: Option<(PendingSummary, DropGuard)>,
}

impl FirstPassAttempt {
    pub fn new(
        conversation: &Conversation,
        span: SummarisedSpan,
        model: Option<ModelChoice>,
        job: (PendingSummary, DropGuard),
    ) -> Self {
        Self {
            span,
            model,
            used_tokens_then: conversation.used(),
            generation_then: conversation.generation,
            job: Some(job),
        }
    }

    /// What is left of the attempt after a change to the conversation or the settings.
    pub fn revalidated(self, conversation: &Conversation, settings: &Settings) -> Option<Self> {
        if !settings.two_pass_enabled || self.model != ModelChoice::of(conversation, settings) {
            None
        } else if conversation.is_current(self.span) {
            Some(self)
        } else if conversation.generation == self.generation_then && conversation.format.is_some() {
            // After a rewind the attempt is remembered, or a host that often edits would pay for many.
            Some(Self { job: None, ..self })
        } else {
            None
        }
    }

    /// A pass that failed or went stale is tried again only when the context has grown a good deal.
    pub fn needs_retry(&self, used_tokens: u64, policy: &CompactionPolicy) -> bool {
        self.summary().is_none() && used_tokens >= self.used_tokens_then.saturating_add(policy.minimum_saving())
    }

    pub fn for_compaction_at(&self, cut: usize) -> Option<FirstPass> {
        if self.span.cut > cut {
            return None;
        }
        Some(FirstPass::Started { cut: self.span.cut, summary: self.summary()? })
    }

    /// `None` unless it is written or under way.
    fn summary(&self) -> Option<PendingSummary> {
        let (summary, _) = self.job.as_ref()?;
        match summary.clone().now_or_never() {
            Some(Err(_)) => None,
            _ => Some(summary.clone()),
        }
    }
}
