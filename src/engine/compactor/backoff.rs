//! Holds automatic compaction back after an attempt that left it due, so that it cannot loop.

use crate::compaction::policy::CompactionPolicy;
use crate::compaction::{cut, unread};
use crate::conversation::{ContextMessage, Conversation, RawSize};
use crate::settings::Settings;
use crate::text::grouped;

pub struct Backoff {
    pub policy: CompactionPolicy,
    /// The tokens that the last attempt could have summarised and did not.
    pub tokens_left_unsummarised: u64,
    /// Why compaction is still due. Every context carries these until that changes.
    pub warnings: Vec<String>,
}

impl Backoff {
    /// The next attempt waits for other limits, or for a good deal more to summarise.
    pub fn allows_attempt(&self, conversation: &Conversation, settings: &Settings, policy: &CompactionPolicy) -> bool {
        if self.policy != *policy {
            return true;
        }
        let can_help = !policy.is_due(fixed_tokens(conversation)) || policy.overflows(conversation.used());
        let enough = self.tokens_left_unsummarised.saturating_add(policy.minimum_saving());
        can_help && summarisable_tokens(conversation, settings, policy) >= enough
    }
}

/// The size of the messages between the last summary and the tail, and of what unread results must lose.
pub fn summarisable_tokens(conversation: &Conversation, settings: &Settings, policy: &CompactionPolicy) -> u64 {
    let cut = cut::choose(conversation, settings.keep_recent_tokens, policy);
    let mut size: RawSize =
        conversation.unsummarised().iter().take(cut - conversation.cut()).map(ContextMessage::size).sum();
    size.tokens += unread::shortening(conversation, cut, 0, None, policy).saving;
    conversation.meter.tokens(size)
}

/// The reason, if no compaction can bring the context below the threshold.
pub fn why_compaction_cannot_help(conversation: &Conversation, policy: &CompactionPolicy) -> Option<String> {
    let fixed = fixed_tokens(conversation);
    if !policy.is_due(fixed) {
        return None;
    }
    Some(format!(
        "Compaction cannot get below the threshold: the system prompt and the unseen part (such as tool definitions) \
         alone take {} of {} tokens. Shorten those, reserve less for output, or set a larger `contextWindow`.",
        grouped(fixed),
        grouped(policy.window)
    ))
}

fn fixed_tokens(conversation: &Conversation) -> u64 {
    let breakdown = conversation.meter.breakdown(&conversation.tokens_by_role);
    breakdown.system + breakdown.unseen
}
