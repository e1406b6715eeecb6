//! The rewrites in force. A rewrite is a full compaction or a microcompaction, ours or an agent's.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::context_message::OmissionFlags;
use super::history::History;
use super::{
    Compaction, CompactionId, ContextMessage, LogEntry, MessageHeader, MessageId, Microcompaction,
    ResultClearedByAgent, ShortenedResult,
};
use crate::format::Fingerprint;

#[derive(Debug, Clone, Default)]
pub struct RewriteStack {
    /// Oldest first.
    stack: Vec<Rewrite>,
    /// This many at the bottom of the stack are part of an agent's file, and so cannot be undone.
    permanent: usize,
    /// Rewrites that are part of an agent's file were taken back, which only a fork can carry out.
    went_back: bool,
    /// The model wrote the latest messages after one of those, so their signed thinking is invalid.
    went_back_drops_thinking: bool,
    agent_compactions: usize,
    agent_opening: Vec<MessageId>,
    by_agent: Vec<AgentRewrite>,
    past_openings: Vec<ContextOpening>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RewriteAuthor {
    Ours(CompactionId),
    /// The agent's file shows it, whoever worked it out. This is its index in [`RewriteStack::by_agent`].
    Agent(usize),
}

/// A compaction or a clearing of results that an agent's file shows.
#[derive(Debug, Clone, Default)]
pub struct AgentRewrite {
    /// Counts the agent's compactions from 1. A clearing has none.
    pub number: Option<usize>,
    /// The messages with which a compaction began the context, or those whose results were cleared.
    pub messages: Vec<MessageId>,
    /// False if the file begins with the compaction, so that there is nothing to go back to.
    pub has_earlier_messages: bool,
    pub time: i64,
    pub tokens_before: u64,
    pub tokens_after: u64,
}

#[derive(Debug, Clone)]
struct Rewrite {
    author: RewriteAuthor,
    /// Only a full compaction has a cut.
    cut: Option<usize>,
    /// The first message that it changed, or the first that follows its summary.
    from: usize,
    /// The length of the history when it was made.
    end: usize,
    /// Whether the messages from `from` to `end` lose their thinking.
    drops_thinking: bool,
    /// The messages from this position on keep it all the same.
    thinking_kept_from: Option<usize>,
    effect: RewriteEffect,
}

impl Rewrite {
    fn id(&self) -> Option<CompactionId> {
        match self.author {
            RewriteAuthor::Ours(id) => Some(id),
            RewriteAuthor::Agent(_) => None,
        }
    }
}

#[derive(Debug, Clone)]
enum RewriteEffect {
    Summary {
        compaction: Arc<Compaction>,
        kept_system: Vec<ContextMessage>,
    },
    AgentCompaction {
        opening: Vec<ContextMessage>,
        kept: FxHashSet<MessageId>,
    },
    Microcompaction(Arc<Microcompaction>),
    AgentClearing(Vec<ResultClearedByAgent>),
    /// A later summary covers all that this rewrite touched, so its details were dropped from memory.
    Released,
}

/// The messages with which a context began after a full compaction. A host may send them back in
/// a sync long afterwards, so every opening is remembered.
#[derive(Debug, Clone)]
pub(super) struct ContextOpening {
    pub kept_system: Vec<(MessageId, Fingerprint)>,
    pub kept_system_in_tail: bool,
    pub messages: Vec<(String, Fingerprint)>,
    /// The position at which the history went on after the opening.
    pub cut: usize,
    /// The message just before that position.
    pub through: Option<MessageId>,
}

impl RewriteStack {
    /// The position of the first message that no summary covers.
    pub fn cut(&self) -> usize {
        self.last_full().and_then(|rewrite| rewrite.cut).unwrap_or(0)
    }

    /// Our summary, if the last full compaction is ours.
    pub fn summary(&self) -> Option<&Compaction> {
        match &self.last_full()?.effect {
            RewriteEffect::Summary { compaction, .. } => Some(compaction),
            _ => None,
        }
    }

    /// The messages that the last full compaction added to the tail. Our summary is not among them.
    pub fn opening(&self) -> &[ContextMessage] {
        match self.last_full().map(|rewrite| &rewrite.effect) {
            Some(RewriteEffect::Summary { kept_system, .. }) => kept_system,
            Some(RewriteEffect::AgentCompaction { opening, .. }) => opening,
            _ => &[],
        }
    }

