//! The state that a conversation's entries add up to.

use std::collections::VecDeque;
use std::sync::Arc;

use super::adapter_records::AdapterState;
use super::agent_request::AgentRequests;
use super::fork_files::{ForkOrigin, WrittenForkRecords};
use super::history::History;
use super::meter::{Meter, ReportedMessages};
use super::revision::Revision;
use super::rewrites::{AgentRewrite, RewriteStack};
use super::user_edits::UserEdits;
use super::{
    AgentWindow, Compaction, CompactionId, ContextMessage, ConversationOptions, ConversationSource, LogEntry,
    MessageFlag, MessageHeader, MessageId, Pin, PinId, Preview, PreviewId, RawSize, RewriteInAgent, SummarisedSpan,
    TokensByRole, Workflow,
};
use crate::format::{Format, Role, UsageReport};

/// Older previews count as stale.
const KEPT_PREVIEWS: usize = 16;

#[derive(Debug, Clone, Default)]
pub struct Conversation {
    pub format: Option<Format>,
    pub source: ConversationSource,
    pub title: Option<String>,
    pub options: ConversationOptions,
    pub workflow: Workflow,
    pub pins: Vec<Pin>,
    pub previews: VecDeque<Arc<Preview>>,
    pub history: History,
    pub rewrites: RewriteStack,
    pub meter: Meter,
    /// The size of the context.
    pub tokens_by_role: TokensByRole,
    /// Counts how often the context was rewritten.
    pub generation: u64,
    /// The user has undone a compaction and has not written since.
    pub just_undone: bool,
    pub last_ids: LastIssuedIds,
    pub adapter: AdapterState,
    /// Set if this is a fork.
    pub origin: Option<Arc<ForkOrigin>>,
    pub forks: WrittenForkRecords,
    /// The window that an agent's file states.
    pub observed_window: Option<u64>,
    /// The windows with which an agent may be running the model, smallest first.
    pub agent_windows: Vec<AgentWindow>,
    pub(super) observed_model: Option<String>,
    leading_system: Vec<ContextMessage>,
    /// The number of messages that the last usage report covered.
    pub(super) reported_through: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct LastIssuedIds {
    pub message: MessageId,
    pub compaction: CompactionId,
    pub pin: PinId,
    pub preview: PreviewId,
}

/// One element of the list that the model gets.
#[derive(Debug, Clone, Copy)]
pub enum ContextItem<'a> {
    Summary(&'a Compaction),
    Message(&'a ContextMessage),
}

impl ContextItem<'_> {
    pub fn message_id(self) -> Option<MessageId> {
        match self {
            Self::Message(message) => Some(message.header.id),
            Self::Summary(_) => None,
        }
    }
}

impl Conversation {
    pub fn model(&self) -> Option<&str> {
        self.options.model.as_deref().or(self.observed_model.as_deref())
    }

    pub fn used(&self) -> u64 {
        self.meter.used(self.tokens_by_role.total())
    }

    /// A copy of only what decides the window.
    pub fn outline(&self) -> Self {
        Self {
            source: self.source.clone(),
            options: self.options.clone(),
            meter: self.meter.clone(),
            adapter: AdapterState { window: self.adapter.window.clone(), ..AdapterState::default() },
            agent_windows: self.agent_windows.clone(),
            observed_model: self.observed_model.clone(),
            ..Self::default()
        }
    }

    /// What [`Self::used`] would be after `entry`.
    pub fn used_after(&self, entry: LogEntry) -> u64 {
        let mut trial = self.clone();
        trial.apply(entry);
        trial.used()
    }

    /// The position of the first message that no summary covers.
    pub fn cut(&self) -> usize {
        self.rewrites.cut()
    }

    pub fn unsummarised(&self) -> &[ContextMessage] {
        self.history.from(self.cut())
    }

    /// What the user changed in earlier summaries.
    pub fn user_edits(&self) -> &UserEdits {
        self.rewrites.summary().map_or(&self.adapter.edits, |summary| &summary.edits)
    }

    pub fn leading_system(&self) -> &[ContextMessage] {
        &self.leading_system
    }

