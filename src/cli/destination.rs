//! Writes a compacted conversation to where the user asked for it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::args::DestinationArgs;
use super::printable::{Printable, printable};
use super::{render, terminal};
use crate::api::params;
use crate::api::results::OutcomeStatus;
use crate::engine::ConversationQueue;
use crate::engine::handlers::export;
use crate::error::{Error, Result};
use crate::file;

/// Without a path it goes where the agent will find it.
pub async fn write_export(queue: &Arc<ConversationQueue>, out: Option<PathBuf>) -> Result<Option<Printable>> {
    if out.as_deref() == Some(Path::new("-")) {
        return terminal::write(&queue.call(export::export_bytes).await?).map(|()| None);
    }
    let path = out.as_deref().map(file::absolute);
    Ok(printable(&queue.call(|open| export::export(open, params::ExportParams { path })).await?, render::exported))
}

impl DestinationArgs {
    /// Refuses before any slow work is done. Returns the size of the window.
    pub async fn check(&self, queue: &Arc<ConversationQueue>) -> Result<u64> {
        let usage = queue.call(|open| Ok(open.usage())).await?;
        if self.fork && !usage.source.is_agent() {
            return Err(Error::invalid("--fork", "this is no agent's transcript; use --out PATH"));
        }
        match self.out.as_ref().filter(|out| out.exists()) {
            Some(out) => Err(Error::invalid(
                "--out",
                format!("{} exists, and is never overwritten; name a new file", out.display()),
            )),
            None => Ok(usage.context_window),
        }
    }

    pub async fn deliver(
        self,
        queue: &Arc<ConversationQueue>,
        status: OutcomeStatus,
        result: Option<Printable>,
    ) -> Result<Option<Printable>> {
        // A pipeline needs its output in any case. A fork that changes nothing is only clutter.
        if self.out.is_none() && !(self.fork && status == OutcomeStatus::Compacted) {
            return Ok(result);
        }
        Ok(write_export(queue, self.out).await?.zip(result).map(|(written, mut result)| {
            if let (Value::Object(fields), Value::Object(more)) = (&mut result.json, written.json) {
                fields.extend(more);
            }
            Printable { plain: format!("{}\n\n{}", result.plain.trim_end(), written.plain), ..result }
        }))
    }
}
