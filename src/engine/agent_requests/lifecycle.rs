//! The steps of a request: it waits, is taken and ends.

use std::sync::Arc;

use super::wording;
use crate::api::agents::{CancelRequestParams, CancelRequestResult, RewriteKind};
use crate::clock;
use crate::conversation::{AgentRequest, EntryBatch, LogEntry, RequestState, RequestedRewrite, TrackedRequest};
use crate::engine::{OpenConversation, agent_presence};
use crate::error::{Error, ErrorKind, Result};

/// An adapter confirms a request within moments. One that has not after this long never will.
const LONGEST_TAKEN_MS: i64 = 120_000;

pub fn submit(
    open: &mut OpenConversation,
    rewrite: RequestedRewrite,
    (tokens_before, tokens_after): (u64, u64),
) -> Result<Arc<AgentRequest>> {
    let services = Arc::clone(open.services());
    let listeners = agent_presence::listeners(&services, open.backing());
    let adapters = listeners.into_iter().map(|listener| listener.adapter).collect();
    let id = uuid::Uuid::new_v4().simple().to_string();
    let request = Arc::new(AgentRequest { id, adapters, rewrite, tokens_before, tokens_after });
    open.write(|backing| {
        if let Some(earlier) = backing.conversation().adapter.requests.open() {
            return Err(busy(earlier));
        }
        // The signal goes first, so that no stored request is without one. The adapter waits for this transaction.
        services.listeners.signal(&agent_presence::session_file_stem(backing), &request.id)?;
        Ok((LogEntry::Requested(Arc::clone(&request)).into(), request))
    })
}

/// Refuses before any slow work is done.
pub fn refuse_second_request(open: &mut OpenConversation) -> Result<()> {
    open_request(open)?.map_or(Ok(()), |earlier| Err(busy(&earlier)))
}

fn busy(earlier: &TrackedRequest) -> Error {
    let noun = RewriteKind::of(&earlier.request.rewrite).noun();
    ErrorKind::Busy.error(format!("An earlier {noun} still waits for the agent. Wait for it to end, or cancel it."))
}

/// The request that has not ended. One that nobody attends to any more is ended here.
pub fn open_request(open: &mut OpenConversation) -> Result<Option<TrackedRequest>> {
    let Some(tracked) = open.conversation().adapter.requests.open().cloned() else { return Ok(None) };
    let listeners = agent_presence::listeners(open.services(), open.backing());
    let end = match tracked.state {
        _ if !agent_presence::is_attended(&tracked.request, &listeners) => RequestState::Expired,
        RequestState::Taken { time } if clock::now_ms() - time > LONGEST_TAKEN_MS => {
            RequestState::Failed { cause: "The agent never confirmed it.".to_owned() }
        }
        _ => return Ok(Some(tracked)),
    };
    advance(open, |current| (current.request.id == tracked.request.id).then_some(end))?;
    Ok(None)
}

/// Gives the open request the state that `next` chooses for it, while no other process can write. Returns the request
/// in its new state, or `None` if nothing changed.
pub fn advance(
    open: &mut OpenConversation,
    next: impl FnOnce(&TrackedRequest) -> Option<RequestState>,
) -> Result<Option<TrackedRequest>> {
    let advanced = open.write(|backing| {
        let current = backing.conversation().adapter.requests.open();
        Ok(match current.and_then(|current| Some(TrackedRequest { state: next(current)?, ..current.clone() })) {
            Some(advanced) => {
                let (id, state) = (advanced.request.id.clone(), advanced.state.clone());
                (LogEntry::RequestAdvanced { id, state }.into(), Some(advanced))
            }
            None => (EntryBatch::default(), None),
        })
    })?;
    if let Some(ended) = advanced.as_ref().filter(|advanced| advanced.state.has_ended()) {
        open.services()
            .listeners
            .withdraw_signal(&agent_presence::session_file_stem(open.backing()), &ended.request.id);
    }
    Ok(advanced)
}

pub fn cancel(open: &mut OpenConversation, _: CancelRequestParams) -> Result<CancelRequestResult> {
    let agent = agent_presence::agent_name(open.backing());
    if open_request(open)?.is_none() {
        return Ok(CancelRequestResult { cancelled: false, message: "Nothing waits for the agent.".to_owned() });
    }
    let cancelled =
        advance(open, |current| (current.state == RequestState::Waiting).then_some(RequestState::Cancelled))?;
    Ok(CancelRequestResult {
        cancelled: cancelled.is_some(),
        message: match cancelled {
            Some(cancelled) => wording::of_request(&cancelled, agent),
            None => format!("It is too late to cancel: {agent} has begun."),
        },
    })
}
