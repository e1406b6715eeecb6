//! The window and the other limits that follow from a conversation and the settings.

use std::sync::Arc;

use crate::api::usage::WindowSource;
use crate::compaction::microcompaction::ClearingRule;
use crate::compaction::policy::CompactionPolicy;
use crate::compaction::window;
use crate::conversation::Conversation;
use crate::settings::Settings;

pub fn window(conversation: &Conversation, settings: &Settings) -> (u64, WindowSource) {
    let model = conversation.model();
    if let Some(window) = conversation.options.context_window.or_else(|| settings.window_of(model?)) {
        return (window, WindowSource::Set);
    }
    if let Some(window) = conversation.observed_window {
        return (window, WindowSource::Reported);
    }
    // A host can state its window, so only an agent's window is corrected by the prompts that fitted.
    let largest_prompt = if conversation.source.is_agent() { conversation.meter.peak } else { 0 };
    (window::proven(window::assumed(model), largest_prompt), WindowSource::Assumed)
}

pub fn policy(conversation: &Conversation, settings: &Settings) -> CompactionPolicy {
    CompactionPolicy {
        window: window(conversation, settings).0,
        threshold_percent: settings.auto_compact_threshold_percent,
        max_output_tokens: conversation.options.max_output_tokens.unwrap_or(0),
    }
}

pub fn clearing_rule(policy: &CompactionPolicy, settings: &Settings) -> ClearingRule {
    ClearingRule {
        age_secs: settings.microcompact_age_secs,
        tools: Arc::clone(&settings.microcompact_tools),
        tail_tokens: policy.tail_budget(settings.keep_recent_tokens),
    }
}
