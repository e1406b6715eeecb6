//! Takes compactions back. What an agent's file already holds is taken back by a fork with the earlier context.

use super::history::{self, ListedRewrite};
use super::pending_fork::warnings_if_kept;
use crate::api::params::UndoParams;
use crate::api::results::{OutcomeStatus, UndoResult};
use crate::compaction::thinking;
use crate::conversation::{
    CompactionId, Conversation, EntryBatch, LogEntry, RewriteAuthor, WrittenForkKind, WrittenForkRecord,
};
use crate::engine::OpenConversation;
use crate::engine::backing::Backing;
use crate::engine::forks::{removal, upkeep, writer};
use crate::error::{Error, ErrorKind, Result};
use crate::store::ConversationKey;
use crate::text::grouped;

/// The way back past rewrites that an agent's file holds.
pub struct UndoPlan {
    /// Newest first.
    pub undone: Vec<String>,
    entry: LogEntry,
    /// The earlier context, with all that was said since.
    pub target: Conversation,
}

pub fn undo(open: &mut OpenConversation, params: UndoParams) -> Result<UndoResult> {
    if let Some(result) = undo_outside_agent(open, &params)? {
        return Ok(result);
    }
    let undo_plan = match undo_plan(open, &params)? {
        Ok(undo_plan) => undo_plan,
        Err(refusal) => return Ok(*refusal),
    };
    let (file, tokens_after) = (open.conversation().forks.pending().cloned(), undo_plan.target.used());
    open.write(|_| Ok((EntryBatch::from(undo_plan.entry), ())))?;
    let mut result = conclude(open, undo_plan.undone, file)?;
    result.warnings.extend(warning_if_due(open, tokens_after));
    Ok(UndoResult { tokens_after: Some(tokens_after), ..result })
}

pub fn warning_if_due(open: &OpenConversation, tokens_after: u64) -> Option<String> {
    let warning = "The earlier context is so full that the agent may compact it again at once.";
    open.policy().is_due(tokens_after).then(|| warning.to_owned())
}

/// Takes back what no agent has taken up yet: a host's compaction, a pending one, or a fork that was never resumed.
/// There is no result if the compaction in question is none of these.
pub fn undo_outside_agent(open: &mut OpenConversation, params: &UndoParams) -> Result<Option<UndoResult>> {
    let wanted = params.compaction_id.as_deref();
    let file = open.conversation().forks.pending().cloned();
    if !from_wanted(open.conversation().rewrites.undoable(), wanted).is_empty() {
        let undone = open.write(|backing| {
            let rewrites = &backing.conversation().rewrites;
            let undone = from_wanted(rewrites.undoable(), wanted);
            let names: Vec<String> = undone.iter().map(ToString::to_string).collect();
            Ok((if undone.is_empty() { EntryBatch::default() } else { rewrites.undo_entry(undone).into() }, names))
        })?;
        if !undone.is_empty() {
            return conclude(open, undone, file).map(Some);
        }
    }
    if wanted.is_none() && open.cancel_compaction() {
        let reason = "the running compaction was cancelled, and no earlier one was undone";
        return Ok(Some(UndoResult::skipped(reason, open.usage())));
    }
    if open.backing().without_pending_fork().is_some() {
        return Ok(None);
    }
    match remove_own_file(open, wanted)? {
        Some(result) => Ok(Some(result)),
        None => remove_command_line_fork(open, wanted),
    }
}

/// Plans the way back without changing anything, or else gives the reason why there is none.
pub fn undo_plan(open: &mut OpenConversation, params: &UndoParams) -> Result<Result<UndoPlan, Box<UndoResult>>> {
    let refuse =
        |open: &mut OpenConversation, reason: &str| Ok(Err(Box::new(UndoResult::skipped(reason, open.usage()))));
    let mut in_force = history::list(open)?;
    in_force.retain(|listed| listed.depth.is_some());
    let first = match &params.compaction_id {
        Some(id) => {
            in_force.iter().position(|it| it.entry.id.eq_ignore_ascii_case(id.trim())).ok_or_else(unknown_id)?
        }
        None if open.continuation().is_some() => {
            return refuse(open, "the work went on in a fork of this session, so undo it there");
        }
        // An imported copy begins where its agent had left it.
        None if in_force.is_empty() || open.backing().transcript().is_none() => {
            return refuse(open, "there is no compaction to undo");
        }
        None => in_force.len() - 1,
    };
    let (conversation, keep) = (open.conversation(), in_force[first].depth.unwrap_or_default());
    let rewrites = &conversation.rewrites;
    let begins_file =
        |author| matches!(author, RewriteAuthor::Agent(it) if !rewrites.by_agent()[it].has_earlier_messages);
    if rewrites.authors().skip(keep).any(begins_file) {
        return refuse(open, "the messages before that compaction are neither in the transcript nor in the store");
    }
    let entry = LogEntry::WentBack {
        keep,
        cut: rewrites.cut_of_first(keep),
        keep_thinking: open.settings().keep_thinking || thinking::is_by_another_maker(conversation),
        last_message: conversation.history.stubs().next_back().map(|stub| stub.id).unwrap_or_default(),
        agent_compactions: rewrites.agent_compactions(),
    };
    // The state in memory has released the summarised messages of a fork's past, so the log is replayed.
    let mut target = Conversation::default();
    for entry in
        open.backing().log_with_file_entries(&open.services().store)?.entries.into_iter().chain([entry.clone()])
    {
        target.apply(entry);
    }
    let (tokens, window) = (target.used(), open.policy().window);
    if window > 0 && tokens > window && params.force != Some(true) {
        let reason = format!(
            "the earlier context, with all that was said since, would take {} tokens, and the window holds {}",
            grouped(tokens),
            grouped(window)
        );
        let refusal = UndoResult::skipped(&reason, open.usage());
        return Ok(Err(Box::new(UndoResult { exceeds_window: true, tokens_after: Some(tokens), ..refusal })));
    }
    let undone = in_force.drain(first..).rev().map(|ListedRewrite { entry, .. }| entry.id).collect();
    Ok(Ok(UndoPlan { undone, entry, target }))
}

