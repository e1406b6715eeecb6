//! The commands `resume` and `discard-fork`.

use crate::api::params::NoParams;
use crate::cli::args::TargetArgs;
use crate::cli::destination::finish_despite_interrupt;
use crate::cli::invocation::Invocation;
use crate::cli::reply::Reply;
use crate::cli::{render, terminal};
use crate::engine::handlers::import::Persistence;
use crate::engine::handlers::pending_fork;
use crate::error::Result;

pub async fn resume(target: TargetArgs, invocation: &Invocation) -> Result<Reply> {
    let queue = target.open(invocation, Persistence::Stored).await?;
    finish_despite_interrupt();
    let result = queue.call(|open| pending_fork::resume(open, NoParams {})).await?;
    result.losses.iter().for_each(|loss| terminal::remark(loss));
    Ok(Reply::new(&result, render::compaction::resume_advice(&result.exported)))
}

pub async fn discard(target: TargetArgs, invocation: &Invocation) -> Result<Reply> {
    let queue = target.open(invocation, Persistence::Stored).await?;
    let result = queue.call(|open| pending_fork::discard_fork(open, NoParams {})).await?;
    result.warnings.iter().for_each(|warning| terminal::warn(warning));
    Ok(Reply::new(&result, if result.discarded { "The pending fork was discarded." } else { "No fork is pending." }))
}
