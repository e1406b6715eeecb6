//! A full compaction: take a snapshot, leave the queue, summarise, and come back to commit.

use std::sync::Arc;

use futures::FutureExt;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::commit::Proposal;
use super::snapshot::Snapshot;
use super::summarise::{self, Draft};
use super::{ConversationQueue, OpenConversation};
use crate::api::params;
use crate::api::results::{JobKind, JobState, Outcome, OutcomeStatus};
use crate::conversation::Trigger;
use crate::error::{Error, ErrorKind, Result};
use crate::progress::Progress;
use crate::store::{CompactionLock, ConversationRow};
use crate::summary::frame;

/// The caller's hold on a compaction.
#[derive(Clone)]
pub struct RunControl {
    pub cancel: CancellationToken,
    pub progress: Progress,
}

impl Default for RunControl {
    fn default() -> Self {
        Self { cancel: CancellationToken::new(), progress: Arc::new(drop) }
    }
}

pub(super) struct Running {
    pub preview: bool,
    /// Cancelled when the compaction is over, however it ended.
    pub over: CancellationToken,
    trigger: Trigger,
    cancel: CancellationToken,
    /// The log as the snapshot saw it.
    basis: (Option<ConversationRow>, u64),
    _lock: Option<CompactionLock>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.over.cancel();
    }
}

pub(super) enum Begun {
    Skipped(Box<Outcome>),
    Running(oneshot::Receiver<Result<Outcome>>),
}

impl ConversationQueue {
    pub async fn run(self: Arc<Self>, params: params::Run, control: RunControl) -> Result<Outcome> {
        match self.call(move |live| live.begin(params, Trigger::Manual, control)).await? {
            Begun::Skipped(outcome) => Ok(*outcome),
            Begun::Running(outcome) => outcome.await.unwrap_or(Err(Error::Internal)),
        }
    }
}

impl OpenConversation {
    pub(super) fn begin(&mut self, params: params::Run, trigger: Trigger, control: RunControl) -> Result<Begun> {
        if params.max_summary_tokens == Some(0) {
            return Err(Error::invalid("maxSummaryTokens", "must be at least 1"));
        }
        if control.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let lock = self.lock()?;
        // Another process may have compacted just before it let go of the lock.
        self.catch_up()?;
        if trigger == Trigger::Auto && !self.is_due() {
            return Err(busy());
        }
        let snapshot = match self.snapshot(&params, trigger) {
            Ok(snapshot) => snapshot,
            Err(reason) => return Ok(Begun::Skipped(Box::new(self.skipped(reason)))),
        };
        let handle = self.handle.upgrade().ok_or(Error::Internal)?;
        let cancel = control.cancel.child_token();
        let over = CancellationToken::new();
        let basis = (self.replica.row, self.replica.revocations);
        let preview = snapshot.preview;
        self.running =
            Some(Running { preview, over: over.clone(), trigger, cancel: cancel.clone(), basis, _lock: lock });
        self.announce(JobKind::Full, trigger, JobState::Started, None);

        let (reply, outcome) = oneshot::channel();
        let engine = Arc::clone(&self.engine);
        let job = async move {
            let snapshot = Arc::new(snapshot);
            let needs_model = snapshot.settings.provider.is_some();
            let work =
                std::panic::AssertUnwindSafe(summarise::summarise(&engine, &snapshot, control.progress)).catch_unwind();
            let draft = tokio::select! {
                draft = work => draft.unwrap_or(Err(Error::Internal)),
                () = cancel.cancelled() => Err(Error::Cancelled),
                () = engine.stopping.cancelled(), if needs_model => Err(Error::Cancelled),
            };
            let _ = reply.send(handle.call_as_is(move |live| live.finish(&snapshot, draft, &over)).await);
        };
        self.engine.jobs.spawn_on(job, &self.engine.runtime);
        Ok(Begun::Running(outcome))
    }

    /// Fails while another compaction runs, here or in another process.
    pub(super) fn lock(&mut self) -> Result<Option<CompactionLock>> {
        if self.running.as_ref().is_some_and(|running| running.cancel.is_cancelled()) {
            self.cancel_run();
        }
        match self.running {
            Some(_) => Err(busy()),
            None if self.scratch || !self.exists() => Ok(None),
            None => self.engine.store.lock(&self.replica.key)?.map(Some).ok_or_else(busy),
        }
    }

    fn finish(&mut self, snapshot: &Snapshot, draft: Result<Draft>, over: &CancellationToken) -> Result<Outcome> {
        let caught_up = self.catch_up();
        // Whatever ended this run has announced it.
        let running = self.running.take_if(|_| !over.is_cancelled()).ok_or(Error::Cancelled)?;
        let draft = if running.cancel.is_cancelled() { Err(Error::Cancelled) } else { caught_up.and(draft) };
        let result = draft.and_then(|draft| {
            let proposal = Proposal {
                span: snapshot.span,
                base: snapshot.base,
                body: frame::body(snapshot.span.through, &snapshot.carried, &draft.sections),
                carried: snapshot.carried.clone(),
                summariser: draft.summariser,
                passes: draft.passes,
            };
            let mut outcome = self.write(|live| {
                let overtaken =
                    running.basis != (live.replica.row, live.replica.revocations) && running.basis.0.is_some();
                if overtaken || !live.fits(proposal.span, proposal.base) {
                    return Err(Error::Cancelled);
                }
                live.plan_compaction(proposal, snapshot.trigger, snapshot.preview)
            })?;
            outcome.warnings.splice(..0, draft.warnings);
            Ok(Outcome { memory_path: draft.memory_path, ..outcome })
        });
        drop(running);
        let result = self.conclude(snapshot.trigger, snapshot.preview, result);
        if result.is_ok() && !snapshot.preview {
            self.start_due_work();
        }
        result
    }

    /// Announces how a compaction ended.
    pub(super) fn conclude(&mut self, trigger: Trigger, preview: bool, mut result: Result<Outcome>) -> Result<Outcome> {
        if let Ok(outcome) = &mut result {
            outcome.warnings.extend(self.why_still_due());
            if outcome.status == OutcomeStatus::Compacted {
                self.flushed = Arc::default();
            }
        }
        let (state, remarks) = match &result {
            Ok(Outcome { status: OutcomeStatus::Skipped, reason, .. }) => {
                (JobState::Failed, reason.iter().cloned().collect())
            }
            Ok(outcome) => (JobState::Finished, outcome.warnings.clone()),
            Err(Error::Cancelled) => (JobState::Cancelled, Vec::new()),
            Err(error) => (JobState::Failed, vec![error.to_string()]),
        };
        self.announce(JobKind::Full, trigger, state, (!remarks.is_empty()).then(|| remarks.join(" ")));
        if !preview && (state != JobState::Cancelled || self.engine.stopping.is_cancelled()) {
            self.rest_if_due(remarks, state == JobState::Finished);
        }
        result
    }

    /// True if a compaction was running.
    pub(super) fn cancel_run(&mut self) -> bool {
        let Some(trigger) = self.running.take().map(|running| running.trigger) else { return false };
        self.announce(JobKind::Full, trigger, JobState::Cancelled, None);
        true
    }

    /// An undo, a rewind or a deletion, by whichever process, ends the running compaction.
    pub(super) fn cancel_if_overtaken(&mut self) {
        let now = (self.replica.row, self.replica.revocations);
        if self.running.as_ref().is_some_and(|running| running.basis.0.is_some() && running.basis != now) {
            self.cancel_run();
        }
    }
}

fn busy() -> Error {
    ErrorKind::Busy.error("This conversation is being compacted. Wait for that to end, or cancel it.")
}
