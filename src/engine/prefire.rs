//! The first of two passes: NOTE1, a summary of the older history that is written ahead of time.
//! It changes nothing, and lives in memory only.

use std::sync::Arc;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::Shared;
use tokio_util::sync::DropGuard;

use super::OpenConversation;
use super::announcement::JobStatusGuard;
use super::commit::Base;
use super::reading::{ModelChoice, ModelSummariser};
use crate::api::params;
use crate::api::results::{JobKind, JobState};
use crate::compaction::policy::{CompactionPolicy, UsageLevel};
use crate::conversation::{SummarisedSpan, Trigger};
use crate::error::Error;
use crate::store::ConversationRow;

/// NOTE1 once it is written, or an error once it is clear that it never will be.
type Note = Shared<oneshot::Receiver<String>>;

#[derive(Clone)]
pub(super) enum FirstPass {
    Ahead {
        cut: usize,
        note: Note,
    },
    /// The command line has no time ahead, so its compaction makes both passes.
    Now {
        cut: usize,
    },
}

/// The last attempt since the last compaction.
pub(super) struct Prefire {
    basis: Basis,
    /// The original messages that it covers, so that microcompaction does not void it.
    span: SummarisedSpan,
    used_then: u64,
    /// `None` once a rewind has made it stale. Dropping the guard cancels the request.
    pass: Option<(Note, DropGuard)>,
}

type Basis = (Option<ConversationRow>, Base, Option<ModelChoice>);

impl OpenConversation {
    pub(super) fn prefire_if_near(&mut self, policy: &CompactionPolicy) {
        self.drop_stale_prefire();
        let used = self.conversation().used();
        let is_near = self.settings.two_pass_enabled && policy.level(used) == UsageLevel::Warning;
        if !is_near || self.settings.provider.is_none() {
            return;
        }
        // A failed or stale pass is tried again only when the context has grown a good deal.
        let suffices =
            |last: &Prefire| last.note().is_some() || used < last.used_then.saturating_add(policy.minimum_saving());
        if self.prefire.as_ref().is_some_and(suffices) || self.summarisable() < policy.minimum_saving() {
            return;
        }
        let Ok(snapshot) = self.snapshot(&params::Run::default(), Trigger::Auto).map(Arc::new) else { return };
        let (sender, note) = oneshot::channel();
        let cancel = self.engine.stopping.child_token();
        let pass = Some((note.shared(), cancel.clone().drop_guard()));
        self.prefire = Some(Prefire { basis: self.prefire_basis(), span: snapshot.span, used_then: used, pass });

        let (engine, announcement) =
            (Arc::clone(&self.engine), JobStatusGuard::start(&self.engine, &snapshot, JobKind::Prefire));
        let job = async move {
            let note = async {
                ModelSummariser::start(&engine, &snapshot, Arc::new(drop)).await.ok_or(Error::Internal)??.note().await
            };
            match note.await {
                Ok(note) => {
                    let _ = sender.send(note);
                    announcement.end(JobState::Finished, None);
                }
                Err(Error::Cancelled) => {}
                Err(error) => {
                    drop(sender);
                    announcement.end(JobState::Failed, Some(error.to_string()));
                }
            }
        };
        self.engine.jobs.spawn_on(cancel.run_until_cancelled_owned(job), &self.engine.runtime);
    }

    pub(super) fn drop_stale_prefire(&mut self) {
        let Some(mut prefire) = self.prefire.take() else { return };
        if self.conversation().span(prefire.span.cut) != Some(prefire.span) {
            prefire.pass = None;
        }
        self.prefire = (self.settings.two_pass_enabled && prefire.basis == self.prefire_basis()).then_some(prefire);
    }

    /// The first pass for a compaction that cuts at `cut`.
    pub(super) fn first_pass(&self, cut: usize) -> Option<FirstPass> {
        if self.settings.two_pass_enabled && self.engine.events.is_none() {
            return self.older_part(cut).map(|cut| FirstPass::Now { cut });
        }
        let prefire = self.prefire.as_ref().filter(|prefire| prefire.span.cut <= cut)?;
        Some(FirstPass::Ahead { cut: prefire.span.cut, note: prefire.note()? })
    }

    /// About three quarters of the messages, and no result apart from its call.
    fn older_part(&self, cut: usize) -> Option<usize> {
        let (live, start) = (self.conversation().unsummarised(), self.conversation().cut());
        let older = (1..=(cut - start) * 3 / 4).rfind(|index| live[*index].results.is_empty())?;
        Some(start + older)
    }

    fn prefire_basis(&self) -> Basis {
        (self.replica.row, self.base(), self.model_choice())
    }
}

impl Prefire {
    /// NOTE1, if it is written or under way.
    fn note(&self) -> Option<Note> {
        let (note, _) = self.pass.as_ref()?;
        (!matches!(note.clone().now_or_never(), Some(Err(_)))).then(|| note.clone())
    }
}
