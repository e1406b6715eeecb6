//! A message's place in the context, with what rewrites have done to it.

use std::sync::Arc;

use serde_json::Value;

use super::{MessageFlag, MessageHeader, MessageId, RawSize, TokensByRole, placeholder};
use crate::format::{self, Fingerprint, Format, Message, Role};

#[derive(Debug, Clone)]
pub struct ContextMessage {
    /// Shared between the clones of a conversation.
    pub header: Arc<MessageHeader>,
    /// One for each result.
    pub results: Vec<ResultState>,
    /// The position of the earliest message that this one answers or continues.
    pub first_needed: Option<usize>,
    pub(super) edits: OmissionFlags,
    /// The model wrote it after a rewrite that has since been undone, so its signed thinking is invalid.
    pub(super) follows_undone_rewrite: bool,
    pub(super) hint_moved: bool,
    /// The tokens of thinking that the provider's output count shows and the text does not.
    pub(super) hidden_thinking: u64,
}

#[derive(Debug, Clone, Default)]
pub struct ResultState {
    /// The name of the tool. It is unknown where the call is not in the conversation.
    pub tool: Option<Arc<str>>,
    pub cleared: bool,
    /// The tokens that it may take, if a compaction has shortened it.
    pub shortened_to: Option<u64>,
    /// A program that the model wrote made the call, and needs the result whole.
    pub goes_to_program: bool,
}

impl ResultState {
    pub(super) fn is_replaced(&self) -> bool {
        self.cleared || self.shortened_to.is_some()
    }
}

/// What the rewrites in force do to a message.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct OmissionFlags {
    pub without_thinking: bool,
    pub left_out: bool,
}

/// All that stays in memory of a summarised message.
#[derive(Debug, Clone, Copy)]
pub struct MessageStub {
    pub id: MessageId,
    pub fingerprint: Fingerprint,
    /// A host may leave it out of a sync, and that does not count as a rewind.
    pub optional: bool,
    pub leads_reply: bool,
}

impl ContextMessage {
    pub(super) fn new(header: MessageHeader) -> Self {
        let results = vec![ResultState::default(); header.results.len()];
        let header = Arc::new(header);
        Self {
            header,
            results,
            first_needed: None,
            edits: OmissionFlags::default(),
            follows_undone_rewrite: false,
            hint_moved: false,
            hidden_thinking: 0,
        }
    }

    pub(super) fn stub(&self) -> MessageStub {
        let header = &self.header;
        let leads_reply = header.is(MessageFlag::LeadsReply);
        let optional =
            leads_reply || self.is_left_out() || header.is(MessageFlag::OnlyThinks) || header.is(MessageFlag::Unsent);
        MessageStub { id: header.id, fingerprint: header.fingerprint, optional, leads_reply }
    }

    /// Whether the message holds thinking, readable or not, that the model gets again.
    pub(super) fn holds_thinking(&self) -> bool {
        let header = &self.header;
        let thinks =
            header.cost.thinking > 0 || header.is(MessageFlag::SignedThinking) || header.is(MessageFlag::LeadsReply);
        thinks && self.in_context() && !self.loses_thinking() && !header.is(MessageFlag::Unsent)
    }

    fn is_left_out(&self) -> bool {
        self.edits.left_out || self.header.is(MessageFlag::OutOfContext)
    }

    pub(super) fn loses_thinking(&self) -> bool {
        self.header.is(MessageFlag::SignedThinking) && (self.edits.without_thinking || self.follows_undone_rewrite)
    }

    /// False also for a message that dropping its thinking would leave empty.
    pub fn in_context(&self) -> bool {
        !(self.is_left_out() || (self.loses_thinking() && self.header.is(MessageFlag::OnlyThinks)))
    }

    /// The tokens that clearing the `index`th result would free, if it can be cleared.
    pub fn saving(&self, index: usize) -> Option<u64> {
        let (header, result) = (self.header.results.get(index)?, self.results.get(index)?);
        let tool = result.tool.as_deref().filter(|_| header.clearable && !result.cleared && self.in_context())?;
        let saving = self.result_tokens(index).checked_sub(self.placeholder_tokens(result))?;
        (saving > 0 && header.length > placeholder::cleared_length(tool, self.header.id) as u64).then_some(saving)
    }