/// The compactions from the wanted one on, or else the last one. Newest first.
fn from_wanted(mut ids: Vec<CompactionId>, wanted: Option<&str>) -> Vec<CompactionId> {
    let first = match wanted {
        None => ids.len().saturating_sub(1),
        Some(wanted) => ids.iter().position(|id| wanted.parse() == Ok(*id)).unwrap_or(ids.len()),
    };
    ids.drain(first..).rev().collect()
}

fn unknown_id() -> Error {
    ErrorKind::NotFound.error("No compaction with this id can be undone. The history lists those that can.")
}

/// `file` was that of the pending fork before the undo.
fn conclude(open: &mut OpenConversation, undone: Vec<String>, file: Option<WrittenForkRecord>) -> Result<UndoResult> {
    open.cancel_compaction();
    open.change_forks(upkeep::settle)?;
    let removed_fork = file.as_ref().map(|file| file.path.clone()).filter(|path| !path.exists());
    Ok(UndoResult { warnings: warnings_if_kept(open, file), removed_fork, ..done(open, undone) })
}

fn done(open: &mut OpenConversation, undone: Vec<String>) -> UndoResult {
    UndoResult { status: OutcomeStatus::Undone, reason: None, undone, ..UndoResult::skipped("", open.usage()) }
}

/// The command line keeps a compaction only in the fork that it writes, so undoing it means removing that fork.
fn remove_command_line_fork(open: &mut OpenConversation, wanted: Option<&str>) -> Result<Option<UndoResult>> {
    let rewrites_in_agent = open.conversation().rewrites.authors().len();
    let is_last_step = |file: &&WrittenForkRecord| {
        file.made_from.rewrites_in_agent == rewrites_in_agent
            && !from_wanted(file.own_compactions.clone(), wanted).is_empty()
    };
    let Some(file) = open.conversation().forks.of_command_line().find(is_last_step).cloned() else { return Ok(None) };
    let is_removed = open.change_forks(|backing, services| {
        let _lock = writer::lock(backing, services)?;
        removal::remove_if_unused(backing, services, &file)
    })?;
    if !is_removed && writer::is_unchanged(&file) {
        let reason = "an agent may have the fork open; quit that agent, or undo in the fork itself";
        return Ok(Some(UndoResult::skipped(reason, open.usage())));
    }
    let undone = file.own_compactions.iter().rev().map(ToString::to_string).collect();
    Ok(is_removed.then(|| UndoResult { removed_fork: Some(file.path), ..done(open, undone) }))
}

/// An undo in a fork that was never resumed removes that fork.
fn remove_own_file(open: &mut OpenConversation, wanted: Option<&str>) -> Result<Option<UndoResult>> {
    let parent = open.conversation().origin.as_ref().and_then(|origin| origin.parent.clone());
    let (Some(name), None, 0) = (parent, wanted, open.backing().last_active_us()) else { return Ok(None) };
    let key = open.backing().log().key().clone();
    let mut parent = Backing::new(ConversationKey { workspace: key.workspace, name });
    let services = open.services();
    let lock = writer::lock(&parent, services)?;
    parent.catch_up(&services.store)?;
    let Some(file) = parent.conversation().forks.newest_first().find(|it| it.conversation == key.name).cloned() else {
        return Ok(None);
    };
    let is_pending = file.kind == WrittenForkKind::Pending;
    let compactions = if is_pending { parent.conversation().rewrites.undoable() } else { file.own_compactions.clone() };
    if !removal::remove_if_unused(&mut parent, services, &file)? {
        return Ok(None);
    }
    if is_pending {
        parent.write(&services.store, |_| Ok((EntryBatch::from(LogEntry::ForkDiscarded), ())))?;
    }
    drop(lock);
    open.clear();
    let undone = compactions.iter().rev().map(ToString::to_string).collect();
    Ok(Some(UndoResult { removed_fork: Some(file.path), ..done(open, undone) }))
}
