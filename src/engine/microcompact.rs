//! Clears old tool results.

use std::sync::Arc;

use super::OpenConversation;
use crate::api::params;
use crate::api::results::{Cleared, JobKind, JobState, OutcomeStatus};
use crate::compaction::microcompaction::ClearingRule;
use crate::conversation::{EntryBatch, LogEntry, MessageId, Microcompaction, Trigger};
use crate::error::Result;
use crate::text::{counted, grouped};

impl OpenConversation {
    pub fn microcompact(&mut self, params: params::Microcompact) -> Result<Cleared> {
        let usual = self.clearing_rule();
        let rule = ClearingRule {
            age_secs: params.age_secs.unwrap_or(usual.age_secs),
            tools: params.tools.map_or(usual.tools, Arc::from),
            ..usual
        };
        if params.preview == Some(true) {
            let (_, cleared) = self.plan_clearing(&rule, Trigger::Manual);
            let status = if cleared.cleared.is_empty() { OutcomeStatus::Skipped } else { OutcomeStatus::Preview };
            return Ok(Cleared { status, compaction_id: None, ..cleared });
        }
        self.clear(&rule, Trigger::Manual)
    }

    pub(super) fn clear(&mut self, rule: &ClearingRule, trigger: Trigger) -> Result<Cleared> {
        self.announce(JobKind::Micro, trigger, JobState::Started, None);
        let result = self.write(|live| Ok(live.plan_clearing(rule, trigger)));
        let (state, message) = match &result {
            Ok(Cleared { reason: Some(reason), .. }) => (JobState::Finished, reason.clone()),
            Ok(done) => {
                let freed = grouped(done.tokens_before.saturating_sub(done.tokens_after));
                (
                    JobState::Finished,
                    format!(
                        "Cleared the results in {} and freed {freed} tokens.",
                        counted(done.cleared.len(), "message")
                    ),
                )
            }
            Err(error) => (JobState::Failed, error.to_string()),
        };
        self.announce(JobKind::Micro, trigger, state, Some(message));
        result
    }

    fn plan_clearing(&self, rule: &ClearingRule, trigger: Trigger) -> (EntryBatch, Cleared) {
        let selection = rule.select(self.conversation(), crate::clock::now_ms(), trigger == Trigger::Auto);
        let mut clearing = Microcompaction { meta: self.meta(trigger), results: selection.results.clone() };
        let tokens_before = clearing.meta.tokens_before;
        let mut cleared = Cleared {
            status: OutcomeStatus::Skipped,
            reason: None,
            compaction_id: None,
            cleared: cleared_messages(&clearing),
            tokens_before,
            tokens_after: tokens_before,
        };
        if clearing.results.is_empty() {
            return (EntryBatch::default(), Cleared { reason: Some(rule.reason(&selection)), ..cleared });
        }
        clearing.meta.tokens_after = self.conversation().used_after(LogEntry::Cleared(Arc::new(clearing.clone())));
        (cleared.status, cleared.compaction_id) = (OutcomeStatus::Compacted, Some(clearing.meta.id));
        cleared.tokens_after = clearing.meta.tokens_after;
        (LogEntry::Cleared(Arc::new(clearing)).into(), cleared)
    }
}

pub(super) fn cleared_messages(clearing: &Microcompaction) -> Vec<MessageId> {
    let mut ids: Vec<MessageId> = clearing.results.iter().map(|(id, _)| *id).collect();
    ids.dedup();
    ids
}