    /// The size of the `index`th result as it stands in the context.
    pub fn result_tokens(&self, index: usize) -> u64 {
        match &self.results[index] {
            result if result.cleared => self.placeholder_tokens(result),
            ResultState { shortened_to: Some(tokens), .. } => *tokens,
            _ => self.header.cost.results.get(index).copied().unwrap_or(0),
        }
    }

    pub fn can_shorten(&self, index: usize) -> bool {
        let (header, result) = (&self.header.results[index], &self.results[index]);
        (header.clearable || header.only_shortenable) && !result.cleared && !result.goes_to_program && self.in_context()
    }

    /// An estimate. Counting would be too slow, since every rewrite sums this for the whole context.
    fn placeholder_tokens(&self, result: &ResultState) -> u64 {
        const FIXED_WORDS: u64 = 10;
        let name = result.tool.as_deref().map_or(0, str::len) as u64;
        FIXED_WORDS + name.div_ceil(6) + u64::from(self.header.id.0.max(1).ilog10() / 3 + 1)
    }

    pub fn tokens_by_role(&self) -> TokensByRole {
        let mut tokens = TokensByRole::default();
        if !self.in_context() || self.header.is(MessageFlag::Unsent) {
            return tokens;
        }
        let cost = &self.header.cost;
        tokens.tool_calls.tokens = cost.calls;
        tokens.tool_results.tokens = (0..self.results.len()).map(|index| self.result_tokens(index)).sum();
        let own = match self.header.role {
            _ if self.header.is(MessageFlag::Summary) => &mut tokens.summary,
            _ if self.header.is(MessageFlag::Lasting) => &mut tokens.system,
            Role::System => &mut tokens.system,
            Role::User => &mut tokens.user,
            Role::Assistant if cost.text + cost.thinking == 0 && cost.calls > 0 => &mut tokens.tool_calls,
            Role::Assistant => &mut tokens.assistant,
            Role::Tool => &mut tokens.tool_results,
        };
        let (thinking, hidden) = if self.loses_thinking() { (0, 0) } else { (cost.thinking, self.hidden_thinking) };
        // Each result has a frame of its own, also where several share a message.
        *own += RawSize::of_text(cost.text + thinking, self.results.len().max(1) as u64);
        cost.media.iter().filter(|media| media.result.is_none()).for_each(|media| own.set_apart(media));
        let is_whole = |index: usize| self.results.get(index).is_some_and(|result| !result.is_replaced());
        for media in cost.media.iter().filter(|media| media.result.is_some_and(is_whole)) {
            tokens.tool_results.set_apart(media);
        }
        tokens.assistant.exact += hidden;
        tokens
    }

    pub fn size(&self) -> RawSize {
        self.tokens_by_role().total()
    }

    /// What stands in the context for the `index`th result, if it was cleared or shortened.
    pub fn replacement_text(&self, index: usize, message: &Message) -> Option<String> {
        let (state, id) = (self.results.get(index)?, self.header.id);
        if state.cleared {
            return Some(placeholder::cleared(state.tool.as_deref().unwrap_or("tool"), id));
        }
        let (budget, tokens) = (state.shortened_to?, *self.header.cost.results.get(index)?);
        Some(placeholder::shortened(&message.view.results.get(index)?.text, tokens, budget, id))
    }

    /// The message as it stands in the context, if that differs from the original.
    pub fn edited(&self, format: Format, message: &Message) -> Option<Value> {
        if !(self.loses_thinking() || self.hint_moved || self.results.iter().any(ResultState::is_replaced)) {
            return None;
        }
        let mut value = message.value();
        for index in 0..self.results.len() {
            if let Some(text) = self.replacement_text(index, message) {
                format.replace_result(&mut value, index, &text);
            }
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
