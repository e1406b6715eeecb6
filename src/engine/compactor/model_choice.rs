//! Which model writes a conversation's summary.

use crate::compaction::window;
use crate::conversation::Conversation;
use crate::engine::limits;
use crate::provider::ProviderSettings;
use crate::settings::Settings;

/// A smaller window is a budget that the host chose, not a model's limit.
const SMALLEST_REAL_WINDOW: u64 = 4_096;

#[derive(Clone, PartialEq)]
pub struct ModelChoice {
    pub provider: ProviderSettings,
    pub name: Option<String>,
    pub window: u64,
}

impl ModelChoice {
    /// `None` without a provider.
    pub fn of(conversation: &Conversation, settings: &Settings) -> Option<Self> {
        let provider = settings.provider.clone()?;
        let (own, own_window) = (conversation.model(), limits::window(conversation, settings).tokens);
        let name = settings.compact_model.as_deref().or(own);
        let window = match name.and_then(|name| settings.window_of(name)) {
            _ if name == own && own_window > 0 => own_window.max(SMALLEST_REAL_WINDOW),
            Some(window) if window > 0 => window,
            _ => window::assumed(name),
        };
        Some(Self { provider, name: name.map(str::to_owned), window })
    }
}
