//! Puts a summary into the log, as a compaction or as a preview, and applies previews.

use std::sync::Arc;

use super::results::{Outcome, State, Verdict, Work};
use super::{Live, params};
use crate::compaction::{cut, frame};
use crate::conversation::{Act, Batch, Compaction, CompactionId, Entry, Preview, PreviewId, Span, Summariser, Trigger};
use crate::error::{Error, Kind, Result};
use crate::format::Message;

/// The cut and the compaction in force when a summary was begun.
pub(super) type Base = (usize, Option<CompactionId>);

pub(super) struct Proposal {
    pub span: Span,
    pub base: Base,
    pub body: String,
    pub carried: Vec<String>,
    pub summariser: Summariser,
    pub passes: u8,
}

impl Live {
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
            let earlier = live.conversation().summary().map_or(&[][..], |summary| &summary.carried);
            let body = edited.unwrap_or_else(|| preview.body.clone());
            let proposal = Proposal {
                span: preview.span,
                base: preview.base,
                carried: frame::carried_lines(&preview.body, &body, earlier),
                body,
                summariser: preview.summariser,
                passes: preview.passes,
            };
            let (batch, outcome) = live.plan_compaction(proposal, Trigger::Manual, false)?;
            Ok((batch, (outcome, unflushed)))
        })?;
        outcome.memory_path = unflushed.map(|snapshot| self.flush_in_background(snapshot));
        self.announce(Work::Full, Trigger::Manual, State::Started, None);
        self.conclude(Trigger::Manual, false, Ok(outcome))
    }

    fn preview(&self, id: &str) -> Result<&Preview> {
        let conversation = self.conversation();
        let issued = id.parse::<PreviewId>().ok().filter(|id| (1..=conversation.last_ids.preview.0).contains(&id.0));
        let id = issued
            .ok_or_else(|| Kind::NotFound.error("There is no preview with this id. Make one with `preview: true`."))?;
        let preview =
            conversation.previews.iter().find(|preview| preview.id == id && self.fits(preview.span, preview.base));
        preview.map(Arc::as_ref).ok_or_else(|| {
            Kind::StalePreview.error("The history has changed since this preview was made. Make a new one.")
        })
    }

    pub(super) fn base(&self) -> Base {
        (self.conversation().cut(), self.conversation().summary().map(|summary| summary.act.id))
    }

    /// True if the part that was summarised is unchanged, and can still be cut off.
    pub(super) fn fits(&self, span: Span, base: Base) -> bool {
        let conversation = self.conversation();
        self.base() == base
            && conversation.history.span(span.cut) == Some(span)
            && cut::is_valid(conversation, span.cut)
    }

    /// Pins and workflow are added here, so that those set during the summary count.
    pub(super) fn plan_compaction(
        &self,
        proposal: Proposal,
        trigger: Trigger,
        preview: bool,
    ) -> Result<(Batch, Outcome)> {
        let Proposal { span, base, body, carried, summariser, passes } = proposal;
        let conversation = self.conversation();
        let summary = frame::summary(&body, &conversation.pins, &conversation.workflow);
        let format = conversation.format.unwrap_or_default();
        let message = Message::new(format, &format.user_message(&summary, 0)).map_err(|_| Error::Internal)?;
        let mut compaction = Compaction {
            act: self.act(trigger),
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
        compaction.act.tokens_after = self.used_after(Entry::Compacted(Arc::new(compaction.clone())));
        let (tokens_before, tokens_after) = (compaction.act.tokens_before, compaction.act.tokens_after);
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
                Outcome { status: Verdict::Preview, preview_id: Some(id), body: Some(body.clone()), ..outcome };
            return Ok((
                Entry::Previewed(Arc::new(Preview { id, span, base, body, summariser, passes })).into(),
                outcome,
            ));
        }
        let outcome = Outcome { status: Verdict::Compacted, compaction_id: Some(compaction.act.id), ..outcome };
        Ok((Entry::Compacted(Arc::new(compaction)).into(), outcome))
    }

    pub(super) fn skipped(&self, reason: String) -> Outcome {
        let used = self.conversation().used();
        Outcome {
            status: Verdict::Skipped,
            reason: Some(reason),
            summary: String::new(),
            summariser: Summariser::Builtin,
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
    pub(super) fn act(&self, trigger: Trigger) -> Act {
        let conversation = self.conversation();
        Act {
            id: conversation.last_ids.compaction.next(),
            trigger,
            time: super::now_ms(),
            tokens_before: conversation.used(),
            tokens_after: 0,
            keep_thinking: self.settings.keep_thinking,
            last_message: conversation.history.marks().next_back().map(|mark| mark.id).unwrap_or_default(),
            replacements: conversation.replacements(),
        }
    }

    pub(super) fn used_after(&self, entry: Entry) -> u64 {
        let mut trial = self.conversation().clone();
        trial.apply(entry);
        trial.used()
    }
}
