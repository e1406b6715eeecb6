//! Resuming a pending fork, giving it up, and working beside it.

use std::sync::Arc;

use super::export::exported;
use crate::agents;
use crate::api::params::NoParams;
use crate::api::results::{DiscardForkResult, ResumeResult};
use crate::conversation::{EntryBatch, LogEntry, Preview, PreviewId, WrittenForkKind, WrittenForkRecord};
use crate::engine::OpenConversation;
use crate::engine::forks::upkeep;
use crate::error::{Error, ErrorKind, Result};

/// How to go on: in the pending fork, in the session to which the work has moved, or in the command line's fork.
pub fn resume(open: &mut OpenConversation, _: NoParams) -> Result<ResumeResult> {
    let pending = if open.conversation().source.is_agent() { open.change_forks(upkeep::pending_file)? } else { None };
    let losses = open.usage().pending_fork.map(|fork| fork.losses).unwrap_or_default();
    let other = || open.continuation().cloned().or_else(|| upkeep::waiting_command_line_fork(open.backing()));
    let Some(file) = pending.or_else(other) else {
        return Err(ErrorKind::StaleFork.error(
            "There is no fork to resume. If there was one, it was undone, or the agent has since compacted or gone \
             back, or the transcript was edited. Compact again to get a new one.",
        ));
    };
    let session = agents::agent_and_session(&file.conversation).filter(|_| file.kind != WrittenForkKind::Named);
    Ok(ResumeResult {
        exported: exported(open, &file),
        resume_input: session.and_then(|(agent, session_id)| agent.resume_input(session_id)),
        conversation: file.conversation,
        losses,
    })
}

pub fn discard_fork(open: &mut OpenConversation, _: NoParams) -> Result<DiscardForkResult> {
    let file = open.conversation().forks.pending().cloned();
    let discarded = discard_pending_fork(open)?;
    Ok(DiscardForkResult { discarded, warnings: warnings_if_kept(open, file), usage: open.usage() })
}

/// Returns whether a fork was pending.
pub fn discard_pending_fork(open: &mut OpenConversation) -> Result<bool> {
    if open.backing().without_pending_fork().is_none() {
        return Ok(false);
    }
    open.write(|_| Ok((EntryBatch::from(LogEntry::ForkDiscarded), ())))?;
    open.change_forks(upkeep::settle).map(|()| true)
}

/// The command line compacts a session as its agent has it. This lets a preview start from there too, and returns
/// whether [`store_preview`] must follow.
pub fn set_pending_fork_aside(open: &mut OpenConversation) -> bool {
    let is_pending = open.backing().without_pending_fork().is_some();
    if is_pending {
        open.change_backing(|backing, _| backing.make_ephemeral());
    }
    is_pending
}

/// Stores the preview that was just made, and returns its id.
pub fn store_preview(open: &mut OpenConversation) -> Result<PreviewId> {
    let preview = Preview::clone(open.conversation().previews.front().ok_or(Error::Internal)?);
    open.change_backing(|backing, store| backing.end_ephemeral(store))?;
    open.write(|backing| {
        let id = backing.conversation().last_ids.preview.next();
        Ok((LogEntry::Previewed(Arc::new(Preview { id, ..preview })).into(), id))
    })
}

/// `file` was that of the pending fork before a change.
pub(super) fn warnings_if_kept(open: &OpenConversation, file: Option<WrittenForkRecord>) -> Vec<String> {
    let kept = file.filter(|file| open.conversation().forks.pending().is_none() && file.path.exists());
    Vec::from_iter(kept.map(|file| format!("The fork {} stays, since an agent may have it open.", file.path.display())))
}
