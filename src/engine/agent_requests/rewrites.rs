//! The four requests that rewrite a context. With `inAgent` each goes to the running agent if there is one.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::wording::{self, RewriteOverview};
use super::{lifecycle, settlement, undo_in_place};
use crate::api::agents::{CancelRequestParams, ResultWithTarget, RewriteKind, RewriteTarget};
use crate::api::params::{ApplyParams, MicrocompactParams, RunParams, UndoParams};
use crate::api::results::{CompactionOutcome, MicrocompactResult, OutcomeStatus, UndoResult};
use crate::clock;
use crate::conversation::{AgentRequest, CompactionId, RequestedRewrite};
use crate::engine::compactor::{memory_flush, micro};
use crate::engine::handlers::pending_fork::discard_pending_fork;
use crate::engine::handlers::{compaction, undo};
use crate::engine::{ConversationQueue, OpenConversation, RunControl, agent_presence};
use crate::error::Result;

/// What a request has led to while it held its place in the queue.
enum RewriteProgress<R> {
    /// There is no target unless the request had `inAgent`.
    Done(R, Option<RewriteTarget>),
    Submitted(R, Arc<AgentRequest>),
}

pub async fn run(
    queue: Arc<ConversationQueue>,
    params: RunParams,
    control: RunControl,
) -> Result<ResultWithTarget<CompactionOutcome>> {
    // The user sees the progress for as long as this is held.
    let RunControl { cancel, progress: _progress } = control.clone();
    let is_preview = params.preview == Some(true);
    let started = queue.call(move |open| {
        let target = choose_target(open, params.in_agent);
        if target != Some(RewriteTarget::Agent) {
            return Ok((target, compaction::start(open, &params, control)?));
        }
        if !is_preview {
            lifecycle::refuse_second_request(open)?;
        }
        discard_pending_fork(open)?;
        Ok((target, compaction::start(open, &RunParams { preview: Some(true), ..params }, control)?))
    });
    let (target, started) = started.await?;
    let outcome = compaction::outcome_of(started).await?;
    let progress = match outcome.preview_id {
        Some(preview_id) if !is_preview => {
            let params = ApplyParams { preview_id: preview_id.to_string(), body: None, in_agent: None };
            let (submitted, request) = queue.call(|open| submit_summary(open, params)).await?;
            RewriteProgress::Submitted(CompactionOutcome { warnings: outcome.warnings, ..submitted }, request)
        }
        _ => RewriteProgress::Done(outcome, target),
    };
    conclude(&queue, progress, cancel).await
}

pub async fn apply(
    queue: Arc<ConversationQueue>,
    params: ApplyParams,
    cancel: CancellationToken,
) -> Result<ResultWithTarget<CompactionOutcome>> {
    let progress = queue.call(|open| match choose_target(open, params.in_agent) {
        Some(RewriteTarget::Agent) => {
            submit_summary(open, params).map(|(outcome, request)| RewriteProgress::Submitted(outcome, request))
        }
        target => Ok(RewriteProgress::Done(compaction::apply(open, params)?, target)),
    });
    conclude(&queue, progress.await?, cancel).await
}

fn submit_summary(open: &mut OpenConversation, params: ApplyParams) -> Result<(CompactionOutcome, Arc<AgentRequest>)> {
    lifecycle::refuse_second_request(open)?;
    let in_agent = open.backing().without_pending_fork().unwrap_or(open.conversation());
    let (_, outcome) = compaction::plan_apply(in_agent, open.settings(), &params)?;
    discard_pending_fork(open)?;
    let history_for_notes = compaction::history_for_notes(open, &params.preview_id)?;
    let rewrite = RequestedRewrite::Full { preview_id: params.preview_id, body: params.body };
    let request = lifecycle::submit(open, rewrite, (outcome.tokens_before, outcome.tokens_after))?;
    Ok((
        CompactionOutcome { memory_path: history_for_notes.map(memory_flush::flush_in_background), ..outcome },
        request,
    ))
}

pub async fn microcompact(
    queue: Arc<ConversationQueue>,
    params: MicrocompactParams,
    cancel: CancellationToken,
) -> Result<ResultWithTarget<MicrocompactResult>> {
    let progress = queue.call(|open| match choose_target(open, params.in_agent) {
        Some(RewriteTarget::Agent) => microcompact_in_agent(open, params),
        target => Ok(RewriteProgress::Done(compaction::microcompact(open, params)?, target)),
    });
    conclude(&queue, progress.await?, cancel).await
}

fn microcompact_in_agent(
    open: &mut OpenConversation,
    params: MicrocompactParams,
) -> Result<RewriteProgress<MicrocompactResult>> {
    let is_preview = params.preview == Some(true);
    if !is_preview {
        lifecycle::refuse_second_request(open)?;
    }
    discard_pending_fork(open)?;
    let mut rule = compaction::clearing_rule(open, &params);
    // This clears what /microcompact in the agent does, unless the client names an age.
    rule.clears_before_tail = params.age_secs.is_none();
    let result = micro::preview(open, &rule);
    if is_preview || result.status == OutcomeStatus::Skipped {
        return Ok(RewriteProgress::Done(result, Some(RewriteTarget::Agent)));
    }
    let rewrite = RequestedRewrite::Micro { results: rule.select(open.conversation(), clock::now_ms(), false).results };
    let request = lifecycle::submit(open, rewrite, (result.tokens_before, result.tokens_after))?;
    Ok(RewriteProgress::Submitted(result, request))
}