    /// What the model gets, in order.
    pub fn context(&self) -> impl Iterator<Item = ContextItem<'_>> {
        let (before_summary, in_tail) = self.rewrites.opening_by_place();
        let tail = self.unsummarised();
        // A system message in the tail must follow a user's message, and precede a reply or nothing.
        let first_reply = tail.iter().position(|message| message.header.is_reply() && message.in_context());
        let before_reply = &tail[..first_reply.unwrap_or(tail.len())];
        let last_user = before_reply.iter().rposition(|message| matches!(message.header.role, Role::User | Role::Tool));
        let (requests, rest) = tail.split_at(last_user.map_or(0, |index| index + 1));
        let head = self.leading_system.iter().chain(before_summary).map(ContextItem::Message);
        let tail = requests.iter().chain(in_tail).chain(rest).filter(|message| message.in_context());
        head.chain(self.rewrites.summary().map(ContextItem::Summary)).chain(tail.map(ContextItem::Message))
    }

    /// The first `cut` messages, as they are now.
    pub fn span(&self, cut: usize) -> Option<SummarisedSpan> {
        let summary_in_force = self.rewrites.summary().map(|summary| summary.meta.id);
        let revision = Revision::new(self.history.hash(cut)?, summary_in_force, self.rewrites.agent_compactions());
        Some(SummarisedSpan { cut, through: self.history.last_before(cut)?.id, revision })
    }

    /// The one test of staleness: whether a summary of `span` still stands for this history.
    pub fn is_current(&self, span: SummarisedSpan) -> bool {
        match span.revision {
            Revision::WholeSpan(_) => self.span(span.cut) == Some(span),
            Revision::LastMessage(fingerprint) => {
                let last = self.history.last_before(span.cut);
                last.is_some_and(|last| last.id == span.through && last.fingerprint == fingerprint)
            }
        }
    }

    /// Frees the memory of summarised messages before `limit`, leaving only their stubs.
    pub fn release(&mut self, limit: usize) {
        let position = self.cut().min(limit);
        if position > self.history.released() {
            self.history.release_before(position);
            self.rewrites.release_before(position);
        }
    }

    /// False if the entry needs messages that were released. The log must then be replayed.
    pub fn can_apply(&self, entry: &LogEntry) -> bool {
        entry.reopens().is_none_or(|position| position >= self.history.released())
    }

