//! Clears old tool results.

use std::sync::Arc;

use super::results::{Cleared, State, Verdict, Work};
use super::{Live, params};
use crate::compaction::micro::Rule;
use crate::conversation::{Batch, Clearing, Entry, MessageId, Trigger};
use crate::error::Result;
use crate::text::{counted, grouped};

impl Live {
    pub fn microcompact(&mut self, params: params::Microcompact) -> Result<Cleared> {
        let usual = self.clearing_rule();
        let rule = Rule {
            age_secs: params.age_secs.unwrap_or(usual.age_secs),
            tools: params.tools.map_or(usual.tools, Arc::from),
            ..usual
        };
        if params.preview == Some(true) {
            let (_, cleared) = self.plan_clearing(&rule, Trigger::Manual);
            let status = if cleared.cleared.is_empty() { Verdict::Skipped } else { Verdict::Preview };
            return Ok(Cleared { status, compaction_id: None, ..cleared });
        }
        self.clear(&rule, Trigger::Manual)
    }

    pub(super) fn clear(&mut self, rule: &Rule, trigger: Trigger) -> Result<Cleared> {
        self.announce(Work::Micro, trigger, State::Started, None);
        let result = self.write(|live| Ok(live.plan_clearing(rule, trigger)));
        let (state, message) = match &result {
            Ok(Cleared { reason: Some(reason), .. }) => (State::Finished, reason.clone()),
            Ok(done) => {
                let freed = grouped(done.tokens_before.saturating_sub(done.tokens_after));
                (
                    State::Finished,
                    format!(
                        "Cleared the results in {} and freed {freed} tokens.",
                        counted(done.cleared.len(), "message")
                    ),
                )
            }
            Err(error) => (State::Failed, error.to_string()),
        };
        self.announce(Work::Micro, trigger, state, Some(message));
        result
    }

    fn plan_clearing(&self, rule: &Rule, trigger: Trigger) -> (Batch, Cleared) {
        let selection = rule.select(self.conversation(), super::now_ms(), trigger == Trigger::Auto);
        let mut clearing = Clearing { act: self.act(trigger), results: selection.results.clone() };
        let tokens_before = clearing.act.tokens_before;
        let mut cleared = Cleared {
            status: Verdict::Skipped,
            reason: None,
            compaction_id: None,
            cleared: cleared_messages(&clearing),
            tokens_before,
            tokens_after: tokens_before,
        };
        if clearing.results.is_empty() {
            return (Batch::default(), Cleared { reason: Some(rule.reason(&selection)), ..cleared });
        }
        clearing.act.tokens_after = self.used_after(Entry::Cleared(Arc::new(clearing.clone())));
        (cleared.status, cleared.compaction_id) = (Verdict::Compacted, Some(clearing.act.id));
        cleared.tokens_after = clearing.act.tokens_after;
        (Entry::Cleared(Arc::new(clearing)).into(), cleared)
    }
}

pub(super) fn cleared_messages(clearing: &Clearing) -> Vec<MessageId> {
    let mut ids: Vec<MessageId> = clearing.results.iter().map(|(id, _)| *id).collect();
    ids.dedup();
    ids
}
