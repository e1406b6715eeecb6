//! Puts a summary into the log, as a compaction or as a preview, and applies previews.

use std::sync::Arc;

use super::OpenConversation;
use crate::api::params;
use crate::api::results::{JobKind, JobState, Outcome, OutcomeStatus};
use crate::compaction::cut;
use crate::conversation::{
    Compaction, CompactionId, CompactionMeta, EntryBatch, LogEntry, Preview, PreviewId, SummarisedSpan, SummariserKind,
    Trigger,
};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Message;
use crate::summary::frame;

/// The cut and the compaction in force when a summary was begun.
pub(super) type Base = (usize, Option<CompactionId>);

pub(super) struct Proposal {
    pub span: SummarisedSpan,
    pub base: Base,
    pub body: String,
    pub carried: Vec<String>,
    pub summariser: SummariserKind,
    pub passes: u8,
}

impl OpenConversation {
    pub fn apply(&mut self, params: params::Apply) -> Result<Outcome> {
        // Editors on Windows hand back other line ends, which are no edit.
        let edited =
            params.body.map(|body| body.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_end().to_owned());
        if edited.as_ref().is_some_and(String::is_empty) {
            return Err(Error::invalid("body", "the summary is empty; leave `body` out to apply the preview as it is"));
        }
        let _lock = self.lock()?;
        let (mut outcome, unflushed) = self.write(|live| {
            let preview = live.preview(&params.preview_id)?;
            let snapshot = || live.snapshot_of(preview.span, &params::Run::default(), Trigger::Manual).ok();
            let unflushed = live.settings.memory_flush_enabled.then(snapshot).flatten();
            let earlier = live.conversation().rewrites.summary().map_or(&[][..], |summary| &summary.carried);
            let body = edited.unwrap_or_else(|| preview.body.clone());
            let proposal = Proposal {
                span: preview.span,
                base: live.base(),
                carried: frame::carried_lines(&preview.body, &body, earlier),
                body,
                summariser: preview.summariser,
                passes: preview.passes,
            };
            let (batch, outcome) = live.plan_compaction(proposal, Trigger::Manual, false)?;
            Ok((batch, (outcome, unflushed)))
        })?;
        outcome.memory_path = unflushed.map(|snapshot| self.flush_in_background(snapshot));
        self.announce(JobKind::Full, Trigger::Manual, JobState::Started, None);
        self.conclude(Trigger::Manual, false, Ok(outcome))
    }

    fn preview(&self, id: &str) -> Result<&Preview> {
        let conversation = self.conversation();
        let issued = id.parse::<PreviewId>().ok().filter(|id| (1..=conversation.last_ids.preview.0).contains(&id.0));
        let id = issued.ok_or_else(|| {
            ErrorKind::NotFound.error("There is no preview with this id. Make one with `preview: true`.")
        })?;
        let preview =
            conversation.previews.iter().find(|preview| preview.id == id && self.fits(preview.span, self.base()));
        preview.map(Arc::as_ref).ok_or_else(|| {
            ErrorKind::StalePreview.error("The history has changed since this preview was made. Make a new one.")
        })
    }

    pub(super) fn base(&self) -> Base {
        (self.conversation().cut(), self.conversation().rewrites.summary().map(|summary| summary.meta.id))
    }

    /// True if the part that was summarised is unchanged, and can still be cut off.
    pub(super) fn fits(&self, span: SummarisedSpan, base: Base) -> bool {
        let conversation = self.conversation();
        self.base() == base && conversation.span(span.cut) == Some(span) && cut::is_valid(conversation, span.cut)
    }

    /// Pins and workflow are added here, so that those set during the summary count.
    pub(super) fn plan_compaction(
        &self,
        proposal: Proposal,
        trigger: Trigger,
        preview: bool,
    ) -> Result<(EntryBatch, Outcome)> {
        let Proposal { span, base: _, body, carried, summariser, passes } = proposal;
        let conversation = self.conversation();
        let summary = frame::summary(&body, &conversation.pins, &conversation.workflow);
        let format = conversation.format.unwrap_or_default();
        let message = Message::new(format, &format.user_message(&summary, 0)).map_err(|_| Error::Internal)?;
        let mut compaction = Compaction {
            meta: self.meta(trigger),
            span,
            summary: summary.clone(),
            summary_tokens: message.cost().total(),
            summary_fingerprint: message.fingerprint(),
            carried,
            kept_system: cut::kept_system(conversation, span.cut, &self.policy()),
            summariser,
            passes,
            workflow: conversation.workflow.clone(),
        };
        compaction.meta.tokens_after = conversation.used_after(LogEntry::Compacted(Arc::new(compaction.clone())));
        let (tokens_before, tokens_after) = (compaction.meta.tokens_before, compaction.meta.tokens_after);
        let outcome = Outcome {
            reason: None,
            summary,
            summariser,
            passes,
            tokens_before,
            tokens_after,
            ..self.skipped(String::new())
        };
        if preview {
            let id = conversation.last_ids.preview.next();
            let outcome =
                Outcome { status: OutcomeStatus::Preview, preview_id: Some(id), body: Some(body.clone()), ..outcome };
            return Ok((
                LogEntry::Previewed(Arc::new(Preview { id, span, version_1_base: None, body, summariser, passes }))
                    .into(),
                outcome,
            ));
        }
        let outcome = Outcome { status: OutcomeStatus::Compacted, compaction_id: Some(compaction.meta.id), ..outcome };
        Ok((LogEntry::Compacted(Arc::new(compaction)).into(), outcome))
    }

    pub(super) fn skipped(&self, reason: String) -> Outcome {
        let used = self.conversation().used();
        Outcome {
            status: OutcomeStatus::Skipped,
            reason: Some(reason),
            summary: String::new(),
            summariser: SummariserKind::Builtin,
            passes: 0,
            phase: self.conversation().workflow.phase,
            tokens_before: used,
            tokens_after: used,
            warnings: Vec::new(),
            compaction_id: None,
            preview_id: None,
            body: None,
            memory_path: None,
        }
    }

    /// The record of a rewrite that is about to be made. The caller fills in `tokens_after`.
    pub(super) fn meta(&self, trigger: Trigger) -> CompactionMeta {
        let conversation = self.conversation();
        CompactionMeta {
            id: conversation.last_ids.compaction.next(),
            trigger,
            time: crate::clock::now_ms(),
            tokens_before: conversation.used(),
            tokens_after: 0,
            keep_thinking: self.settings.keep_thinking,
            last_message: conversation.history.stubs().next_back().map(|mark| mark.id).unwrap_or_default(),
            agent_compactions: conversation.rewrites.agent_compactions(),
        }
    }
}
