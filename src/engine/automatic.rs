//! Starts compaction when it is due, and holds back when it cannot help.

use std::sync::Arc;

use super::OpenConversation;
use super::run::{Begun, RunControl};
use crate::api::params;
use crate::api::results::{JobKind, JobState};
use crate::compaction::cut;
use crate::compaction::policy::{CompactionPolicy, UsageLevel};
use crate::conversation::{ContextMessage, Trigger};
use crate::error::{Error, ErrorKind};
use crate::settings::Settings;
use crate::text::grouped;

/// The last attempt, which left compaction due.
pub(super) struct Backoff {
    policy: CompactionPolicy,
    /// What lay before the tail after that attempt.
    summarisable: u64,
    warnings: Vec<String>,
}

impl OpenConversation {
    pub(super) fn change_settings(&mut self, settings: Arc<Settings>) {
        if self.settings != settings {
            (self.settings, self.rest) = (settings, None);
            self.drop_stale_prefire();
            self.start_due_work();
            self.publish();
        }
    }

    pub(super) fn compacts_by_itself(&self) -> bool {
        self.file.is_none() && self.conversation().options.auto_compact.unwrap_or(self.settings.auto_compact)
    }

    pub(super) fn is_due(&self) -> bool {
        self.policy().is_due(self.conversation().used())
    }

    /// True if a compaction was due, and another process was in the way.
    pub(super) fn start_due_work(&mut self) -> bool {
        let (policy, conversation) = (self.policy(), self.conversation());
        let held_back = conversation.just_undone && !policy.overflows(conversation.used());
        if self.engine.events.is_none() || self.file.is_some() || self.running.is_some() || held_back {
            return false;
        }
        self.clear_if_worthwhile(&policy);
        if !self.is_due() {
            self.rest = None;
            self.prefire_if_near(&policy);
        } else if self.compacts_by_itself() && self.is_worth_trying(&policy) {
            let reason = match self.begin(params::Run::default(), Trigger::Auto, RunControl::default()) {
                Ok(Begun::Running(_)) => return false,
                Err(Error::Failed { kind: ErrorKind::Busy, .. }) => return true,
                Ok(Begun::Skipped(outcome)) => self.why_still_due().or(outcome.reason).unwrap_or_default(),
                Err(error) => error.to_string(),
            };
            self.announce(JobKind::Full, Trigger::Auto, JobState::Started, None);
            self.announce(JobKind::Full, Trigger::Auto, JobState::Failed, Some(reason.clone()));
            self.rest_if_due(vec![reason], false);
        }
        false
    }

    fn clear_if_worthwhile(&mut self, policy: &CompactionPolicy) {
        if !self.settings.microcompacts_by_itself() || policy.level(self.conversation().used()) == UsageLevel::Ok {
            return;
        }
        let rule = self.clearing_rule();
        // The running total is free, and rules out most calls of the exact selection.
        if self.usage().reclaimable_tokens >= policy.minimum_saving()
            && rule.select(self.conversation(), crate::clock::now_ms(), true).saving >= policy.minimum_saving()
        {
            // A failure has been announced, and the full compaction may still help.
            let _ = self.clear(&rule, Trigger::Auto);
        }
    }

    fn is_worth_trying(&self, policy: &CompactionPolicy) -> bool {
        let Some(rest) = self.rest.as_ref().filter(|rest| rest.policy == *policy) else { return true };
        let can_help = !policy.is_due(self.fixed_tokens()) || policy.overflows(self.conversation().used());
        can_help && self.summarisable() >= rest.summarisable.saturating_add(policy.minimum_saving())
    }

    /// Holds automatic compaction back until there is a good deal more to summarise. After one
    /// that `succeeded`, what arrived while it ran counts towards that.
    pub(super) fn rest_if_due(&mut self, warnings: Vec<String>, succeeded: bool) {
        self.rest = self.is_due().then(|| {
            let summarisable = if succeeded { 0 } else { self.summarisable() };
            Backoff { policy: self.policy(), summarisable, warnings }
        });
    }

    pub(super) fn standing_warnings(&self) -> Vec<String> {
        self.rest.as_ref().filter(|_| self.is_due()).map(|rest| rest.warnings.clone()).unwrap_or_default()
    }

    /// The reason, where no compaction can bring the context below the threshold.
    pub(super) fn why_still_due(&self) -> Option<String> {
        let (fixed, policy) = (self.fixed_tokens(), self.policy());
        policy.is_due(fixed).then(|| {
            format!(
                "Compaction cannot get below the threshold: the system prompt and the unseen part (such as tool definitions) \
                 alone take {} of {} tokens. Shorten those, reserve less for output, or set a larger `contextWindow`.",
                grouped(fixed),
                grouped(policy.window)
            )
        })
    }

    fn fixed_tokens(&self) -> u64 {
        let breakdown = self.conversation().meter.breakdown(&self.conversation().tokens_by_role);
        breakdown.system + breakdown.unseen
    }

    pub(super) fn summarisable(&self) -> u64 {
        let conversation = self.conversation();
        let cut = cut::choose(conversation, self.settings.keep_recent_tokens, &self.policy());
        conversation
            .meter
            .tokens(conversation.unsummarised().iter().take(cut - conversation.cut()).map(ContextMessage::size).sum())
    }
}
