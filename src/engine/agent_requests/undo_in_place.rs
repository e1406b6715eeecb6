//! An undo that a running agent carries out in its own session.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::lifecycle;
use crate::agents;
use crate::api::hooks::{RestoredMessage, UndoHookReply};
use crate::api::params::UndoParams;
use crate::api::results::UndoResult;
use crate::conversation::{
    AgentRequest, ContextItem, ContextMessage, Conversation, MessageId, MessageOrigin, OriginalMessage,
    RequestedRewrite, RewriteAuthor,
};
use crate::engine::OpenConversation;
use crate::engine::backing::Backing;
use crate::engine::handlers::pending_fork::discard_pending_fork;
use crate::engine::handlers::undo::{self, UndoPlan};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Message, Role};
use crate::text::grouped;

/// Makes the request, unless the undo is refused or only a fork can carry it out.
pub fn submit(open: &mut OpenConversation, params: &UndoParams) -> Result<Option<(UndoResult, Arc<AgentRequest>)>> {
    let Ok(mut undo_plan) = undo::undo_plan(open, params)? else { return Ok(None) };
    if !is_possible(open, &undo_plan) {
        return Ok(None);
    }
    let force = params.force == Some(true);
    if open.backing().without_pending_fork().is_some() {
        discard_pending_fork(open)?;
        undo_plan = plan_again(open, &undo_plan.undone, force)?;
    }
    open.cancel_compaction();
    let (tokens_before, tokens_after) = (open.conversation().used(), undo_plan.target.used());
    let rewrite = RequestedRewrite::Undo { undone: undo_plan.undone.clone(), force };
    let request = lifecycle::submit(open, rewrite, (tokens_before, tokens_after))?;
    let result = UndoResult {
        undone: undo_plan.undone,
        tokens_after: Some(tokens_after),
        warnings: Vec::from_iter(undo::warning_if_due(open, tokens_after)),
        ..UndoResult::skipped("", open.usage())
    };
    Ok(Some((result, request)))
}

/// The agent needs a way to do it, and its file must hold the earlier context. That of a fork does not hold its past.
fn is_possible(open: &OpenConversation, undo_plan: &UndoPlan) -> bool {
    let adapter = agents::find_agent(&open.conversation().source).and_then(|agent| agent.adapter());
    adapter.is_some_and(|adapter| adapter.undoes_in_place())
        && undo_plan.target.rewrites.authors().len() >= open.backing().inherited_rewrites()
}

/// `undone` is newest first.
fn plan_again(open: &mut OpenConversation, undone: &[String], force: bool) -> Result<UndoPlan> {
    let params = UndoParams { compaction_id: undone.last().cloned(), in_agent: None, force: Some(force) };
    match undo::undo_plan(open, &params) {
        Ok(Ok(undo_plan)) => Ok(undo_plan),
        Ok(Err(refusal)) => Err(ErrorKind::Agent.error(format!("By now {}.", refusal.reason.unwrap_or_default()))),
        Err(Error::Failed { kind: ErrorKind::NotFound, .. }) => Err(changed_meanwhile()),
        Err(error) => Err(error),
    }
}

fn changed_meanwhile() -> Error {
    ErrorKind::Agent.error("The session was compacted or went back meanwhile.")
}

/// What the adapter is handed. The session may have grown since the request, so the way back is planned again.
pub fn restoration(open: &mut OpenConversation, undone: &[String], force: bool) -> Result<UndoHookReply> {
    open.change_backing(|backing, _| backing.make_ephemeral());
    let undo_plan = plan_again(open, undone, force)?;
    if undo_plan.undone != undone {
        return Err(changed_meanwhile());
    }
    let (backing, current, target) = (open.backing(), open.conversation(), &undo_plan.target);
    let context: Vec<&ContextMessage> = target
        .context()
        .filter_map(|item| match item {
            ContextItem::Message(message) if message.header.role != Role::System => Some(message),
            _ => None,
        })
        .collect();
    let ids: Vec<MessageId> = context.iter().map(|message| message.header.id).collect();
    let originals = backing.message_reader(&open.services().store).get(&ids)?;
    let format = target.format.unwrap_or_default();
    let mut summary =
        target.rewrites.summary().map(|inherited| first_summary_in_file(backing).unwrap_or(inherited.summary.clone()));
    let (undone_summaries, cleared_since) = undone_messages(current, target.rewrites.authors().len());
    let cleared_since: FxHashSet<MessageId> = cleared_since.into_iter().collect();
    let mut messages = Vec::new();
    for ((in_context, mut original), record_ids) in context.into_iter().zip(originals).zip(backing.record_ids(&ids)) {
        if original.origin == MessageOrigin::Summary && summary.is_none() && opens(target, original.id) {
            summary = Some(summary_text(&original));
            continue;
        }
        if let Some(edited) = in_context.edited(format, &original.message) {
            original.message = Arc::new(Message::new(format, &edited).map_err(|_| Error::Internal)?);
        }
        let has_restored_result =
            cleared_since.contains(&original.id) && !in_context.results.iter().all(|result| result.cleared);
        messages.push(RestoredMessage { record_ids, original, has_restored_result });
    }
    Ok(UndoHookReply {
        summary,
        messages,
        undone_record_ids: backing.record_ids(&undone_summaries).concat(),
        message: format!("Went back to the earlier context of {} tokens.", grouped(target.used())),
    })
}

/// A fork's file words its summary a little differently from the stored past.
fn first_summary_in_file(backing: &Backing) -> Option<String> {
    backing
        .transcript()?
        .branch()
        .originals()
        .find(|original| original.origin == MessageOrigin::Summary)
        .map(summary_text)
}

fn summary_text(original: &OriginalMessage) -> String {
    let view = &original.message.view;
    if view.text.is_empty() { view.aside.clone() } else { view.text.clone() }
}

/// A summary that the user pasted is an ordinary message, even if it is the first.
fn opens(conversation: &Conversation, id: MessageId) -> bool {
    conversation.rewrites.opening().iter().any(|message| message.header.id == id)
}

/// The summaries of the rewrites after the first `kept`, and the messages whose results those rewrites cleared.
fn undone_messages(conversation: &Conversation, kept: usize) -> (Vec<MessageId>, Vec<MessageId>) {
    let (mut summaries, mut cleared) = (Vec::new(), Vec::new());
    for author in conversation.rewrites.authors().skip(kept) {
        if let RewriteAuthor::Agent(index) = author {
            let rewrite = &conversation.rewrites.by_agent()[index];
            if rewrite.number.is_some() { &mut summaries } else { &mut cleared }.extend(&rewrite.messages);
        }
    }
    (summaries, cleared)
}
