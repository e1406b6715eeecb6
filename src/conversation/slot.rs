//! A message's place in the context, with what rewrites have done to it.

use std::sync::Arc;

use serde_json::Value;

use super::{Header, MessageId, Size, Tally, Trait};
use crate::format::{self, Fingerprint, Format, Message, Role};

#[derive(Debug, Clone)]
pub struct Slot {
    /// Shared between the copies of a conversation.
    pub header: Arc<Header>,
    /// One for each result.
    pub answers: Vec<Answer>,
    /// The position of the earliest message whose call this one answers.
    pub first_call: Option<usize>,
    pub(super) edits: Edits,
    /// Its thinking was made on top of a rewrite that has been undone.
    pub(super) orphaned: bool,
    pub(super) hint_moved: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Answer {
    /// Unknown where the call is not in the conversation.
    pub tool: Option<String>,
    pub cleared: bool,
}

/// Follows from the rewrites in force.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Edits {
    pub without_thinking: bool,
    pub left_out: bool,
}

/// All that stays in memory of a summarised message.
#[derive(Debug, Clone, Copy)]
pub struct Mark {
    pub id: MessageId,
    pub fingerprint: Fingerprint,
    /// A host's list may lack it without having dropped anything.
    pub optional: bool,
    pub leads_reply: bool,
}

pub fn placeholder(tool: &str, id: MessageId) -> String {
    format!("[Compacted] {tool} result (recall {id})")
}

pub(super) fn is_placeholder(text: &str, id: MessageId) -> bool {
    text.starts_with("[Compacted] ") && text.ends_with(&format!(" result (recall {id})"))
}

impl Slot {
    pub(super) fn new(header: Header) -> Self {
        let answers = vec![Answer::default(); header.results.len()];
        let header = Arc::new(header);
        Self { header, answers, first_call: None, edits: Edits::default(), orphaned: false, hint_moved: false }
    }

    pub(super) fn mark(&self) -> Mark {
        let header = &self.header;
        let leads_reply = header.is(Trait::LeadsReply);
        let optional = leads_reply || self.edits.left_out || header.is(Trait::OnlyThinks) || header.is(Trait::Unsent);
        Mark { id: header.id, fingerprint: header.fingerprint, optional, leads_reply }
    }

    fn loses_thinking(&self) -> bool {
        self.header.is(Trait::SignedThinking) && (self.edits.without_thinking || self.orphaned)
    }

    /// False also for a message that dropping its thinking would leave empty.
    pub fn in_context(&self) -> bool {
        !(self.edits.left_out || (self.loses_thinking() && self.header.is(Trait::OnlyThinks)))
    }

    /// The tokens that clearing the `index`th result would free, if it can be cleared.
    pub fn saving(&self, index: usize) -> Option<u64> {
        let (mark, answer) = (self.header.results.get(index)?, self.answers.get(index)?);
        let tool = answer.tool.as_deref().filter(|_| mark.clearable && !answer.cleared && self.in_context())?;
        let saving = self.header.cost.results.get(index)?.checked_sub(self.placeholder_tokens(answer))?;
        (saving > 0 && mark.length > placeholder(tool, self.header.id).len() as u64).then_some(saving)
    }

    /// Reckoned, not counted: every rewrite sums this anew for the whole context.
    fn placeholder_tokens(&self, answer: &Answer) -> u64 {
        const FIXED_WORDS: u64 = 10;
        let name = answer.tool.as_ref().map_or(0, String::len) as u64;
        FIXED_WORDS + name.div_ceil(6) + u64::from(self.header.id.0.max(1).ilog10() / 3 + 1)
    }

    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        if !self.in_context() || self.header.is(Trait::Unsent) {
            return tally;
        }
        let cost = &self.header.cost;
        let results = cost.results.iter().zip(&self.answers);
        tally.tool_calls.tokens = cost.calls;
        tally.tool_results.tokens = results
            .map(|(tokens, answer)| if answer.cleared { self.placeholder_tokens(answer) } else { *tokens })
            .sum();
        let own = match self.header.role {
            _ if self.header.is(Trait::Summary) => &mut tally.summary,
            Role::System => &mut tally.system,
            Role::User => &mut tally.user,
            Role::Assistant if cost.text + cost.thinking == 0 && cost.calls > 0 => &mut tally.tool_calls,
            Role::Assistant => &mut tally.assistant,
            Role::Tool => &mut tally.tool_results,
        };
        let thinking = if self.loses_thinking() { 0 } else { cost.thinking };
        // Each result has a frame of its own, also where several share a message.
        *own += Size { tokens: cost.text + thinking, frames: self.answers.len().max(1) as u64 };
        tally
    }

    pub fn size(&self) -> Size {
        self.tally().total()
    }

    /// The message as it stands in the context, if that differs from the original.
    pub fn edited(&self, format: Format, message: &Message) -> Option<Value> {
        if !(self.loses_thinking() || self.hint_moved || self.answers.iter().any(|answer| answer.cleared)) {
            return None;
        }
        let mut value = message.value();
        for (index, answer) in self.answers.iter().enumerate().filter(|(_, answer)| answer.cleared) {
            format.clear_result(
                &mut value,
                index,
                &placeholder(answer.tool.as_deref().unwrap_or("tool"), self.header.id),
            );
        }
        if self.loses_thinking() {
            format::drop_thinking(&mut value);
        }
        if self.hint_moved {
            format::drop_cache_hints(&mut value);
        }
        Some(value)
    }
}