    pub fn apply(&mut self, entry: LogEntry) {
        match entry {
            LogEntry::Opened { format, source } => {
                self.meter.has_unlogged_text = source.is_agent();
                (self.format, self.source) = (Some(format), source);
            }
            // The first release stored titles as they were written.
            LogEntry::Title(title) => self.title = Some(crate::secrets::mask(&title).into_owned()),
            LogEntry::Observed { model, window, agent_windows } => self.observe(model, window, agent_windows),
            LogEntry::System(headers) => {
                self.note_message_ids(&headers);
                self.leading_system = headers.into_iter().map(ContextMessage::new).collect();
                self.meter.edited();
                self.rebuild_derived();
            }
            LogEntry::Message(header) => {
                self.just_undone &= !header.is(MessageFlag::UserWords);
                self.note_message_ids([&header]);
                self.tokens_by_role += self.history.push(header).tokens_by_role();
            }
            LogEntry::Report { report, through, current } => _ = self.take_report(report, through, current),
            LogEntry::HintsMoved(ids) => {
                for message in self.leading_system.iter_mut().chain(self.history.range_mut(0, usize::MAX)) {
                    message.hint_moved |= ids.contains(&message.header.id);
                }
            }
            LogEntry::Updated { options, workflow } => {
                let model_changed = options.model != self.options.model;
                (self.options, self.workflow) = (options, workflow);
                if model_changed {
                    self.meter.set_model(self.options.model.as_deref().or(self.observed_model.as_deref()));
                }
            }
            LogEntry::Pinned(pin) => {
                self.last_ids.pin = self.last_ids.pin.max(pin.id);
                // An agent's file lists the pins of our last summary, and the store has them too.
                self.pins.retain(|listed| listed.id != pin.id);
                self.pins.insert(self.pins.partition_point(|earlier| earlier.id < pin.id), pin);
            }
            LogEntry::Unpinned(id) => {
                self.last_ids.pin = self.last_ids.pin.max(id);
                self.pins.retain(|pin| pin.id != id);
            }
            LogEntry::Previewed(preview) => self.take_preview(preview),
            LogEntry::Compacted(mut compaction) => {
                if let Some(span) = self.moved_version_1_span(compaction.span) {
                    Arc::make_mut(&mut compaction).span = span;
                }
                self.last_ids.compaction = self.last_ids.compaction.max(compaction.meta.id);
                if self.is_on_branch(compaction.meta.last_message, compaction.meta.agent_compactions)
                    && self.is_current(compaction.span)
                {
                    self.rewrites.push_summary(compaction, &self.history);
                    self.meter.summarised();
                    self.context_rewritten();
                }
            }
            LogEntry::Cleared(microcompaction) => {
                self.last_ids.compaction = self.last_ids.compaction.max(microcompaction.meta.id);
                if self.is_on_branch(microcompaction.meta.last_message, microcompaction.meta.agent_compactions) {
                    self.rewrites.push_microcompaction(microcompaction, &self.history);
                    self.context_rewritten();
                }
            }
            LogEntry::Replaced { opening, kept } => {
                self.note_message_ids(&opening);
                let record = AgentRewrite {
                    number: Some(self.rewrites.agent_compactions() + 1),
                    ..self.begin_agent_rewrite(opening.iter().map(|header| header.id).collect())
                };
                let time = opening.last().and_then(|header| header.time).unwrap_or(record.time);
                // The agent's summary takes the place of ours, and the user's edits outlast both.
                self.adapter.edits = self.user_edits().clone();
                self.rewrites.push_agent_compaction(opening, &kept, &self.history);
                self.context_rewritten();
                self.meter.agent_compacted(self.tokens_by_role.total());
                self.rewrites.record_agent_rewrite(AgentRewrite { time, tokens_after: self.used(), ..record });
                self.hand_context_to_agent();
            }
            LogEntry::ClearedByAgent(results) => {
                let record = self.begin_agent_rewrite(results.iter().map(|result| result.message).collect());
                self.rewrites.push_agent_clearing(results, &self.history);
                self.context_rewritten();
                self.rewrites.record_agent_rewrite(AgentRewrite { tokens_after: self.used(), ..record });
                self.hand_context_to_agent();
            }
            LogEntry::HandedToAgent(rewrite) => {
                self.last_ids.compaction = self.last_ids.compaction.max(rewrite.meta().id);
                self.adapter.requests.note_handed_to_agent(rewrite.meta().id);
                if let RewriteInAgent::Full { edits, .. } = &*rewrite {
                    self.adapter.edits.clone_from(edits);
                }
            }
            LogEntry::WindowReported(window) => self.adapter.window = Some(window),
            LogEntry::Requested(request) => self.adapter.requests.push(request),
            LogEntry::RequestAdvanced { id, state } => self.adapter.requests.set_state(&id, state),
            LogEntry::Undone { ids, .. } => {
                self.rewrites.undo(&ids, &mut self.history);
                self.just_undone = true;
                self.context_rewritten();
            }
            LogEntry::Rewound { length, .. } => self.rewind(length),
            LogEntry::WentBack { keep, keep_thinking, last_message, agent_compactions, .. } => {
                if self.is_on_branch(last_message, agent_compactions) {
                    self.rewrites.go_back(keep, keep_thinking, &mut self.history);
                    self.context_rewritten();
                }
            }
            LogEntry::SummaryRefreshed(compaction) => {
                self.rewrites.refresh_summary(compaction);
                self.rebuild_derived();
            }
            LogEntry::Forked { origin, .. } => {
                self.origin = origin;
                // A request is for the session in which it was made.
                self.adapter.requests = AgentRequests::default();
                self.hand_context_to_agent();
            }
            LogEntry::ForkWritten(file) => self.forks.note_written(file),
            LogEntry::ForkRemoved(conversation) => self.forks.note_removed(&conversation),
            LogEntry::IdsUsed { compaction, preview } => {
                self.last_ids.compaction = self.last_ids.compaction.max(compaction);
                self.last_ids.preview = self.last_ids.preview.max(preview);
            }
            LogEntry::Numbered(update) if update.follows_edit => self.forks.note_edit(),
            LogEntry::Followed { .. } | LogEntry::Numbered(_) | LogEntry::ForkDiscarded => {}
        }
    }

    fn begin_agent_rewrite(&self, messages: Vec<MessageId>) -> AgentRewrite {
        AgentRewrite {
            messages,
            has_earlier_messages: self.history.len() > 0,
            time: self.unsummarised().last().and_then(|message| message.header.time).unwrap_or(0),
            tokens_before: self.used(),
            ..AgentRewrite::default()
        }
    }

    /// Format version 1 missed some messages of an agent's file, so the end of its span may now have another position.
    fn moved_version_1_span(&self, span: SummarisedSpan) -> Option<SummarisedSpan> {
        if matches!(span.revision, Revision::WholeSpan(_)) || self.is_current(span) {
            return None;
        }
        Some(SummarisedSpan { cut: self.history.position(span.through)? + 1, ..span })
    }