pub async fn undo(
    queue: Arc<ConversationQueue>,
    params: UndoParams,
    cancel: CancellationToken,
) -> Result<ResultWithTarget<UndoResult>> {
    let progress = queue.call(|open| {
        let target = choose_target(open, params.in_agent);
        if target.is_some() && lifecycle::open_request(open)?.is_some() {
            let attempt = lifecycle::cancel(open, CancelRequestParams {})?;
            let status = if attempt.cancelled { OutcomeStatus::Cancelled } else { OutcomeStatus::Skipped };
            let result = UndoResult { status, ..UndoResult::skipped(&attempt.message, open.usage()) };
            return Ok(RewriteProgress::Done(result, target));
        }
        let other_target = target.map(|_| target_without_agent(open));
        if target == Some(RewriteTarget::Agent) {
            if let Some(result) = undo::undo_outside_agent(open, &params)? {
                return Ok(RewriteProgress::Done(result, other_target));
            }
            if let Some((result, request)) = undo_in_place::submit(open, &params)? {
                return Ok(RewriteProgress::Submitted(result, request));
            }
        }
        Ok(RewriteProgress::Done(undo::undo(open, params)?, other_target))
    });
    conclude(&queue, progress.await?, cancel).await
}

fn choose_target(open: &OpenConversation, in_agent: Option<bool>) -> Option<RewriteTarget> {
    if in_agent != Some(true) {
        None
    } else if agent_presence::listeners(open.services(), open.backing()).is_empty() {
        Some(target_without_agent(open))
    } else {
        Some(RewriteTarget::Agent)
    }
}

fn target_without_agent(open: &OpenConversation) -> RewriteTarget {
    if open.backing().is_followed() { RewriteTarget::Fork } else { RewriteTarget::Conversation }
}

async fn conclude<R: RewriteResult>(
    queue: &Arc<ConversationQueue>,
    progress: RewriteProgress<R>,
    cancel: CancellationToken,
) -> Result<ResultWithTarget<R>> {
    match progress {
        RewriteProgress::Done(result, target) => {
            let message = target.map(|target| wording::of_result(&result.overview(), result.where_it_stands(target)));
            Ok(ResultWithTarget { result, target, message })
        }
        RewriteProgress::Submitted(mut result, request) => {
            let report = settlement::await_briefly(queue, request, cancel).await?;
            let why_queued = if report.tracked.state.has_ended() { None } else { Some(report.message.clone()) };
            let settled = queue.call(move |open| {
                result.settle(open, why_queued, report.tracked.compaction_id);
                Ok(result)
            });
            Ok(ResultWithTarget {
                result: settled.await?,
                target: Some(RewriteTarget::Agent),
                message: Some(report.message),
            })
        }
    }
}

trait RewriteResult: Send + 'static {
    fn overview(&self) -> RewriteOverview<'_>;

    /// Where the user finds the resulting context.
    fn where_it_stands(&self, target: RewriteTarget) -> RewriteTarget {
        target
    }

    /// Turns a planned result into that of a request which the agent has carried out, or which is still queued.
    fn settle(&mut self, open: &mut OpenConversation, why_queued: Option<String>, id: Option<CompactionId>);
}

fn status_after_request(why_queued: Option<&String>, done: OutcomeStatus) -> OutcomeStatus {
    if why_queued.is_some() { OutcomeStatus::Queued } else { done }
}

impl RewriteResult for CompactionOutcome {
    fn overview(&self) -> RewriteOverview<'_> {
        let Self { status, tokens_before, tokens_after, .. } = *self;
        RewriteOverview { kind: RewriteKind::Full, status, reason: self.reason.as_deref(), tokens_before, tokens_after }
    }

    fn settle(&mut self, _: &mut OpenConversation, why_queued: Option<String>, id: Option<CompactionId>) {
        self.status = status_after_request(why_queued.as_ref(), OutcomeStatus::Compacted);
        (self.reason, self.compaction_id) = (why_queued, id);
    }
}

impl RewriteResult for MicrocompactResult {
    fn overview(&self) -> RewriteOverview<'_> {
        let Self { status, tokens_before, tokens_after, .. } = *self;
        RewriteOverview {
            kind: RewriteKind::Micro,
            status,
            reason: self.reason.as_deref(),
            tokens_before,
            tokens_after,
        }
    }

    fn settle(&mut self, _: &mut OpenConversation, why_queued: Option<String>, id: Option<CompactionId>) {
        self.status = status_after_request(why_queued.as_ref(), OutcomeStatus::Compacted);
        (self.reason, self.compaction_id) = (why_queued, id);
    }
}

impl RewriteResult for UndoResult {
    fn overview(&self) -> RewriteOverview<'_> {
        let Self { status, reason, usage, .. } = self;
        RewriteOverview {
            kind: RewriteKind::Undo,
            status: *status,
            reason: reason.as_deref(),
            tokens_before: usage.used_tokens,
            tokens_after: usage.pending_fork.as_ref().map_or(usage.used_tokens, |fork| fork.tokens_after),
        }
    }

    /// An undo that takes back the whole pending fork leaves nothing to resume.
    fn where_it_stands(&self, target: RewriteTarget) -> RewriteTarget {
        if self.usage.pending_fork.is_some() { target } else { RewriteTarget::Conversation }
    }

    fn settle(&mut self, open: &mut OpenConversation, why_queued: Option<String>, _: Option<CompactionId>) {
        self.status = status_after_request(why_queued.as_ref(), OutcomeStatus::Undone);
        (self.reason, self.usage) = (why_queued, open.usage());
    }
}
