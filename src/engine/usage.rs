//! A conversation's limits and its usage.

use std::sync::Arc;

use super::OpenConversation;
use crate::api::results::{Basis, Event, PendingFork, Usage, WindowSource};
use crate::compaction::microcompaction::ClearingRule;
use crate::compaction::policy::CompactionPolicy;
use crate::compaction::window;
use crate::conversation::RawSize;

impl OpenConversation {
    fn window(&self) -> (u64, WindowSource) {
        let conversation = self.conversation();
        let model = conversation.model();
        let set = conversation.options.context_window.or_else(|| self.settings.window_of(model?));
        // A host can set its window. An agent's file cannot.
        let largest_prompt = if !conversation.source.is_agent() { 0 } else { conversation.meter.peak };
        match (set, conversation.observed_window) {
            (Some(window), _) => (window, WindowSource::Set),
            (None, Some(window)) => (window, WindowSource::Reported),
            (None, None) => (window::proven(window::assumed(model), largest_prompt), WindowSource::Assumed),
        }
    }

    pub(super) fn policy(&self) -> CompactionPolicy {
        CompactionPolicy {
            window: self.window().0,
            threshold_percent: self.settings.auto_compact_threshold_percent,
            max_output_tokens: self.conversation().options.max_output_tokens.unwrap_or(0),
        }
    }

    pub(super) fn clearing_rule(&self) -> ClearingRule {
        ClearingRule {
            age_secs: self.settings.microcompact_age_secs,
            tools: Arc::clone(&self.settings.microcompact_tools),
            tail_tokens: self.policy().tail_budget(self.settings.keep_recent_tokens),
        }
    }

    pub(super) fn active_us(&self) -> i64 {
        self.file.as_ref().map_or(self.replica.written_us, |file| file.active_us)
    }

    pub fn usage(&mut self) -> Usage {
        let (policy, rule) = (self.policy(), self.clearing_rule());
        let mut reclaimable = std::mem::take(&mut self.reclaimable);
        let without_fork = self.file.as_ref().and_then(|file| file.actual.as_ref());
        let actual = without_fork.unwrap_or_else(|| self.conversation());
        let used = actual.used();
        let freeable = reclaimable.tokens(actual, &rule, crate::clock::now_ms());
        let usage = Usage {
            key: self.key.clone(),
            title: actual.title.clone().unwrap_or_else(|| self.key.name.clone()),
            source: actual.source.clone(),
            model: actual.model().map(str::to_owned),
            used_tokens: used,
            context_window: policy.window,
            window_source: self.window().1,
            percent: policy.percent(used),
            threshold_percent: policy.threshold_percent,
            should_compact: policy.is_due(used),
            level: policy.level(used),
            basis: if actual.meter.is_reported(actual.tokens_by_role.total()) {
                Basis::Reported
            } else {
                Basis::Estimated
            },
            breakdown: actual.meter.breakdown(&actual.tokens_by_role),
            reclaimable_tokens: used
                - actual.meter.used(actual.tokens_by_role.total() - RawSize { tokens: freeable, frames: 0 }).min(used),
            phase: actual.workflow.phase,
            compactions: actual.rewrites.full_compactions(),
            followed: self.file.is_some(),
            path: self.file.as_ref().and_then(|file| file.path()),
            pending_fork: without_fork.map(|_| PendingFork { tokens_after: self.conversation().used() }),
            last_active: self.active_us() / 1000,
            stored_bytes: None,
            warnings: self.transcript().map(|transcript| transcript.warnings()).unwrap_or_default(),
        };
        self.reclaimable = reclaimable;
        usage
    }

    /// Tells the client of a change in the usage, or that the conversation is gone.
    pub(super) fn publish(&mut self) {
        let changed = std::mem::take(&mut self.changed);
        if self.engine.events.is_none() {
            return;
        }
        if !self.exists() || self.active_us() == 0 {
            if self.published.take().is_some() {
                self.engine.emit(Event::Removed(self.key.clone()));
            }
            return;
        }
        let usage = self.usage();
        if self.published.as_ref().map_or(changed, |published| *published != usage) {
            self.engine.emit(Event::Usage(Box::new(usage.clone())));
        }
        self.published = Some(usage);
    }
}