    fn note_message_ids<'a>(&mut self, headers: impl IntoIterator<Item = &'a MessageHeader>) {
        for header in headers {
            self.last_ids.message = self.last_ids.message.max(header.id);
        }
    }

    fn observe(&mut self, model: Option<String>, window: Option<u64>, agent_windows: Vec<AgentWindow>) {
        if model.is_some() && model != self.observed_model {
            self.observed_model = model;
            (self.observed_window, self.agent_windows) = (None, Vec::new());
            self.meter.set_model(self.options.model.as_deref().or(self.observed_model.as_deref()));
        }
        self.observed_window = window.or(self.observed_window);
        if !agent_windows.is_empty() {
            self.agent_windows = agent_windows;
        } else if let Some(tokens) = window {
            self.agent_windows = vec![AgentWindow { tokens, stated: true, compacts_at: None }];
        }
    }

    /// Returns the position of the reply to which this adds hidden thinking, and the tokens that it adds.
    pub(super) fn take_report(&mut self, report: UsageReport, through: usize, current: bool) -> Option<(usize, u64)> {
        if through < self.cut() {
            return None;
        }
        let newer = self.history.from(through);
        let all = self.tokens_by_role.total() - newer.iter().map(ContextMessage::size).sum();
        let start = self.cut().max(self.reported_through.min(through.saturating_sub(1)));
        let unreported = self.history.range_mut(start, through);
        let before_reply = unreported.iter().rposition(|message| message.header.role != Role::Assistant);
        let reply = &mut unreported[before_reply.map_or(0, |index| index + 1)..];
        let reply_size = reply.iter().map(ContextMessage::size).sum();
        let thinker = reply.iter().position(ContextMessage::holds_thinking);
        let messages = ReportedMessages { all, reply: reply_size, reply_holds_thinking: thinker.is_some() };
        let hidden_thinking = self.meter.take_report(report, messages, current);
        self.reported_through = through;
        let thinker = thinker?;
        reply[thinker].hidden_thinking += hidden_thinking;
        self.tokens_by_role.assistant.exact += hidden_thinking;
        Some((through - reply.len() + thinker, hidden_thinking))
    }

    fn take_preview(&mut self, mut preview: Arc<Preview>) {
        self.last_ids.preview = preview.id;
        // A preview of format version 1 has no revision. It gets one here, where the replay has
        // reached the state that the preview was made from.
        if let Some(base) = preview.version_1_base {
            if let Some(span) = self.moved_version_1_span(preview.span) {
                Arc::make_mut(&mut preview).span = span;
            }
            let in_force = (self.cut(), self.rewrites.summary().map(|summary| summary.meta.id));
            match self.span(preview.span.cut) {
                Some(span) if base == in_force && self.is_current(preview.span) => {
                    Arc::make_mut(&mut preview).span = span;
                }
                _ => return,
            }
        }
        self.previews.push_front(preview);
        self.previews.truncate(KEPT_PREVIEWS);
    }

    /// A followed agent may have rewound or compacted since we made a rewrite, which voids it.
    fn is_on_branch(&self, last_message: MessageId, agent_compactions: usize) -> bool {
        agent_compactions == self.rewrites.agent_compactions() && self.history.position(last_message).is_some()
    }

    /// The context as it is now stands in an agent's file. Only a fork can undo its rewrites, and the
    /// agent's next report is about this context.
    fn hand_context_to_agent(&mut self) {
        self.rewrites.make_permanent();
        self.meter.expect_current_reports();
    }

    fn rewind(&mut self, length: usize) {
        self.history.truncate(length);
        if self.rewrites.rewind(length) {
            self.generation += 1;
            self.meter.expect_current_reports();
        }
        self.meter.edited();
        self.rebuild_derived();
    }

    fn context_rewritten(&mut self) {
        let size_before = self.tokens_by_role.total();
        self.rebuild_derived();
        self.generation += 1;
        self.meter.rewritten(size_before, self.tokens_by_role.total());
    }

    fn rebuild_derived(&mut self) {
        self.rewrites.mark_edits(&mut self.history);
        let mut tokens = TokensByRole::default();
        for item in self.context() {
            match item {
                ContextItem::Summary(summary) => tokens.summary += RawSize::of_text(summary.summary_tokens, 1),
                ContextItem::Message(message) => tokens += message.tokens_by_role(),
            }
        }
        self.tokens_by_role = tokens;
    }
}
