//! The window and the other limits that follow from a conversation and the settings.

use std::sync::Arc;

use crate::api::usage::WindowSource;
use crate::compaction::microcompaction::ClearingRule;
use crate::compaction::policy::CompactionPolicy;
use crate::compaction::window;
use crate::conversation::{AgentWindow, Conversation};
use crate::settings::Settings;

pub struct Window {
    pub tokens: u64,
    pub source: WindowSource,
    /// The size of the context at which the agent compacts by itself.
    agent_compacts_at: Option<u64>,
}

pub fn window(conversation: &Conversation, settings: &Settings) -> Window {
    let model = conversation.model();
    // A host can state its window, so only an agent's window is corrected by the prompts that fitted.
    let largest_prompt = if conversation.source.is_agent() { conversation.meter.largest_prompt } else { 0 };
    let known = window_from_adapter(conversation)
        .unwrap_or_else(|| window::smallest_that_fits(&conversation.agent_windows, model, largest_prompt));
    let (tokens, source) = match conversation.options.context_window.or_else(|| settings.window_of(model?)) {
        Some(tokens) => (tokens, WindowSource::Set),
        None if known.stated => (known.tokens, WindowSource::Reported),
        None => (known.tokens, WindowSource::Assumed),
    };
    // A user who sets another size tells us that we are wrong about the agent, and so about its threshold too.
    let agent_compacts_at = if tokens == known.tokens { known.compacts_at } else { None };
    Window { tokens, source, agent_compacts_at }
}

/// What the running agent told its adapter is better than anything that we infer from its files.
fn window_from_adapter(conversation: &Conversation) -> Option<AgentWindow> {
    let reported = conversation.adapter.window.as_ref()?;
    if reported.model.as_deref().zip(conversation.model()).is_some_and(|(then, now)| then != now) {
        return None;
    }
    let inferred = conversation.agent_windows.iter().find(|window| window.tokens == reported.tokens);
    Some(AgentWindow {
        tokens: reported.tokens,
        stated: true,
        compacts_at: inferred.and_then(|window| window.compacts_at),
    })
}

pub fn policy(conversation: &Conversation, settings: &Settings) -> CompactionPolicy {
    let window = window(conversation, settings);
    let policy = CompactionPolicy {
        window: window.tokens,
        threshold_percent: settings.auto_compact_threshold_percent,
        max_output_tokens: conversation.options.max_output_tokens.unwrap_or(0),
    };
    match window.agent_compacts_at {
        Some(tokens) => policy.before_agent_compacts_at(tokens),
        None => policy,
    }
}

pub fn clearing_rule(policy: &CompactionPolicy, settings: &Settings) -> ClearingRule {
    ClearingRule {
        age_secs: settings.microcompact_age_secs,
        tools: Arc::clone(&settings.microcompact_tools),
        tail_tokens: policy.tail_budget(settings.keep_recent_tokens),
        clears_before_tail: false,
    }
}
