//! The commands `history` and `undo`.

use crate::api::params::{HistoryParams, UndoParams};
use crate::cli::args::TargetArgs;
use crate::cli::invocation::Invocation;
use crate::cli::render;
use crate::cli::reply::Reply;
use crate::engine::handlers::history;
use crate::engine::handlers::import::Persistence;
use crate::error::Result;

pub async fn history(target: TargetArgs, include_undone: bool, invocation: &Invocation) -> Result<Reply> {
    let queue = target.open(invocation, Persistence::Stored).await?;
    let params = HistoryParams { include_undone: Some(include_undone) };
    let history = queue.call(|open| history::history(open, params)).await?;
    Ok(Reply::new(&history, render::compaction::history(&history)))
}

pub async fn undo(target: TargetArgs, compaction_id: Option<String>, invocation: &Invocation) -> Result<Reply> {
    let queue = target.open(invocation, Persistence::Stored).await?;
    let undone = queue.call(|open| history::undo(open, UndoParams { compaction_id })).await?;
    Ok(Reply::new(&undone, render::compaction::undone(&undone, &invocation.flag_names)))
}
