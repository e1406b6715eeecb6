//! The sentences in which clients and adapters tell the user what became of a rewrite.

use crate::api::agents::{RewriteKind, RewriteTarget};
use crate::api::results::OutcomeStatus;
use crate::conversation::{RequestState, TrackedRequest};
use crate::text::grouped;

/// What the results of all kinds of rewrite have in common.
pub struct RewriteOverview<'a> {
    pub kind: RewriteKind,
    pub status: OutcomeStatus,
    pub reason: Option<&'a str>,
    pub tokens_before: u64,
    pub tokens_after: u64,
}

pub fn of_request(tracked: &TrackedRequest, agent: &str) -> String {
    let request = &tracked.request;
    let kind = RewriteKind::of(&request.rewrite);
    let noun = kind.noun();
    match &tracked.state {
        RequestState::Waiting | RequestState::Taken { .. } => {
            format!("{agent} is busy, so the {noun} waits for the next safe moment.")
        }
        RequestState::Finished => {
            format!("{} in the running {agent}.", done(kind, request.tokens_before, request.tokens_after))
        }
        RequestState::Failed { cause } => format!("The {noun} in {agent} failed. {cause}"),
        RequestState::Cancelled => format!("The waiting {noun} was cancelled, and the session is as it was."),
        RequestState::Expired => format!("The session ended in {agent} before the {noun} was carried out."),
    }
}

/// For a result for which no request went to an agent.
pub fn of_result(overview: &RewriteOverview, target: RewriteTarget) -> String {
    let RewriteOverview { kind, status, reason, tokens_before, tokens_after } = *overview;
    let reason = reason.unwrap_or_default();
    match (status, kind) {
        (OutcomeStatus::Cancelled | OutcomeStatus::Queued, _) => reason.to_owned(),
        // A reason is the end of a sentence, unless it is a whole one.
        (OutcomeStatus::Skipped, _) if reason.ends_with('.') => reason.to_owned(),
        (OutcomeStatus::Skipped, RewriteKind::Full) => format!("Nothing was compacted: {reason}."),
        (OutcomeStatus::Skipped, RewriteKind::Micro) => format!("Nothing was cleared: {reason}."),
        (OutcomeStatus::Skipped, RewriteKind::Undo) => format!("Nothing was undone: {reason}."),
        (OutcomeStatus::Preview, _) => {
            format!("This would take the context from {} to {} tokens.", grouped(tokens_before), grouped(tokens_after))
        }
        (OutcomeStatus::Compacted | OutcomeStatus::Undone, _) => match target {
            RewriteTarget::Fork => {
                format!("{} in a fork. Resume the fork to go on there.", done(kind, tokens_before, tokens_after))
            }
            _ => format!("{}.", done(kind, tokens_before, tokens_after)),
        },
    }
}

fn done(kind: RewriteKind, tokens_before: u64, tokens_after: u64) -> String {
    let (before, after) = (grouped(tokens_before), grouped(tokens_after));
    match kind {
        RewriteKind::Full => format!("Compacted from {before} to {after} tokens"),
        RewriteKind::Micro => format!("Cleared old tool results, from {before} to {after} tokens"),
        RewriteKind::Undo => format!("Went back to the earlier context of {after} tokens"),
    }
}
