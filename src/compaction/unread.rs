//! What has arrived since the model's last reply. The model must get it, and not a summary of it.

use super::boundaries::{Boundary, boundaries};
use super::policy::CompactionPolicy;
use crate::conversation::{
    ContextMessage, Conversation, MessageFlag, RawSize, SHORTENING_NOTE_TOKENS, ShortenedResult,
};

/// No result is made shorter than this, so that some of it is left beside the note.
const SHORTEST_RESULT_TOKENS: u64 = 2 * SHORTENING_NOTE_TOKENS;

/// The results that a compaction shortens.
#[derive(Debug, Default)]
pub struct ResultShortening {
    /// It includes those in the tail that earlier compactions shortened.
    pub results: Vec<ShortenedResult>,
    /// The tokens that it frees, before calibration.
    pub saving: u64,
}

/// The index of the first unsummarised message that the model has not read.
pub(super) fn first_index(conversation: &Conversation) -> usize {
    conversation.unsummarised().iter().rposition(|message| message.header.is_reply()).map_or(0, |last| last + 1)
}

/// The latest index at which a tail still holds the unread results and requests, as far as they can fit.
pub(super) fn start_of_tail(conversation: &Conversation, policy: &CompactionPolicy) -> usize {
    let (messages, first_unread) = (conversation.unsummarised(), first_index(conversation));
    if let Some(round) = unread_round(conversation) {
        let spare: u64 = shortenable(conversation).map(|result| result.tokens - SHORTEST_RESULT_TOKENS).sum();
        let shortest = RawSize::of_text(uncalibrated(round.tail_size).saturating_sub(spare), round.tail_size.frames);
        if conversation.meter.tokens(shortest) <= room(conversation, 0, policy) {
            return round.index;
        }
    }
    let mut start = messages.len();
    for Boundary { index, tail_size } in boundaries(conversation) {
        if index < first_unread || conversation.meter.tokens(tail_size) > policy.percent_of_window(50) {
            break;
        }
        if messages.get(index).is_some_and(|message| message.header.is(MessageFlag::UserWords)) {
            start = index;
        }
    }
    start
}

/// Shortens the unread results if they do not fit beside a summary of `summary_tokens`, or if their
/// round exceeds `limit`. The longest give way first.
pub fn shortening(
    conversation: &Conversation,
    cut: usize,
    summary_tokens: u64,
    limit: Option<u64>,
    policy: &CompactionPolicy,
) -> ResultShortening {
    let mut shortening =
        ResultShortening { results: already_shortened(conversation.history.from(cut)).collect(), saving: 0 };
    let Some(round) = unread_round(conversation).filter(|round| conversation.cut() + round.index >= cut) else {
        return shortening;
    };
    let tokens = conversation.meter.tokens(round.tail_size);
    let room = room(conversation, summary_tokens, policy).min(limit.unwrap_or(u64::MAX));
    if tokens <= room {
        return shortening;
    }
    // Since they must be cut anyway, half of the window is left for the work that follows.
    let target = room.min(policy.percent_of_window(50));
    let excess = (uncalibrated(round.tail_size) as f64 * (1.0 - target as f64 / tokens as f64)).ceil() as u64;
    let cap = common_cap(shortenable(conversation).map(|result| result.tokens).collect(), excess);
    for result in shortenable(conversation).filter(|result| result.tokens > cap) {
        shortening.saving += result.tokens - cap;
        shortening.results.retain(|earlier| (earlier.message, earlier.index) != (result.message, result.index));
        shortening.results.push(ShortenedResult { tokens: cap, ..result });
    }
    shortening
}

pub(super) fn already_shortened(messages: &[ContextMessage]) -> impl Iterator<Item = ShortenedResult> {
    messages.iter().flat_map(|message| {
        message.results.iter().enumerate().filter_map(|(index, result)| {
            Some(ShortenedResult { message: message.header.id, index, tokens: result.shortened_to? })
        })
    })
}

/// The shortest valid tail that holds every unread result, if there is such a result.
fn unread_round(conversation: &Conversation) -> Option<Boundary> {
    let mut unread = conversation.unsummarised().iter().enumerate().skip(first_index(conversation));
    let (first_result, _) = unread.find(|(_, message)| message.in_context() && !message.results.is_empty())?;
    boundaries(conversation).find(|boundary| boundary.index <= first_result)
}

/// The unread results that could be shorter, each with its present size.
fn shortenable(conversation: &Conversation) -> impl Iterator<Item = ShortenedResult> {
    let results = conversation.unsummarised()[first_index(conversation)..].iter().flat_map(|message| {
        let indexes = (0..message.results.len()).filter(|index| message.can_shorten(*index));
        indexes.map(|index| ShortenedResult { message: message.header.id, index, tokens: message.result_tokens(index) })
    });
    results.filter(|result| result.tokens > SHORTEST_RESULT_TOKENS)
}

/// The size in the unit of a result's own, which includes its pictures.
fn uncalibrated(size: RawSize) -> u64 {
    size.tokens + size.exact
}

/// The most that the tail may take.
fn room(conversation: &Conversation, summary_tokens: u64, policy: &CompactionPolicy) -> u64 {
    let breakdown = conversation.meter.breakdown(&conversation.tokens_by_role);
    let fixed = breakdown.system + breakdown.unseen + summary_tokens;
    let usable = policy.percent_of_window(100).saturating_sub(policy.max_output_tokens);
    let threshold = policy.percent_of_window(policy.threshold_percent).min(usable);
    let below_threshold = threshold.saturating_sub(fixed).saturating_sub(policy.minimum_saving());
    // The fixed part may leave little or nothing below the threshold, though the window has space.
    below_threshold.max(usable.saturating_sub(fixed) / 2)
}

/// The largest size to which `sizes` can be capped so that they lose `excess` in all.
fn common_cap(mut sizes: Vec<u64>, excess: u64) -> u64 {
    sizes.sort_unstable();
    let mut left = sizes.iter().sum::<u64>().saturating_sub(excess);
    for (index, size) in sizes.iter().enumerate() {
        let equal_part = left / (sizes.len() - index) as u64;
        if *size > equal_part {
            return equal_part.max(SHORTEST_RESULT_TOKENS);
        }
        left -= size;
    }
    u64::MAX
}
