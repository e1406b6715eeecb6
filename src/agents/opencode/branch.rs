//! Lists a session's messages in order, with the compactions and the cleared results between them.

use super::record::{Record, RecordKind, RecordMessage};
use crate::agents::files::record::report_step;
use crate::conversation::{
    ActiveBranch, BranchStep, ConversationSource, MessageId, OriginalMessage, ResultClearedByAgent,
};
use crate::format::Format;

pub const SOURCE: ConversationSource = ConversationSource::named("opencode");

/// Each record with the ids of its messages. An awaited result has its id already, so later ids do not move.
pub fn numbered(records: &[Record]) -> impl Iterator<Item = (&Record, Vec<MessageId>)> {
    let mut last = MessageId::default();
    records.iter().map(move |record| {
        let next = |_| {
            last = last.next();
            last
        };
        (record, record.messages.iter().map(next).collect())
    })
}

pub fn branch(records: &[Record], reverted_from: Option<&str>) -> ActiveBranch {
    let last_id = numbered(records).flat_map(|(_, ids)| ids).last().unwrap_or_default();
    let end = records.iter().position(|record| Some(record.id.as_str()) == reverted_from).unwrap_or(records.len());
    let records = &records[..end];
    let last_reply = records.iter().rposition(|record| matches!(record.kind, RecordKind::Reply { .. }));
    let mut builder = BranchBuilder::default();
    for (position, (record, ids)) in numbered(records).enumerate() {
        builder.add_results_cleared_by(record.created_ms.unwrap_or(i64::MIN));
        builder.note_model(record);
        let mut messages = record
            .messages
            .iter()
            .zip(ids)
            .map(|(message, id)| (message, OriginalMessage { id, ..message.original.clone() }));
        match &record.kind {
            RecordKind::Prompt => messages.for_each(|(message, original)| builder.add(position, message, original)),
            RecordKind::Reply { report, has_ended } => {
                if let Some((message, original)) = messages.next() {
                    builder.add(position, message, original);
                    builder.branch.steps.extend(report_step(*report));
                }
                let is_running = !has_ended && Some(position) == last_reply;
                for (message, original) in messages.filter(|(message, _)| !(message.is_awaited && is_running)) {
                    builder.add(position, message, original);
                }
            }
            RecordKind::FailedReply => {
                builder.branch.steps.extend(messages.map(|(_, original)| BranchStep::OutOfContext(original)));
            }
            RecordKind::Summary { request_id } => {
                let opening = messages.map(|(_, original)| original).collect();
                builder.compact(opening, tail_start(&records[..position], request_id));
            }
            RecordKind::CompactionRequest { .. } => {}
        }
    }
    builder.add_results_cleared_by(i64::MAX);
    ActiveBranch { source: SOURCE, format: Format::Anthropic, last_id, ..builder.branch }
}

/// The position of the first record that a compaction keeps. A prompt that was typed while it ran always stays.
fn tail_start(earlier: &[Record], request_id: &str) -> usize {
    let position_of = |id: &str| earlier.iter().rposition(|record| record.id == id);
    let Some(request) = position_of(request_id) else { return earlier.len() };
    match &earlier[request].kind {
        RecordKind::CompactionRequest { tail_start: Some(id) } => position_of(id).unwrap_or(request),
        _ => request,
    }
}

#[derive(Default)]
struct BranchBuilder {
    branch: ActiveBranch,
    /// The messages that a compaction can keep, with the positions of their records.
    keepable: Vec<(usize, MessageId)>,
    /// Results that were cleared later than the record at hand, with the time of that.
    cleared_later: Vec<(i64, MessageId)>,
}

impl BranchBuilder {
    fn add(&mut self, position: usize, message: &RecordMessage, original: OriginalMessage) {
        self.keepable.push((position, original.id));
        self.cleared_later.extend(message.cleared_ms.map(|time| (time, original.id)));
        self.branch.steps.push(BranchStep::Message(original));
    }

    /// The reports before a clearing were of the whole results, so it has to stand at its own time.
    fn add_results_cleared_by(&mut self, time_ms: i64) {
        for (_, message) in self.cleared_later.extract_if(.., |(cleared_ms, _)| *cleared_ms <= time_ms) {
            let result = ResultClearedByAgent { message, index: 0, shortened_to: None };
            BranchStep::push_cleared(&mut self.branch.steps, result);
        }
    }

    fn note_model(&mut self, record: &Record) {
        let branch = &mut self.branch;
        if let Some(settings) = &record.settings
            && (branch.model.as_ref(), branch.provider.as_ref()) != (Some(&settings.model), Some(&settings.provider))
        {
            (branch.model, branch.provider) = (Some(settings.model.clone()), Some(settings.provider.clone()));
            branch.model_since = branch.steps.len();
        }
    }

    fn compact(&mut self, opening: Vec<OriginalMessage>, tail_start: usize) {
        let start = self.keepable.partition_point(|(position, _)| *position < tail_start);
        let kept = self.keepable[start..].iter().map(|(_, id)| *id).collect();
        self.branch.steps.push(BranchStep::Compacted { opening, kept });
    }
}
