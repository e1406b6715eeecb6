//! Where the summarised history ends and the kept tail begins.

use rustc_hash::FxHashSet;

use super::policy::CompactionPolicy;
use crate::conversation::{ContextMessage, Conversation, MessageFlag, MessageHeader, RawSize};
use crate::format::Role;

/// The position of the tail's first message. It is the present cut where nothing can be summarised.
pub fn choose(conversation: &Conversation, keep_recent_tokens: u64, policy: &CompactionPolicy) -> usize {
    let (live, start) = (conversation.unsummarised(), conversation.cut());
    let budget = policy.tail_budget(keep_recent_tokens);
    let mut chosen = None;
    let mut turn_start = None;
    for (index, size) in boundaries(live, start) {
        let tokens = conversation.meter.tokens(size);
        let starts_turn = live.get(index).is_some_and(|slot| slot.header.is(MessageFlag::UserWords));
        // A request that the model has not seen yet cannot go to it in a summary's short form.
        let is_new_request = || {
            let unanswered = live[index..].iter().all(|slot| slot.header.role != Role::Assistant);
            starts_turn && budget > 0 && tokens <= policy.percent_of_window(50) && unanswered
        };
        if chosen.is_some() && tokens > budget && !is_new_request() {
            break;
        }
        chosen = Some(index);
        if starts_turn && tokens >= budget / 2 {
            turn_start = Some(index);
        }
    }
    start + turn_start.filter(|_| chosen != Some(0)).or(chosen).unwrap_or(0)
}

/// True if a tail that begins at `cut` is valid for the provider.
pub fn is_valid(conversation: &Conversation, cut: usize) -> bool {
    let start = conversation.cut();
    boundaries(conversation.unsummarised(), start).any(|(index, _)| start + index == cut)
}

/// The system messages from within the summarised part that stay, each once and the newest first
/// in line for the space.
pub fn kept_system(conversation: &Conversation, cut: usize, policy: &CompactionPolicy) -> Vec<MessageHeader> {
    let summarised = conversation.unsummarised().iter().take(cut - conversation.cut());
    let candidates = conversation.rewrites.opening().iter().chain(summarised).map(|slot| &*slot.header);
    let mut seen: Vec<_> = conversation.leading_system().iter().map(|slot| slot.header.fingerprint).collect();
    let mut room = policy.percent_of_window(5);
    let mut kept = Vec::new();
    for header in candidates.rev().filter(|header| header.role == Role::System) {
        if !seen.contains(&header.fingerprint) && header.cost.total() <= room {
            room -= header.cost.total();
            seen.push(header.fingerprint);
            kept.push(header.clone());
        }
    }
    kept.reverse();
    kept
}

/// The indexes at which a tail may begin, latest first, each with the tail's size.
fn boundaries(live: &[ContextMessage], start: usize) -> impl Iterator<Item = (usize, RawSize)> {
    let latest = first_open_call(live).unwrap_or(live.len());
    let mut size = RawSize::default();
    let mut first_needed = usize::MAX;
    (0..=live.len()).rev().filter_map(move |index| {
        let slot = live.get(index);
        if let Some(slot) = slot {
            size += slot.size();
            first_needed = first_needed.min(slot.first_call.unwrap_or(usize::MAX));
        }
        let splits = index > latest
            || first_needed < start + index
            || slot.is_some_and(|slot| !slot.results.is_empty())
            || splits_reply(&live[..index], slot);
        (index == 0 || !splits).then_some((index, size))
    })
}

/// The earliest message of the last reply whose call still waits for its result.
fn first_open_call(live: &[ContextMessage]) -> Option<usize> {
    let mut answered = FxHashSet::default();
    let mut open = None;
    let mut in_reply = false;
    for (index, ContextMessage { header, .. }) in live.iter().enumerate().rev() {
        match header.role {
            Role::Assistant if header.is(MessageFlag::Unsent) => break,
            Role::Assistant => in_reply = true,
            _ if in_reply => break,
            // Once the user has gone on, a call is abandoned.
            Role::User if header.results.is_empty() && header.is(MessageFlag::UserWords) => break,
            _ => {}
        }
        answered.extend(header.results.iter().map(|result| &result.call));
        if header.calls.iter().any(|call| !answered.contains(&call.id)) {
            open = Some(index);
        }
    }
    open
}

/// Reasoning goes with the items after it, also those that have not arrived yet.
fn splits_reply(before: &[ContextMessage], next: Option<&ContextMessage>) -> bool {
    const LONGEST_REPLY: usize = 200;
    let reply = before.iter().rev().take(LONGEST_REPLY).take_while(|slot| slot.header.role == Role::Assistant);
    let mut reasoning =
        reply.map(|slot| slot.header.is(MessageFlag::LeadsReply) || slot.header.is(MessageFlag::OnlyThinks));
    match next {
        Some(next) => next.header.role == Role::Assistant && reasoning.any(|leads| leads),
        None => reasoning.any(|leads| leads),
    }
}
