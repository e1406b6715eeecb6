//! Which tool results can be cleared.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::conversation::{ContextMessage, Conversation, MessageId, RawSize};
use crate::text::counted;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ClearingRule {
    pub age_secs: u64,
    pub tools: Arc<[String]>,
    /// Results without a time count as old, but for those within this many tokens of the end.
    pub tail_tokens: u64,
    /// Results before the tail count as old whatever their time.
    pub clears_before_tail: bool,
}

#[derive(Debug, Default)]
pub struct ClearableResults {
    pub results: Vec<(MessageId, usize)>,
    pub saving: u64,
    too_young: usize,
    unlisted: usize,
}

impl ClearingRule {
    fn lists(&self, message: &ContextMessage, index: usize) -> bool {
        let tool = message.results[index].tool.as_deref().unwrap_or_default();
        self.tools.iter().any(|listed| listed.eq_ignore_ascii_case(tool))
    }

    /// What clearing the message's results of listed tools would free.
    fn saving(&self, message: &ContextMessage) -> u64 {
        savings(message).filter(|(index, _)| self.lists(message, *index)).map(|(_, saving)| saving).sum()
    }

    /// With an age of 0 a clock that runs ahead of ours must not protect anything.
    fn latest_old_time(&self, now: i64) -> i64 {
        match self.age_secs {
            0 => i64::MAX,
            age => now.saturating_sub_unsigned(age.saturating_mul(1000)),
        }
    }

    /// With `spare_unread`, results that the model has not answered yet stay.
    pub fn select(&self, conversation: &Conversation, now: i64, spare_unread: bool) -> ClearableResults {
        let mut selection = ClearableResults::default();
        let mut to_end = RawSize::default();
        let mut spared = spare_unread;
        for message in conversation.unsummarised().iter().rev() {
            to_end += message.size();
            spared &= !message.header.is_reply();
            let is_before_tail = conversation.meter.tokens(to_end) > self.tail_tokens;
            let old = match message.header.time {
                Some(time) => time <= self.latest_old_time(now) || (is_before_tail && self.clears_before_tail),
                None => is_before_tail || self.age_secs == 0,
            };
            for (index, saving) in savings(message).rev() {
                if !self.lists(message, index) {
                    selection.unlisted += 1;
                } else if spared || !old {
                    selection.too_young += 1;
                } else {
                    selection.results.push((message.header.id, index));
                    selection.saving += saving;
                }
            }
        }
        selection.results.reverse();
        selection
    }

    /// Why a selection is empty.
    pub fn reason(&self, selection: &ClearableResults) -> String {
        let are = |count| format!("{} {}", counted(count, "result"), if count == 1 { "is" } else { "are" });
        let young = format!(
            "{} younger than {} (lower `ageSecs` to clear them)",
            are(selection.too_young),
            duration(self.age_secs)
        );
        let unlisted = format!("{} from tools that are not listed (name them in `tools`)", are(selection.unlisted));
        match (selection.too_young, selection.unlisted) {
            (0, 0) => "no tool result is left to clear; errors and short results always stay".to_owned(),
            (_, 0) => young,
            (0, _) => unlisted,
            _ => format!("{young}, and {unlisted}"),
        }
    }
}

fn savings(message: &ContextMessage) -> impl DoubleEndedIterator<Item = (usize, u64)> {
    (0..message.results.len()).filter_map(|index| Some((index, message.saving(index)?)))
}

fn duration(seconds: u64) -> String {
    match seconds {
        3600 => "an hour".to_owned(),
        _ if seconds.is_multiple_of(3600) && seconds > 0 => counted((seconds / 3600) as usize, "hour"),
        _ if seconds.is_multiple_of(60) && seconds > 0 => counted((seconds / 60) as usize, "minute"),
        _ => counted(seconds as usize, "second"),
    }
}

/// The running total of what a rule would free, for a conversation that changes only at its end.
#[derive(Debug, Default)]
pub struct ReclaimableTokens {
    rule: ClearingRule,
    scanned: usize,
    /// In the order of the messages.
    counted: Vec<CountedResults>,
    /// Those of them that were too young when we last looked.
    ageing: BTreeSet<CountedResults>,
    /// The saving of all the others.
    total: u64,
    has_untimed: bool,
}

/// The results of one message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CountedResults {
    time: Option<i64>,
    position: usize,
    saving: u64,
}

impl ReclaimableTokens {
    pub fn tokens(&mut self, conversation: &Conversation, rule: &ClearingRule, now: i64) -> u64 {
        if self.rule != *rule {
            *self = Self { rule: rule.clone(), ..Self::default() };
        }
        let first = self.scanned.max(conversation.cut());
        for (message, position) in conversation.history.from(first).iter().zip(first..) {
            let results = CountedResults { time: message.header.time, position, saving: rule.saving(message) };
            if results.saving > 0 {
                self.counted.push(results);
                self.ageing.insert(results);
                self.has_untimed |= results.time.is_none();
            }
        }
        self.scanned = conversation.history.len();
        while let Some(results) = self.ageing.first()
            && results.time <= Some(rule.latest_old_time(now))
        {
            self.total += results.saving;
            self.ageing.pop_first();
        }
        self.total - if self.has_untimed && rule.age_secs > 0 { untimed_in_tail(conversation, rule) } else { 0 }
    }

    /// Call this when the messages from `position` on have changed.
    pub fn forget_from(&mut self, position: usize) {
        self.scanned = self.scanned.min(position);
        while let Some(results) = self.counted.pop_if(|results| results.position >= position) {
            if !self.ageing.remove(&results) {
                self.total -= results.saving;
            }
        }
    }
}

fn untimed_in_tail(conversation: &Conversation, rule: &ClearingRule) -> u64 {
    let mut to_end = RawSize::default();
    let tail = conversation.unsummarised().iter().rev().take_while(|message| {
        to_end += message.size();
        conversation.meter.tokens(to_end) <= rule.tail_tokens
    });
    tail.filter(|message| message.header.time.is_none()).map(|message| rule.saving(message)).sum()
}
