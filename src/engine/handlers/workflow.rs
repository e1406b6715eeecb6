//! What the host states about a conversation: its model, its limits, the phase and the goal.

use crate::api::params::UpdateParams;
use crate::api::results::UpdateResult;
use crate::conversation::{Conversation, ConversationOptions, EntryBatch, LogEntry, Workflow};
use crate::engine::OpenConversation;
use crate::engine::compactor::automatic;
use crate::error::Result;
use crate::json;

pub fn update(open: &mut OpenConversation, params: UpdateParams) -> Result<UpdateResult> {
    // An update that changes nothing is how clients read these fields, so it must not need a write.
    if !plan(open.conversation(), &params)?.entries.is_empty() {
        open.write(|backing| Ok((plan(backing.conversation(), &params)?, ())))?;
        automatic::start_due_work(open);
    }
    let (conversation, policy) = (open.conversation(), open.policy());
    let options = ConversationOptions {
        model: conversation.model().map(str::to_owned),
        context_window: Some(policy.window),
        max_output_tokens: Some(policy.max_output_tokens),
        auto_compact: Some(automatic::is_enabled(open)),
    };
    Ok(UpdateResult { options, workflow: conversation.workflow.clone(), pins: conversation.pins.clone() })
}

fn plan(conversation: &Conversation, params: &UpdateParams) -> Result<EntryBatch> {
    let (old_options, old_workflow) = (&conversation.options, &conversation.workflow);
    let options = ConversationOptions {
        model: params.model.clone().unwrap_or_else(|| old_options.model.clone()),
        context_window: params.context_window.unwrap_or(old_options.context_window),
        max_output_tokens: params.max_output_tokens.unwrap_or(old_options.max_output_tokens),
        auto_compact: params.auto_compact.unwrap_or(old_options.auto_compact),
    };
    let workflow = Workflow {
        phase: params.phase.map_or(old_workflow.phase, Option::unwrap_or_default),
        goal: match &params.goal {
            None => old_workflow.goal.clone(),
            Some(goal) if json::is_empty_table(goal) => None,
            Some(goal) => json::typed("goal", goal.clone())?,
        },
        goal_document: params.goal_document.clone().unwrap_or_else(|| old_workflow.goal_document.clone()),
    };
    if options == *old_options && workflow == *old_workflow {
        return Ok(EntryBatch::default());
    }
    Ok(LogEntry::Updated { options, workflow }.into())
}