    /// The opening of the agent's last own compaction, also where a later summary covers it.
    pub fn agent_opening(&self) -> &[MessageId] {
        &self.agent_opening
    }

    /// The system messages that our summary kept, split into those that stand before it and
    /// those that stand in the tail. An agent's own opening counts as the first kind.
    pub(super) fn opening_by_place(&self) -> (&[ContextMessage], &[ContextMessage]) {
        match self.summary() {
            Some(summary) if summary.kept_system_in_tail => (&[], self.opening()),
            _ => (self.opening(), &[]),
        }
    }

    pub(super) fn past_openings(&self) -> &[ContextOpening] {
        &self.past_openings
    }

    /// All that the agent's file shows, also those that are no longer in force.
    pub fn by_agent(&self) -> &[AgentRewrite] {
        &self.by_agent
    }

    /// The rewrites in force, oldest first.
    pub fn authors(&self) -> impl ExactSizeIterator<Item = RewriteAuthor> {
        self.stack.iter().map(|rewrite| rewrite.author)
    }

    /// Whether the context differs from the one in the agent's file.
    pub fn are_pending(&self) -> bool {
        self.went_back || self.stack.len() > self.permanent
    }

    pub fn went_back(&self) -> bool {
        self.went_back
    }

    /// The cut that is in force if only the first `keep` rewrites stay.
    pub fn cut_of_first(&self, keep: usize) -> usize {
        self.stack.iter().take(keep).filter_map(|rewrite| rewrite.cut).next_back().unwrap_or(0)
    }

    /// True if the last full compaction is the agent's, and the model has not replied since.
    pub fn agent_has_just_compacted(&self, history: &History) -> bool {
        self.last_full().is_some_and(|last| {
            last.id().is_none() && !history.from(last.end).iter().any(|message| message.header.is_reply())
        })
    }

    pub fn full_compactions(&self) -> usize {
        self.stack.iter().filter(|rewrite| rewrite.cut.is_some()).count()
    }

    /// How often the agent has compacted by itself.
    pub fn agent_compactions(&self) -> usize {
        self.agent_compactions
    }

    /// Our compactions that are in force, oldest first.
    pub fn in_force(&self) -> impl Iterator<Item = CompactionId> {
        self.stack.iter().filter_map(|rewrite| rewrite.id())
    }

    pub fn undoable(&self) -> Vec<CompactionId> {
        self.stack.iter().skip(self.permanent).filter_map(|rewrite| rewrite.id()).collect()
    }

    pub fn undo_entry(&self, ids: Vec<CompactionId>) -> LogEntry {
        let staying = self.stack.iter().filter(|rewrite| rewrite.id().is_none_or(|id| !ids.contains(&id)));
        LogEntry::Undone { cut: staying.filter_map(|rewrite| rewrite.cut).next_back().unwrap_or(0), ids }
    }

    pub(super) fn rewind_entry(&self, length: usize) -> LogEntry {
        let mut cuts = self.stack.iter().filter_map(|rewrite| rewrite.cut);
        LogEntry::Rewound { length, cut: cuts.rfind(|cut| *cut <= length).unwrap_or(0) }
    }

    fn last_full(&self) -> Option<&Rewrite> {
        self.stack.iter().rfind(|rewrite| rewrite.cut.is_some())
    }

    pub(super) fn push_summary(&mut self, compaction: Arc<Compaction>, history: &History) {
        let Compaction { meta, span, .. } = &*compaction;
        self.past_openings.push(ContextOpening {
            kept_system: compaction.kept_system.iter().map(|header| (header.id, header.fingerprint)).collect(),
            kept_system_in_tail: compaction.kept_system_in_tail,
            messages: vec![(meta.id.to_string(), compaction.summary_fingerprint)],
            cut: span.cut,
            through: Some(span.through),
        });
        let kept_system = compaction.kept_system.iter().cloned().map(ContextMessage::new).collect();
        self.stack.push(Rewrite {
            author: RewriteAuthor::Ours(meta.id),
            cut: Some(span.cut),
            from: span.cut,
            end: history.len(),
            drops_thinking: !meta.keep_thinking,
            thinking_kept_from: meta.thinking_kept_from,
            effect: RewriteEffect::Summary { compaction, kept_system },
        });
    }

