//! A microcompaction. It needs no text and no model, so it runs inside the conversation's queue.

use std::sync::Arc;

use super::proposal;
use crate::api::events::{JobKind, JobState};
use crate::api::results::{MicrocompactResult, OutcomeStatus};
use crate::clock;
use crate::compaction::microcompaction::ClearingRule;
use crate::conversation::{Conversation, EntryBatch, LogEntry, MessageId, Microcompaction, Trigger};
use crate::engine::OpenConversation;
use crate::error::Result;
use crate::settings::Settings;
use crate::text::{counted, grouped};

pub fn run(open: &mut OpenConversation, rule: &ClearingRule, trigger: Trigger) -> Result<MicrocompactResult> {
    open.announce(JobKind::Micro, trigger, JobState::Started, None);
    let settings = Arc::clone(open.settings());
    let result = open.write(|backing| Ok(plan(backing.conversation(), &settings, rule, trigger)));
    let (state, message) = match &result {
        Ok(MicrocompactResult { reason: Some(reason), .. }) => (JobState::Finished, reason.clone()),
        Ok(done) => {
            let messages = counted(done.cleared.len(), "message");
            let freed = grouped(done.tokens_before.saturating_sub(done.tokens_after));
            (JobState::Finished, format!("Cleared the results in {messages} and freed {freed} tokens."))
        }
        Err(error) => (JobState::Failed, error.to_string()),
    };
    open.announce(JobKind::Micro, trigger, state, Some(message));
    result
}

pub fn preview(open: &OpenConversation, rule: &ClearingRule) -> MicrocompactResult {
    let (_, result) = plan(open.conversation(), open.settings(), rule, Trigger::Manual);
    let status = if result.cleared.is_empty() { OutcomeStatus::Skipped } else { OutcomeStatus::Preview };
    MicrocompactResult { status, compaction_id: None, ..result }
}

fn plan(
    conversation: &Conversation,
    settings: &Settings,
    rule: &ClearingRule,
    trigger: Trigger,
) -> (EntryBatch, MicrocompactResult) {
    let selection = rule.select(conversation, clock::now_ms(), trigger == Trigger::Auto);
    let mut microcompaction = Microcompaction {
        meta: proposal::next_meta(conversation, settings, trigger),
        results: selection.results.clone(),
    };
    let tokens_before = microcompaction.meta.tokens_before;
    let mut result = MicrocompactResult {
        status: OutcomeStatus::Skipped,
        reason: None,
        compaction_id: None,
        cleared: cleared_messages(&microcompaction),
        tokens_before,
        tokens_after: tokens_before,
    };
    if result.cleared.is_empty() {
        result.reason = Some(rule.reason(&selection));
        return (EntryBatch::default(), result);
    }
    result.tokens_after = conversation.used_after(LogEntry::Cleared(Arc::new(microcompaction.clone())));
    microcompaction.meta.tokens_after = result.tokens_after;
    (result.status, result.compaction_id) = (OutcomeStatus::Compacted, Some(microcompaction.meta.id));
    (LogEntry::Cleared(Arc::new(microcompaction)).into(), result)
}

pub fn cleared_messages(microcompaction: &Microcompaction) -> Vec<MessageId> {
    let mut ids: Vec<MessageId> = microcompaction.results.iter().map(|(id, _)| *id).collect();
    ids.dedup();
    ids
}
