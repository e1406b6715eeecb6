//! Where the summarised history ends and the kept tail begins.

use super::boundaries::{Boundary, boundaries};
use super::policy::CompactionPolicy;
use super::{unread, waiting};
use crate::conversation::{ContextMessage, Conversation, MessageFlag};
use crate::text::grouped;

/// The position of the tail's first message. It is the present cut where nothing can be summarised.
pub fn choose(conversation: &Conversation, keep_recent_tokens: u64, policy: &CompactionPolicy) -> usize {
    let messages = conversation.unsummarised();
    let budget = policy.tail_budget(keep_recent_tokens);
    let latest = if budget == 0 { messages.len() } else { unread::start_of_tail(conversation, policy) };
    let mut earliest = None;
    let mut turn_start = None;
    for Boundary { index, tail_size } in boundaries(conversation).skip_while(|boundary| boundary.index > latest) {
        let tokens = conversation.meter.tokens(tail_size);
        if earliest.is_some() && tokens > budget {
            break;
        }
        earliest = Some(index);
        if tokens >= budget / 2 && messages.get(index).is_some_and(|message| message.header.is(MessageFlag::UserWords))
        {
            turn_start = Some(index);
        }
    }
    let preferred = match (earliest, turn_start) {
        (None | Some(0), _) => 0,
        (Some(_), Some(turn_start)) => turn_start,
        (Some(earliest), None) => earliest,
    };
    let index = match first_to_summarise(conversation) {
        Some(first) if preferred == 0 || preferred > first => preferred,
        // The summary would be empty, and would replace only what the host put first, such as AGENTS.md.
        _ if !policy.is_due(conversation.used()) => 0,
        None => preferred,
        Some(first) => {
            let later = boundaries(conversation).filter(|boundary| boundary.index > first && boundary.index <= latest);
            later.last().map_or(preferred, |boundary| boundary.index)
        }
    };
    conversation.cut() + index
}

/// The index of the first message of which a summary has something to tell.
fn first_to_summarise(conversation: &Conversation) -> Option<usize> {
    if conversation.rewrites.full_compactions() > 0 {
        return Some(0);
    }
    conversation.unsummarised().iter().position(|ContextMessage { header, .. }| {
        header.is_reply()
            || header.is(MessageFlag::UserWords)
            || header.is(MessageFlag::Summary)
            || !header.results.is_empty()
    })
}

/// True if a tail that begins at `cut` is valid for the provider.
pub fn is_valid(conversation: &Conversation, cut: usize) -> bool {
    boundaries(conversation).any(|boundary| conversation.cut() + boundary.index == cut)
}

/// Why [`choose`] gave the present cut, as the end of a sentence.
pub fn why_nothing_to_summarise(conversation: &Conversation, tail_budget: u64) -> String {
    let messages = conversation.unsummarised();
    let size_from = |index: usize| conversation.meter.tokens(messages[index..].iter().map(ContextMessage::size).sum());
    let recent = first_to_summarise(conversation).map(size_from);
    let waiting = waiting::first_waiting(messages).map(|index| messages[index].header.id);
    match (recent, waiting) {
        _ if conversation.history.len() == 0 => "the conversation has no messages yet".to_owned(),
        _ if messages.is_empty() => "nothing has been added since the last compaction".to_owned(),
        (None, _) => "the conversation holds only what its host put first, so there is nothing to summarise".to_owned(),
        (Some(recent), _) if recent <= tail_budget => format!(
            "all {} tokens of recent messages fit in the kept tail of {}; lower `keepRecentTokens` to compact them",
            grouped(recent),
            grouped(tail_budget)
        ),
        (_, Some(id)) => format!(
            "only the turn under way is left, and it must stay; compact again once the call in {id} has its result"
        ),
        (_, None) => {
            "only the turn under way is left, and it must stay; compact again after the next reply or tool result"
                .to_owned()
        }
    }
}