    pub(super) fn push_microcompaction(&mut self, microcompaction: Arc<Microcompaction>, history: &History) {
        let first_cleared = microcompaction.results.first().and_then(|(id, _)| history.position(*id));
        self.stack.push(Rewrite {
            author: RewriteAuthor::Ours(microcompaction.meta.id),
            cut: None,
            from: first_cleared.unwrap_or(history.len()),
            end: history.len(),
            drops_thinking: !microcompaction.meta.keep_thinking,
            thinking_kept_from: microcompaction.meta.thinking_kept_from,
            effect: RewriteEffect::Microcompaction(microcompaction),
        });
    }

    pub(super) fn push_agent_compaction(&mut self, opening: Vec<MessageHeader>, kept: &[MessageId], history: &History) {
        let end = history.len();
        let kept: FxHashSet<MessageId> = kept.iter().copied().collect();
        // Kept messages are near the end, and a long history has many compactions.
        let newest_first = history.from(0).iter().rev().zip((0..end).rev());
        let first_kept = newest_first.filter(|(message, _)| kept.contains(&message.header.id)).take(kept.len()).last();
        let cut = first_kept.map_or(end, |(_, position)| position);
        self.agent_opening = opening.iter().map(|header| header.id).collect();
        self.agent_compactions += 1;
        self.past_openings.push(ContextOpening {
            kept_system: Vec::new(),
            kept_system_in_tail: false,
            messages: opening.iter().map(|header| (header.id.to_string(), header.fingerprint)).collect(),
            cut,
            through: history.last_before(cut).map(|stub| stub.id),
        });
        let opening = opening.into_iter().map(ContextMessage::new).collect();
        let effect = RewriteEffect::AgentCompaction { opening, kept };
        self.stack.push(Rewrite {
            author: RewriteAuthor::Agent(self.by_agent.len()),
            cut: Some(cut),
            from: cut,
            end,
            drops_thinking: false,
            thinking_kept_from: None,
            effect,
        });
    }

    pub(super) fn push_agent_clearing(&mut self, results: Vec<ResultClearedByAgent>, history: &History) {
        self.stack.push(Rewrite {
            author: RewriteAuthor::Agent(self.by_agent.len()),
            cut: None,
            from: results.first().and_then(|result| history.position(result.message)).unwrap_or(history.len()),
            end: history.len(),
            drops_thinking: false,
            thinking_kept_from: None,
            effect: RewriteEffect::AgentClearing(results),
        });
    }

    /// Describes the agent's rewrite that was pushed last.
    pub(super) fn record_agent_rewrite(&mut self, rewrite: AgentRewrite) {
        self.by_agent.push(rewrite);
    }

    /// Pending rewrites are applied after all of a followed file's messages. So this extends them over the messages
    /// from `position` on, which the file has gained since.
    pub(super) fn extend_pending(&mut self, history: &mut History, position: usize) {
        let mut drops_thinking = false;
        for rewrite in &mut self.stack[self.permanent..] {
            rewrite.end = history.len();
            drops_thinking |= rewrite.drops_thinking && rewrite.thinking_kept_from.is_none();
        }
        for message in history.range_mut(position, usize::MAX) {
            message.edits.without_thinking = drops_thinking;
            message.follows_undone_rewrite = self.went_back_drops_thinking;
        }
    }

    pub(super) fn make_permanent(&mut self) {
        self.went_back_drops_thinking = false;
        (self.permanent, self.went_back) = (self.stack.len(), false);
    }

    pub(super) fn refresh_summary(&mut self, refreshed: Arc<Compaction>) {
        let rewrite = self.stack.iter_mut().rfind(|rewrite| rewrite.id() == Some(refreshed.meta.id));
        if let Some(RewriteEffect::Summary { compaction, .. }) = rewrite.map(|rewrite| &mut rewrite.effect) {
            *compaction = refreshed;
        }
    }

