//! Looking back at compactions, and taking them back.

use crate::api::events::JobKind;
use crate::api::params::{HistoryParams, UndoParams};
use crate::api::results::{HistoryEntry, HistoryResult, OutcomeStatus, UndoResult};
use crate::conversation::{CompactionId, CompactionMeta, EntryBatch, LogEntry, RewriteInAgent};
use crate::engine::OpenConversation;
use crate::engine::compactor::micro::cleared_messages;
use crate::error::{ErrorKind, Result};

pub fn undo(open: &mut OpenConversation, params: UndoParams) -> Result<UndoResult> {
    let undone = open.write(|backing| {
        let mut ids = backing.conversation().rewrites.undoable();
        let first = match &params.compaction_id {
            None => ids.len().saturating_sub(1),
            Some(wanted) => ids.iter().position(|id| wanted.parse() == Ok(*id)).ok_or_else(|| {
                ErrorKind::NotFound
                    .error("No compaction with this id can be undone. `compaction/history` lists the compactions.")
            })?,
        };
        let undone: Vec<CompactionId> = ids.drain(first..).rev().collect();
        let batch = if undone.is_empty() {
            EntryBatch::default()
        } else {
            backing.conversation().rewrites.undo_entry(undone.clone()).into()
        };
        Ok((batch, undone))
    })?;
    let reason = match open.cancel_compaction() {
        _ if !undone.is_empty() => None,
        true => Some("the running compaction was cancelled, and there is no earlier one to undo".to_owned()),
        false => Some("there is no compaction to undo".to_owned()),
    };
    let status = if undone.is_empty() { OutcomeStatus::Skipped } else { OutcomeStatus::Undone };
    Ok(UndoResult { status, reason, undone, usage: open.usage() })
}

pub fn history(open: &mut OpenConversation, params: HistoryParams) -> Result<HistoryResult> {
    let in_force: Vec<CompactionId> = open.conversation().rewrites.in_force().collect();
    let record = |meta: &CompactionMeta, kind| HistoryEntry {
        id: meta.id,
        kind,
        trigger: meta.trigger,
        time: meta.time,
        tokens_before: meta.tokens_before,
        tokens_after: meta.tokens_after,
        undone: !in_force.contains(&meta.id),
        in_agent: false,
        summary: None,
        summariser: None,
        phase: None,
        cleared: None,
    };
    let openings = open.conversation().rewrites.all_agent_openings();
    let openings = open.backing().message_reader(&open.services().store).find(&openings)?;
    let cleared_by_agent = &open.conversation().adapter.messages_with_cleared_results;
    let mut compactions = Vec::new();
    open.backing().each_entry(&open.services().store, |entry| match entry {
        LogEntry::Compacted(full) => compactions.push(HistoryEntry {
            summary: Some(full.summary.clone()),
            summariser: Some(full.summariser),
            phase: Some(full.workflow.phase),
            ..record(&full.meta, JobKind::Full)
        }),
        LogEntry::Cleared(micro) => compactions
            .push(HistoryEntry { cleared: Some(cleared_messages(&micro)), ..record(&micro.meta, JobKind::Micro) }),
        // The user may have cancelled it, or gone back to before it, so only the agent's file tells what is in force.
        LogEntry::HandedToAgent(rewrite) => compactions.push(match &*rewrite {
            RewriteInAgent::Full { meta, summary, summariser, phase, .. } => HistoryEntry {
                in_agent: true,
                undone: !openings.iter().any(|opening| opening.message.view.full_text().contains(summary)),
                summary: Some(summary.clone()),
                summariser: Some(*summariser),
                phase: Some(*phase),
                ..record(meta, JobKind::Full)
            },
            RewriteInAgent::Micro { meta, cleared } => HistoryEntry {
                in_agent: true,
                undone: !cleared.iter().all(|id| cleared_by_agent.contains(id)),
                cleared: Some(cleared.clone()),
                ..record(meta, JobKind::Micro)
            },
        }),
        _ => {}
    })?;
    compactions.retain(|record| !record.undone || params.include_undone == Some(true));
    Ok(HistoryResult { compactions })
}
