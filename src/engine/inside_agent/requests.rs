//! Hands a client's request to the adapter, and records what became of it.

use std::sync::Arc;

use super::{compact, microcompact};
use crate::api::hooks::{CompactHookReply, HookReply};
use crate::api::params::ApplyParams;
use crate::clock;
use crate::conversation::{AgentRequest, RequestState, RequestedRewrite, TrackedRequest, Trigger};
use crate::engine::agent_requests::{lifecycle, undo_in_place, wording};
use crate::engine::handlers::compaction;
use crate::engine::{OpenConversation, agent_presence};
use crate::error::{Error, ErrorKind, Result};
use crate::store::adapter_tag;
use crate::text;

/// An adapter's error is a sentence or two. It is stored and shown, so more than that is cut.
const LONGEST_CAUSE_BYTES: usize = 500;

pub fn take(open: &mut OpenConversation, adapter_id: Option<&str>) -> Result<HookReply> {
    let skipped = |reason: String| Ok(HookReply::Compact(CompactHookReply::Skipped { reason }));
    lifecycle::open_request(open)?;
    let Some(request) = mark_as_taken(open, |current| is_for(current, adapter_id))? else {
        return skipped("The request was cancelled, or has been carried out.".to_owned());
    };
    let reply = match request.rewrite.clone() {
        RequestedRewrite::Full { preview_id, body } => summary(open, preview_id, body).map(HookReply::Compact),
        RequestedRewrite::Micro { results } => microcompact::clear_results(open, results),
        RequestedRewrite::Undo { undone, force } => {
            undo_in_place::restoration(open, &undone, force).map(HookReply::Undo)
        }
    };
    reply.or_else(|error| {
        let cause = match error {
            Error::Failed { kind: ErrorKind::StalePreview, .. } => {
                "The session was compacted or went back meanwhile, so the summary no longer fits.".to_owned()
            }
            error => error.to_string(),
        };
        end(open, RequestState::Failed { cause: cause.clone() })?;
        skipped(cause)
    })
}

/// The agent is about to compact. A summary that waits for it may hold the user's edits, so that one is used if it
/// leaves room enough.
pub fn waiting_summary(open: &mut OpenConversation, adapter_id: Option<&str>) -> Result<Option<CompactHookReply>> {
    let Some(waiting) = open.conversation().adapter.requests.open().cloned() else { return Ok(None) };
    let RequestedRewrite::Full { preview_id, body } = waiting.request.rewrite.clone() else { return Ok(None) };
    let params = ApplyParams { preview_id: preview_id.clone(), body: body.clone(), in_agent: None };
    let planned = compaction::plan_apply(open.conversation(), open.settings(), &params);
    let is_enough = planned.is_ok_and(|(_, outcome)| !open.policy().is_due(outcome.tokens_after));
    let is_still_waiting =
        |current: &TrackedRequest| current.request.id == waiting.request.id && is_for(current, adapter_id);
    if !is_enough || mark_as_taken(open, is_still_waiting)?.is_none() {
        return Ok(None);
    }
    let reply = summary(open, preview_id, body);
    let failed = |error: &Error| RequestState::Failed { cause: error.to_string() };
    end(open, reply.as_ref().map_or_else(failed, |_| RequestState::Finished))?;
    Ok(reply.ok())
}

/// Returns what to tell the user in the agent, which is nothing if no request was open.
pub fn confirm(open: &mut OpenConversation, adapter_id: Option<&str>, error: Option<String>) -> Result<String> {
    let ended = lifecycle::advance(open, |current| match (&current.state, error) {
        _ if !is_addressed_to(&current.request, adapter_id) => None,
        (_, Some(error)) => Some(RequestState::Failed { cause: text::one_line(&error, LONGEST_CAUSE_BYTES) }),
        (RequestState::Taken { .. }, None) => Some(RequestState::Finished),
        (_, None) => None,
    })?;
    Ok(ended.map(|ended| wording::of_request(&ended, agent_presence::agent_name(open.backing()))).unwrap_or_default())
}

fn is_addressed_to(request: &AgentRequest, adapter_id: Option<&str>) -> bool {
    adapter_id.is_some_and(|id| request.adapters.contains(&adapter_tag(id)))
}

fn is_for(tracked: &TrackedRequest, adapter_id: Option<&str>) -> bool {
    tracked.state == RequestState::Waiting && is_addressed_to(&tracked.request, adapter_id)
}

fn mark_as_taken(
    open: &mut OpenConversation,
    may_take: impl FnOnce(&TrackedRequest) -> bool,
) -> Result<Option<Arc<AgentRequest>>> {
    let taken =
        lifecycle::advance(open, |current| may_take(current).then(|| RequestState::Taken { time: clock::now_ms() }))?;
    Ok(taken.map(|taken| taken.request))
}

fn end(open: &mut OpenConversation, state: RequestState) -> Result<()> {
    open.change_backing(|backing, store| backing.end_ephemeral(store))?;
    lifecycle::advance(open, |_| Some(state)).map(drop)
}

/// The process that made the request has saved the memory notes.
fn summary(open: &mut OpenConversation, preview_id: String, body: Option<String>) -> Result<CompactHookReply> {
    open.change_backing(|backing, _| backing.make_ephemeral());
    let (params, settings) = (ApplyParams { preview_id, body, in_agent: None }, Arc::clone(open.settings()));
    let outcome = open.write(|backing| compaction::plan_apply(backing.conversation(), &settings, &params))?;
    compact::hand_to_agent(open, outcome, Trigger::Manual)
}
