//! Follows a request to its end: briefly before the reply, and after that for a notification.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::{lifecycle, wording};
use crate::api::agents::{RequestEnd, RequestEnded, RewriteKind};
use crate::api::events::Event;
use crate::conversation::{AgentRequest, RequestState, TrackedRequest};
use crate::engine::{ConversationQueue, OpenConversation, agent_presence};
use crate::error::{Error, ErrorKind, Result};

/// An idle agent is done well within this time.
const LONGEST_WAIT_BEFORE_REPLY: Duration = Duration::from_secs(3);
const POLL_INTERVAL_BEFORE_REPLY: Duration = Duration::from_millis(25);
const POLL_INTERVAL_AFTER_REPLY: Duration = Duration::from_millis(250);

pub struct AgentRequestOutcome {
    pub tracked: TrackedRequest,
    pub message: String,
}

/// Returns a request that is finished or still open. Every other end is an error.
pub async fn await_briefly(
    queue: &Arc<ConversationQueue>,
    request: Arc<AgentRequest>,
    cancel: CancellationToken,
) -> Result<AgentRequestOutcome> {
    let started = Instant::now();
    loop {
        tokio::time::sleep(POLL_INTERVAL_BEFORE_REPLY).await;
        let (request, is_cancelled) = (Arc::clone(&request), cancel.is_cancelled());
        let is_last_look = started.elapsed() > LONGEST_WAIT_BEFORE_REPLY;
        let report = queue.call(move |open| {
            if is_cancelled {
                let is_waiting =
                    |open: &TrackedRequest| open.request.id == request.id && open.state == RequestState::Waiting;
                lifecycle::advance(open, |current| is_waiting(current).then_some(RequestState::Cancelled))?;
            }
            let report = look_up(open, &request)?;
            if is_last_look && !report.tracked.state.has_ended() {
                announce_end_later(open, request);
            }
            Ok(report)
        });
        let report = report.await?;
        match report.tracked.state {
            RequestState::Waiting | RequestState::Taken { .. } if !is_last_look => {}
            RequestState::Waiting | RequestState::Taken { .. } | RequestState::Finished => return Ok(report),
            RequestState::Cancelled => return Err(Error::Cancelled),
            RequestState::Failed { .. } | RequestState::Expired => return Err(ErrorKind::Agent.error(report.message)),
        }
    }
}

fn look_up(open: &mut OpenConversation, request: &Arc<AgentRequest>) -> Result<AgentRequestOutcome> {
    lifecycle::open_request(open)?;
    // A request is missing only if its conversation was deleted.
    let deleted = TrackedRequest { request: Arc::clone(request), state: RequestState::Cancelled, compaction_id: None };
    let tracked = open.conversation().adapter.requests.find(&request.id).cloned().unwrap_or(deleted);
    if tracked.state.has_ended() {
        // The agent writes its file before it confirms, so only now is the file sure to show the result.
        open.catch_up()?;
    }
    Ok(AgentRequestOutcome {
        message: wording::of_request(&tracked, agent_presence::agent_name(open.backing())),
        tracked,
    })
}

fn announce_end_later(open: &OpenConversation, request: Arc<AgentRequest>) {
    let services = open.services();
    let Some(queue) = open.queue().upgrade().filter(|_| services.is_server()) else { return };
    services.runtime.spawn(services.stopping.clone().run_until_cancelled_owned(async move {
        loop {
            tokio::time::sleep(POLL_INTERVAL_AFTER_REPLY).await;
            let request = Arc::clone(&request);
            // An error, such as a store that is locked for long, may be gone at the next look.
            if let Ok(true) = queue.call(move |open| announce_if_ended(open, &request)).await {
                return;
            }
        }
    }));
}

fn announce_if_ended(open: &mut OpenConversation, request: &Arc<AgentRequest>) -> Result<bool> {
    let AgentRequestOutcome { tracked, message } = look_up(open, request)?;
    let state = match tracked.state {
        RequestState::Waiting | RequestState::Taken { .. } => return Ok(false),
        RequestState::Finished => RequestEnd::Finished,
        RequestState::Failed { .. } => RequestEnd::Failed,
        RequestState::Cancelled => RequestEnd::Cancelled,
        RequestState::Expired => RequestEnd::Expired,
    };
    open.publish_usage();
    let kind = RewriteKind::of(&request.rewrite);
    open.services().emit(Event::RequestEnded(RequestEnded { key: open.key().clone(), kind, state, message }));
    Ok(true)
}
