//! A full compaction, from top to bottom: prepare, summarise, commit.
//!
//! Preparing and committing are short, and run in the conversation's queue. Summarising can take
//! minutes, so it runs outside the queue on a snapshot, while other requests go on.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;

use futures::FutureExt;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::backoff::{self, Backoff};
use super::memory_flush;
use super::model_summariser::{ModelSummariser, read_agent_model_answer};
use super::proposal::{self, ProposedSummary};
use super::snapshot::{CompactionSnapshot, SkipReason};
use super::state::RunningCompaction;
use crate::api::events::{JobKind, JobState};
use crate::api::params::RunParams;
use crate::api::results::CompactionOutcome;
use crate::conversation::{SummariserKind, Trigger};
use crate::engine::OpenConversation;
use crate::engine::backing::Backing;
use crate::engine::services::blocking;
use crate::error::{Error, ErrorKind, Result};
use crate::progress::Progress;
use crate::store::CompactionLock;
use crate::summary::{builtin, frame, model};

/// How the caller cancels a compaction and hears of its progress.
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

pub enum StartResult {
    Skipped(Box<CompactionOutcome>),
    Running(oneshot::Receiver<Result<CompactionOutcome>>),
}

struct SummaryDraft {
    proposal: ProposedSummary,
    warnings: Vec<String>,
    memory_path: Option<PathBuf>,
}

/// `after_commit` runs in the queue straight after a compaction that took effect, before any other request.
pub fn start(
    open: &mut OpenConversation,
    params: &RunParams,
    trigger: Trigger,
    control: RunControl,
    after_commit: fn(&mut OpenConversation),
) -> Result<StartResult> {
    let queue = open.queue().upgrade().ok_or(Error::Internal)?;
    let (cancel, ended) = (control.cancel.child_token(), CancellationToken::new());
    let snapshot = match prepare(open, params, trigger, &cancel, &ended)? {
        Ok(snapshot) => Arc::new(snapshot),
        Err(reason) => return Ok(StartResult::Skipped(Box::new(proposal::skipped(open.conversation(), Some(reason))))),
    };
    let (reply, outcome) = oneshot::channel();
    open.services().spawn_job(async move {
        let draft = tokio::select! {
            draft = AssertUnwindSafe(summarise(&snapshot, control.progress)).catch_unwind() => {
                draft.unwrap_or(Err(Error::Internal))
            }
            () = cancel.cancelled() => Err(Error::Cancelled),
            () = snapshot.services.stopping.cancelled(), if snapshot.model.is_some() => Err(Error::Cancelled),
        };
        let committed = queue.call_unprepared(move |open| {
            let outcome = commit(open, &snapshot, draft, &cancel, &ended)?;
            if !snapshot.is_preview {
                after_commit(open);
            }
            Ok(outcome)
        });
        let _ = reply.send(committed.await);
    });
    Ok(StartResult::Running(outcome))
}

/// Takes the lock and the snapshot, and marks the compaction as running.
fn prepare(
    open: &mut OpenConversation,
    params: &RunParams,
    trigger: Trigger,
    cancel: &CancellationToken,
    ended: &CancellationToken,
) -> Result<Result<CompactionSnapshot, SkipReason>> {
    if cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let lock = acquire_lock(open)?;
    // Another process may have compacted just before it let go of the lock.
    open.catch_up()?;
    if trigger == Trigger::Auto && !open.is_due() {
        return Err(busy());
    }
    let snapshot = CompactionSnapshot::take(open, params, trigger);
    // A model can take minutes. If the user edits the transcript meanwhile, that must show and end the compaction.
    if snapshot.as_ref().is_ok_and(|snapshot| snapshot.model.is_some()) {
        open.change_backing(Backing::note_messages_of_file)?;
    }
    if let Ok(CompactionSnapshot { is_preview, .. }) = snapshot {
        let (cancel, ended) = (cancel.clone(), ended.clone());
        open.compactor_mut().set_running(RunningCompaction { is_preview, trigger, cancel, ended, _lock: lock });
        open.announce(JobKind::Full, trigger, JobState::Started, None);
    }
    Ok(snapshot)
}

