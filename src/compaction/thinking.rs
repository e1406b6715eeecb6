//! Which of Claude's thinking blocks a rewrite spares.

use crate::conversation::{Conversation, MessageFlag};
use crate::format::{self, ModelMaker};

/// True if the conversation runs on another maker's model behind Anthropic's API. Its messages
/// need not name their model, and such makers require their thinking back.
pub fn is_by_another_maker(conversation: &Conversation) -> bool {
    conversation.model().is_some_and(|model| ModelMaker::of(model) == ModelMaker::Other)
        && !conversation.unsummarised().iter().any(|message| message.header.is(MessageFlag::ThinkingByClaude))
}

/// The position of the last reply, if its tool round is under way and it can keep its thinking.
/// Anthropic asks for that thinking back, but its newer models refuse it after a rewrite.
pub fn unfinished_round(conversation: &Conversation) -> Option<usize> {
    if !conversation.model().is_some_and(format::accepts_thinking_after_rewrite) {
        return None;
    }
    let messages = conversation.unsummarised();
    let end = messages.iter().rposition(|message| message.header.is_reply())? + 1;
    let start = messages[..end].iter().rposition(|message| !message.header.is_reply()).map_or(0, |before| before + 1);
    let has_calls = messages[start..end].iter().any(|message| !message.header.calls.is_empty());
    let user_went_on =
        messages[end..].iter().any(|message| message.header.is(MessageFlag::UserWords) && message.results.is_empty());
    (has_calls && !user_went_on).then_some(conversation.cut() + start)
}
