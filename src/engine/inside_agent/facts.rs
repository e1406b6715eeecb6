//! What we add after a summary that the agent wrote itself.

use crate::conversation::{ContextItem, MessageId, OriginalMessage};
use crate::engine::OpenConversation;
use crate::error::Result;
use crate::summary::{self, SummaryInput};
use crate::workspace;

/// The agent's own summary is there too, so ours is given less room than usual.
const SHARE_OF_SUMMARY_BUDGET_PERCENT: u64 = 50;

pub fn facts(open: &mut OpenConversation, max_tokens: Option<u64>, max_characters: Option<usize>) -> Result<String> {
    open.change_backing(|backing, _| backing.make_ephemeral());
    let conversation = open.conversation();
    let reader = open.backing().message_reader(&open.services().store);
    let load = |ids: Vec<MessageId>| -> Result<Vec<OriginalMessage>> { reader.get(&ids) };
    // Some agents call us before their compaction is in the file. We then cannot tell what it kept, and
    // describe the whole history.
    let (history_length, still_known) = match conversation.rewrites.agent_has_just_compacted(&conversation.history) {
        true => (conversation.cut(), load(conversation.context().filter_map(ContextItem::message_id).collect())?),
        false => (conversation.history.len(), Vec::new()),
    };
    let input = SummaryInput {
        source: conversation.source.clone(),
        history: load(conversation.history.stubs().take(history_length).map(|stub| stub.id).collect())?,
        inherited: Vec::new(),
        tail: load(conversation.history.from(history_length).iter().map(|message| message.header.id).collect())?,
        folder: workspace::to_path(&open.key().workspace).map(|path| path.to_string_lossy().into_owned()),
        workflow: conversation.workflow.clone(),
        instructions: None,
    };
    let usual =
        open.policy().summary_budget(open.settings().max_summary_tokens) * SHARE_OF_SUMMARY_BUDGET_PERCENT / 100;
    let limits =
        summary::SupplementLimits { tokens: usual.min(max_tokens.unwrap_or(u64::MAX)), characters: max_characters };
    Ok(summary::supplement(&input, &still_known, &conversation.pins, conversation.user_edits(), limits))
}
