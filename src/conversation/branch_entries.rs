//! Turns the branch that a file holds into entries. For a fork they continue the stored past.

use super::append::BatchBuilder;
use super::fork_start::ForkStart;
use super::{
    ActiveBranch, BranchStep, Conversation, EntryBatch, FileIdMap, LogEntry, OriginalMessage, Pin, ResultClearedByAgent,
};
use crate::format::Role;

pub fn plan_branch(conversation: &Conversation, branch: &ActiveBranch, ids: &FileIdMap) -> EntryBatch {
    let mut builder = BatchBuilder::new(conversation);
    builder.open(branch.format, branch.source.clone());
    let mut fork_start = ForkStart::reconcile(conversation, &mut builder, branch, ids);
    let mut last_reply = None;
    let observed = || LogEntry::Observed {
        model: branch.model.clone(),
        window: branch.window,
        agent_windows: branch.agent_windows.clone(),
    };
    for (index, step) in branch.steps.iter().enumerate() {
        // The reports before this entry were another model's, and say nothing of this one's window.
        if index == branch.model_since {
            builder.push(observed());
        }
        match step {
            BranchStep::Message(original) | BranchStep::OutOfContext(original)
                if fork_start.is_in_place(original) || fork_start.add_if_unchanged(original, &mut builder) => {}
            BranchStep::Message(original) => {
                let Some(original) = ids.renumbered(original) else { continue };
                let is_reply = original.message.view.role == Role::Assistant;
                builder.add(original);
                last_reply = if is_reply { Some(builder.length) } else { last_reply };
            }
            BranchStep::OutOfContext(original) => {
                if let Some(original) = ids.renumbered(original) {
                    builder.add_out_of_context(original);
                }
            }
            BranchStep::ResultsCleared(results) => {
                let renumbered = |result: &ResultClearedByAgent| {
                    Some(ResultClearedByAgent { message: ids.own_id(result.message)?, ..*result })
                };
                builder.push(LogEntry::ClearedByAgent(results.iter().filter_map(renumbered).collect()));
            }
            BranchStep::Report(report) => {
                let through = last_reply.unwrap_or(builder.length);
                builder.push(LogEntry::Report { report: *report, through, current: true });
            }
            BranchStep::Compacted { opening, .. } if opening.iter().any(|message| fork_start.is_in_place(message)) => {}
            BranchStep::Compacted { opening, kept } => {
                let opening = opening.iter().filter_map(|original| ids.renumbered(original));
                let opening = opening.map(|original| builder.store_text(original)).collect();
                let kept = kept.iter().filter_map(|id| ids.own_id(*id)).collect();
                builder.push(LogEntry::Replaced { opening, kept });
                last_reply = None;
            }
        }
    }
    if branch.model_since >= branch.steps.len() {
        builder.push(observed());
    }
    if ids.written().is_empty() {
        listed_pins(branch).into_iter().for_each(|pin| builder.push(LogEntry::Pinned(pin)));
    }
    builder.finish()
}

fn listed_pins(branch: &ActiveBranch) -> Vec<Pin> {
    branch.originals().filter_map(OriginalMessage::our_summary).last().map(Pin::listed_in).unwrap_or_default()
}
