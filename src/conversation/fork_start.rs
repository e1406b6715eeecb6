//! The messages that a fork's file began with. The past already holds them, so they add nothing to it, unless the
//! agent has gone back into them or another program has changed them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::append::BatchBuilder;
use super::{
    ActiveBranch, BranchStep, ContextMessage, Conversation, FileIdMap, LogEntry, MessageHeader, MessageId,
    OriginalMessage, ResultClearedByAgent,
};

/// The ids in here are positions in the file.
#[derive(Default)]
pub(super) struct ForkStart<'a> {
    /// The messages that stand in the past's context as they do in the file.
    in_place: FxHashSet<MessageId>,
    /// Unchanged messages after a change. They are added again from the past, which has their cleared results whole.
    unchanged: FxHashMap<MessageId, &'a ContextMessage>,
    cleared: Vec<ResultClearedByAgent>,
}

impl<'a> ForkStart<'a> {
    /// Takes the past's context back to the first message in which the file differs from it.
    pub fn reconcile(
        past: &'a Conversation,
        builder: &mut BatchBuilder,
        branch: &ActiveBranch,
        ids: &FileIdMap,
    ) -> Self {
        let written = ids.written();
        let version = |original: &OriginalMessage| ids.at(original.id).map(|message| message.version());
        let same = branch.originals().zip(written).take_while(|(now, then)| version(now) == Some(then.version()));
        let mut start = Self { in_place: same.map(|(original, _)| original.id).collect(), ..Self::default() };
        let differing = &written[start.in_place.len()..];
        if differing.is_empty() {
            return start;
        }

        let written_versions: FxHashSet<_> = written.iter().map(|message| message.version()).collect();
        let is_intact =
            |original: &&OriginalMessage| version(original).is_some_and(|it| written_versions.contains(&it));
        let intact: Vec<&OriginalMessage> = branch.originals().filter(is_intact).collect();
        let is_among = |messages: &[ContextMessage], id| messages.iter().any(|message| Some(message.header.id) == id);
        let has_all = |messages: &[ContextMessage]| {
            let mut expected = written.iter().filter(|message| is_among(messages, message.id));
            expected.all(|message| intact.iter().any(|original| ids.own_id(original.id) == message.id))
        };

        let system = branch.originals().filter(|original| is_among(past.leading_system(), ids.own_id(original.id)));
        let system: Vec<&OriginalMessage> = system.collect();
        if !has_all(past.leading_system()) {
            let present = system.iter().filter_map(|original| ids.renumbered(original));
            let headers = present.map(|original| builder.store_text(original)).collect();
            builder.push(LogEntry::System(headers));
        }

        let tail = past.unsummarised();
        let places: FxHashMap<MessageId, usize> = tail.iter().map(|message| message.header.id).zip(0..).collect();
        let has_its_summary = match past.rewrites.summary() {
            // Of the messages that only the file has, the summary comes first.
            Some(_) => written.iter().find(|message| message.id.is_none()).is_some_and(|summary| ids.holds(*summary)),
            None => has_all(past.rewrites.opening()),
        };
        let mut first_changed = differing.iter().find_map(|message| places.get(&message.id?).copied());
        if has_its_summary {
            let is_opening = |original: &&OriginalMessage| match ids.own_id(original.id) {
                None => true,
                id => is_among(past.rewrites.opening(), id),
            };
            start.in_place.extend(branch.originals().filter(is_opening).map(|original| original.id));
        } else {
            start.in_place.clear();
            first_changed = Some(0);
        }
        start.in_place.extend(system.iter().map(|original| original.id));
        if let Some(index) = first_changed {
            builder.length = past.cut() + index;
            builder.push(past.rewrites.rewind_entry(builder.length));
        }
        // A summary that is still in the file takes the old one's place by itself, as an agent's compaction does.
        let has_other_summary = |step: &BranchStep| matches!(step, BranchStep::Compacted { .. });
        if !has_its_summary && !branch.steps.iter().take(written.len()).any(has_other_summary) {
            builder.push(LogEntry::Replaced { opening: Vec::new(), kept: Vec::new() });
        }

        for original in intact.into_iter().filter(|original| !start.in_place.contains(&original.id)) {
            let in_past = ids.own_id(original.id).and_then(|id| places.get(&id)).map(|place| &tail[*place]);
            // The past would bring back thinking that the fork has dropped.
            start.unchanged.extend(in_past.filter(|message| !message.loses_thinking()).map(|it| (original.id, it)));
        }
        start
    }

    pub fn is_in_place(&self, original: &OriginalMessage) -> bool {
        self.in_place.contains(&original.id)
    }

    /// Returns whether the message was one to add from the past.
    pub fn add_if_unchanged(&mut self, original: &OriginalMessage, builder: &mut BatchBuilder) -> bool {
        let Some(message) = self.unchanged.remove(&original.id) else { return false };
        builder.length += 1;
        builder.push(LogEntry::Message(MessageHeader::clone(&message.header)));
        for (index, result) in message.results.iter().enumerate().filter(|(_, result)| result.is_replaced()) {
            let shortened_to = result.shortened_to.filter(|_| !result.cleared);
            self.cleared.push(ResultClearedByAgent { message: message.header.id, index, shortened_to });
        }
        if self.unchanged.is_empty() && !self.cleared.is_empty() {
            builder.push(LogEntry::ClearedByAgent(std::mem::take(&mut self.cleared)));
        }
        true
    }
}