/// Saves the memory notes and writes the summary, with the model if there is one.
async fn summarise(snapshot: &Arc<CompactionSnapshot>, progress: Progress) -> Result<SummaryDraft> {
    progress("Reading the history".to_owned());
    let mut model = ModelSummariser::start(snapshot, Arc::clone(&progress)).await;
    let flush = memory_flush::flush(snapshot, model.as_mut().ok().and_then(Option::as_mut)).await?;

    let model_result = match model {
        Ok(Some(model)) => model.summary().await.map(Some),
        Ok(None) => match &snapshot.agent_model_answer {
            Some(answer) => read_agent_model_answer(answer).map(|sections| Some((sections, 1))),
            None => Ok(None),
        },
        Err(error) => Err(error),
    };
    let mut warnings = Vec::new();
    let written_by_model = match model_result {
        Err(Error::Failed { message, .. }) if snapshot.settings.fallback_to_builtin => {
            // An editor may show only the start of a long warning.
            warnings.push(format!("The built-in summary was used instead. The model gave none: {message}"));
            None
        }
        Err(Error::Failed { kind, message }) => return Err(kind.error(format!("{message} Nothing was compacted."))),
        other => other?,
    };
    warnings.extend(flush.warning);
    warnings.extend(snapshot.cut_warning.clone());

    progress("Writing the summary".to_owned());
    let snapshot = Arc::clone(snapshot);
    blocking(move || {
        let (input, budget) = (snapshot.summary_input()?, snapshot.section_budget());
        let (sections, summariser, passes) = match written_by_model {
            None => (builtin::summarise(&input, budget), SummariserKind::Builtin, 1),
            Some((mut sections, passes)) => {
                if model::add_facts(&mut sections, &input, budget) {
                    warnings.push("The model's text was shortened to fit; raise maxSummaryTokens to keep more.".into());
                }
                (sections, SummariserKind::Model, passes)
            }
        };
        let proposal = ProposedSummary {
            span: snapshot.span,
            unread_limit: snapshot.unread_limit,
            body: frame::body(snapshot.span.through, &snapshot.edits, sections),
            edits: snapshot.edits.clone(),
            summariser,
            passes,
            trigger: snapshot.trigger,
            is_preview: snapshot.is_preview,
        };
        Ok(SummaryDraft { proposal, warnings, memory_path: flush.path })
    })
    .await
}

/// Stores the summary unless it has gone stale, and ends the running compaction in any case.
fn commit(
    open: &mut OpenConversation,
    snapshot: &CompactionSnapshot,
    draft: Result<SummaryDraft>,
    cancel: &CancellationToken,
    ended: &CancellationToken,
) -> Result<CompactionOutcome> {
    let caught_up = open.catch_up();
    // An undo, a rewind or a deletion has already ended this compaction and announced that. Another
    // one may be running by now.
    if ended.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let running = open.compactor_mut().take_running();
    let draft = if cancel.is_cancelled() { Err(Error::Cancelled) } else { caught_up.and(draft) };
    let settings = Arc::clone(open.settings());
    let result = draft.and_then(|SummaryDraft { proposal, warnings, memory_path }| {
        let outcome = open.write(|backing| {
            if !proposal::can_commit(backing.conversation(), proposal.span) {
                return Err(Error::Cancelled);
            }
            proposal.plan(backing.conversation(), &settings)
        })?;
        let warnings = [warnings, outcome.warnings].concat();
        Ok(CompactionOutcome { warnings, memory_path, ..outcome })
    });
    drop(running);
    conclude(open, snapshot.trigger, snapshot.is_preview, result)
}

/// Announces how a compaction ended, and backs off if compaction is still due.
pub fn conclude(
    open: &mut OpenConversation,
    trigger: Trigger,
    is_preview: bool,
    mut result: Result<CompactionOutcome>,
) -> Result<CompactionOutcome> {
    let (state, remarks) = match &mut result {
        Ok(outcome) => {
            outcome.warnings.extend(backoff::why_compaction_cannot_help(open.conversation(), &open.policy()));
            (JobState::Finished, outcome.warnings.clone())
        }
        Err(Error::Cancelled) => (JobState::Cancelled, Vec::new()),
        Err(error) => (JobState::Failed, vec![error.to_string()]),
    };
    let message = if remarks.is_empty() { None } else { Some(remarks.join(" ")) };
    open.announce(JobKind::Full, trigger, state, message);
    if is_preview {
        return result;
    }
    if state == JobState::Finished {
        open.compactor_mut().allow_next_memory_flush();
    }
    // A cancelled compaction may start again at once, unless the server is ending.
    if state != JobState::Cancelled || open.services().stopping.is_cancelled() {
        back_off_if_due(open, remarks, state == JobState::Finished);
    }
    result
}

/// After a compaction that `succeeded`, the messages that arrived while it ran count towards the next one.
pub(super) fn back_off_if_due(open: &mut OpenConversation, warnings: Vec<String>, succeeded: bool) {
    let policy = open.policy();
    let backoff = open.is_due().then(|| {
        let left =
            if succeeded { 0 } else { backoff::summarisable_tokens(open.conversation(), open.settings(), &policy) };
        Backoff { policy, tokens_left_unsummarised: left, warnings }
    });
    open.compactor_mut().set_backoff(backoff);
}

/// Fails while another compaction runs, here or in another process.
pub fn acquire_lock(open: &mut OpenConversation) -> Result<Option<CompactionLock>> {
    match open.compactor().running() {
        Some(running) if running.cancel.is_cancelled() => _ = open.cancel_compaction(),
        Some(_) => return Err(busy()),
        None => {}
    }
    let backing = open.backing();
    // Nothing will be stored in these cases, so no lock file is made either.
    if matches!(backing, Backing::Ephemeral(_)) || !backing.exists() {
        return Ok(None);
    }
    open.services().locks.acquire(backing.log().key())?.map(Some).ok_or_else(busy)
}

fn busy() -> Error {
    ErrorKind::Busy.error("This conversation is being compacted. Wait for that to end, or cancel it.")
}
