//! Which system messages from within the summarised history stay in the context.

use super::policy::CompactionPolicy;
use crate::conversation::{Conversation, MessageFlag, MessageHeader};

/// Changes of tools and settings always stay. Other messages stay once each, and the newest come
/// first in line for the space. An instruction for one turn has expired.
pub fn select(conversation: &Conversation, cut: usize, policy: &CompactionPolicy) -> Vec<MessageHeader> {
    let summarised = conversation.unsummarised().iter().take(cut - conversation.cut());
    let headers = conversation.rewrites.opening().iter().chain(summarised).map(|message| &*message.header);
    let candidates: Vec<&MessageHeader> =
        headers.filter(|header| header.is_instruction() && !header.is(MessageFlag::TurnScoped)).collect();
    let mut seen: Vec<_> = conversation.leading_system().iter().map(|message| message.header.fingerprint).collect();
    let mut room = policy.percent_of_window(5);
    let mut kept: Vec<MessageHeader> = Vec::new();
    for (index, header) in candidates.iter().copied().enumerate().rev() {
        let is_same = |other: &MessageHeader| other.fingerprint == header.fingerprint;
        if header.is(MessageFlag::Lasting) {
            // Of equal changes the last decides, and the first may define a tool that those between refer to.
            let is_last = !kept.iter().any(is_same);
            let is_first = || !candidates[..index].iter().copied().any(is_same);
            if is_last || (is_first() && !kept.last().is_some_and(is_same)) {
                kept.push(header.clone());
            }
        } else if !seen.contains(&header.fingerprint) && header.cost.total() <= room {
            room -= header.cost.total();
            seen.push(header.fingerprint);
            kept.push(header.clone());
        }
    }
    kept.reverse();
    kept
}