    pub(super) fn go_back(&mut self, keep: usize, keep_thinking: bool, history: &mut History) {
        let first_undone = self.stack.drain(keep.min(self.stack.len())..).next();
        if let Some(rewrite) = first_undone.filter(|_| !keep_thinking) {
            self.went_back_drops_thinking = true;
            for message in history.range_mut(rewrite.end, usize::MAX) {
                message.follows_undone_rewrite = true;
            }
        }
        (self.permanent, self.went_back) = (self.permanent.min(keep), true);
        let last_by_agent = self.stack.iter().rev().find_map(|rewrite| match rewrite.author {
            RewriteAuthor::Agent(index) if rewrite.cut.is_some() => self.by_agent.get(index),
            _ => None,
        });
        self.agent_opening = last_by_agent.map_or_else(Vec::new, |rewrite| rewrite.messages.clone());
    }

    pub(super) fn undo(&mut self, ids: &[CompactionId], history: &mut History) {
        let is_undone = |rewrite: &mut Rewrite| rewrite.id().is_some_and(|id| ids.contains(&id));
        for rewrite in self.stack.extract_if(.., is_undone).filter(|rewrite| rewrite.drops_thinking) {
            for message in history.range_mut(rewrite.end, usize::MAX) {
                message.follows_undone_rewrite = true;
            }
        }
    }

    /// Removes the rewrites that a history of `length` messages no longer supports, and returns
    /// whether there were any.
    pub(super) fn rewind(&mut self, length: usize) -> bool {
        let count_before = self.stack.len();
        // A summary needs all that it covers, and a microcompaction at least one of its results.
        let stays = |rewrite: &Rewrite| rewrite.cut.map_or(rewrite.from < length, |cut| cut <= length);
        self.permanent = self.stack.iter().take(self.permanent).filter(|rewrite| stays(rewrite)).count();
        self.stack.retain(stays);
        for rewrite in &mut self.stack {
            rewrite.end = rewrite.end.min(length);
        }
        if self.stack.iter().all(|rewrite| rewrite.id().is_some() || rewrite.cut.is_none()) {
            self.agent_opening.clear();
        }
        self.stack.len() < count_before
    }

    pub(super) fn release_before(&mut self, position: usize) {
        for rewrite in self.stack.iter_mut().filter(|rewrite| rewrite.cut.unwrap_or(rewrite.end) < position) {
            rewrite.effect = RewriteEffect::Released;
        }
    }

    /// Records on each message after the cut what the rewrites in force do to it.
    pub(super) fn mark_edits(&self, history: &mut History) {
        let cut = self.cut();
        let mut cleared: FxHashSet<(MessageId, usize)> = FxHashSet::default();
        let mut shortened = self.summary().map_or_else(Vec::new, |summary| summary.shortened.clone());
        for message in history.range_mut(cut, usize::MAX) {
            message.edits = OmissionFlags::default();
        }
        for rewrite in self.stack.iter().filter(|rewrite| rewrite.end > cut) {
            if rewrite.drops_thinking {
                let end = rewrite.end.min(rewrite.thinking_kept_from.unwrap_or(usize::MAX));
                for message in history.range_mut(rewrite.from.max(cut), end) {
                    message.edits.without_thinking = true;
                }
            }
            match &rewrite.effect {
                RewriteEffect::Microcompaction(microcompaction) => cleared.extend(&microcompaction.results),
                RewriteEffect::AgentClearing(results) => {
                    for &ResultClearedByAgent { message, index, shortened_to } in results {
                        match shortened_to {
                            Some(tokens) => shortened.push(ShortenedResult { message, index, tokens }),
                            None => _ = cleared.insert((message, index)),
                        }
                    }
                }
                RewriteEffect::AgentCompaction { kept, .. } => {
                    for message in history.range_mut(cut, rewrite.end) {
                        message.edits.left_out = !kept.contains(&message.header.id);
                    }
                }
                RewriteEffect::Summary { .. } | RewriteEffect::Released => {}
            }
        }
        for message in history.range_mut(cut, usize::MAX) {
            for (index, result) in message.results.iter_mut().enumerate() {
                result.cleared = cleared.contains(&(message.header.id, index));
                let own = shortened.iter().find(|own| own.message == message.header.id && own.index == index);
                result.shortened_to = own.map(|own| own.tokens);
            }
        }
    }
}
