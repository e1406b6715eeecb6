//! The commands `history`, `undo` and `cancel`.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::api::agents::{CancelRequestParams, RewriteTarget};
use crate::api::params::{HistoryParams, UndoParams};
use crate::api::results::OutcomeStatus;
use crate::api::usage::PendingForkKind;
use crate::cli::args::TargetArgs;
use crate::cli::destination::write_export;
use crate::cli::invocation::Invocation;
use crate::cli::reply::Reply;
use crate::cli::target::Target;
use crate::cli::{render, terminal};
use crate::engine::agent_requests::{self, rewrites};
use crate::engine::handlers::history;
use crate::engine::handlers::import::Persistence;
use crate::error::Result;

pub async fn history(target: TargetArgs, include_undone: bool, invocation: &Invocation) -> Result<Reply> {
    let queue = target.open(invocation, Persistence::Stored).await?;
    let params = HistoryParams { include_undone: Some(include_undone) };
    let history = queue.call(|open| history::history(open, params)).await?;
    Ok(Reply::new(&history, render::compaction::history(&history)))
}

pub async fn undo(target: TargetArgs, mut params: UndoParams, invocation: &Invocation) -> Result<Reply> {
    let target = Target::choose(&target, &invocation.engine)?;
    // A file means what it meant in the first release, which could not change a running session.
    if matches!(target, Target::Session(_)) {
        params.in_agent = Some(true);
    }
    let queue = target.open(invocation, Persistence::Stored).await?;
    let undone = rewrites::undo(Arc::clone(&queue), params, CancellationToken::new()).await?;
    let text = match (undone.target, &undone.message) {
        (Some(RewriteTarget::Agent), Some(message)) => message.clone(),
        _ => render::compaction::undone(&undone.result, &invocation.flag_names),
    };
    undone.result.warnings.iter().for_each(|warning| terminal::warn(warning));
    let reply = Reply::new(&undone, text);
    let is_by_fork = undone.result.usage.pending_fork.as_ref().is_some_and(|fork| fork.kind == PendingForkKind::Undo);
    if undone.result.status == OutcomeStatus::Undone && is_by_fork {
        return Ok(reply.followed_by(write_export(&queue, None).await?));
    }
    Ok(reply)
}

pub async fn cancel(target: TargetArgs, invocation: &Invocation) -> Result<Reply> {
    let queue = target.open(invocation, Persistence::Stored).await?;
    let result = queue.call(|open| agent_requests::cancel(open, CancelRequestParams {})).await?;
    Ok(Reply::new(&result, &result.message))
}
