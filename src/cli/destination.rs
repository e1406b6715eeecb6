//! Writes a compacted conversation to where the user asked for it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::args::DestinationArgs;
use super::reply::Reply;
use super::{render, terminal};
use crate::api::params::ExportParams;
use crate::api::results::OutcomeStatus;
use crate::api::usage::Usage;
use crate::engine::ConversationQueue;
use crate::engine::handlers::export;
use crate::engine::handlers::import::Persistence;
use crate::error::{Error, Result};
use crate::file;

/// Without a path it goes where the agent will find it.
pub async fn write_export(queue: &Arc<ConversationQueue>, out: Option<PathBuf>) -> Result<Reply> {
    if is_standard_output(out.as_deref()) {
        return Ok(Reply::Bytes(queue.call(export::export_bytes).await?));
    }
    let path = out.as_deref().map(file::absolute);
    for loss in queue.call(|open| Ok(export::losses(open))).await? {
        terminal::remark(&loss);
    }
    finish_despite_interrupt();
    let exported = queue.call(|open| export::export(open, ExportParams { path })).await?;
    Ok(Reply::new(&exported, render::compaction::exported(&exported)))
}

/// Writing a fork takes an instant, and an end in the middle would leave a past without its file. So from here on the
/// process ignores the signals that ask it to end. A handler stays in place when its listener is dropped.
pub fn finish_despite_interrupt() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let _ = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    }
    #[cfg(windows)]
    let _ = tokio::signal::windows::ctrl_c();
}

pub fn is_standard_output(out: Option<&Path>) -> bool {
    out == Some(Path::new("-"))
}

impl DestinationArgs {
    pub fn is_given(&self) -> bool {
        self.fork || self.in_agent || self.out.is_some()
    }

    /// A request to an agent travels through the store.
    pub fn persistence(&self) -> Persistence {
        if self.in_agent { Persistence::Stored } else { Persistence::Ephemeral }
    }

    /// Refuses before any slow work is done.
    pub fn check(&self, usage: &Usage) -> Result<()> {
        if (self.fork || self.in_agent) && !usage.source.is_agent() {
            return Err(Error::invalid(
                if self.fork { "--fork" } else { "--in-agent" },
                "this is no agent's transcript; use --out PATH",
            ));
        }
        match &self.out {
            Some(out) if out.exists() => Err(Error::invalid(
                "--out",
                format!("{} exists, and is never overwritten; name a new file", out.display()),
            )),
            _ => Ok(()),
        }
    }

    pub async fn deliver(self, queue: &Arc<ConversationQueue>, status: OutcomeStatus, reply: Reply) -> Result<Reply> {
        // A pipeline needs its output in any case. A fork that changes nothing is only clutter.
        if self.out.is_some() || (self.fork && status == OutcomeStatus::Compacted) {
            return Ok(reply.followed_by(write_export(queue, self.out).await?));
        }
        Ok(reply)
    }
}
