//! The settings as flags.

use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

use super::token_count;
use crate::error::{Error, Result};
use crate::json;
use crate::settings::Settings;

#[derive(Args, Serialize)]
#[command(next_help_heading = "Settings (over config.toml)")]
#[serde(rename_all = "camelCase")]
pub struct SettingFlags {
    /// The tail that is kept as it is
    #[arg(long, value_name = "TOKENS", value_parser = token_count::parse)]
    keep_recent_tokens: Option<u64>,
    /// The most that a summary may take
    #[arg(long, value_name = "TOKENS", value_parser = token_count::parse)]
    max_summary_tokens: Option<u64>,
    /// How full the window is when compaction is due
    #[arg(long, value_name = "PERCENT")]
    auto_compact_threshold_percent: Option<u64>,
    /// Window sizes by model, as a JSON object
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Value>(text))]
    context_windows: Option<Value>,
    /// The age from which a result can be cleared
    #[arg(long, value_name = "SECONDS")]
    microcompact_age_secs: Option<u64>,
    /// The tools whose results can be cleared
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    microcompact_tools: Option<Vec<String>>,
    /// Keep signed thinking blocks in a rewrite
    #[arg(long, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    keep_thinking: Option<bool>,
    /// Who writes the summary: openai, anthropic, gemini, ollama, builtin, or the setting as JSON
    #[arg(long, alias = "api", value_name = "API")]
    #[serde(skip)]
    provider: Option<String>,
    /// The provider's address, with its version
    #[arg(long, value_name = "URL", requires = "provider")]
    #[serde(skip)]
    base_url: Option<String>,
    /// The environment variable that holds the provider's key
    #[arg(long, value_name = "NAME", requires = "provider")]
    #[serde(skip)]
    api_key_env: Option<String>,
    /// The model that summarises
    #[arg(long, value_name = "NAME")]
    compact_model: Option<String>,
    /// One deadline for the whole compaction
    #[arg(long, value_name = "SECONDS")]
    wall_clock_budget_secs: Option<u64>,
    /// Summarise the older history first, then the rest
    #[arg(long, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    two_pass_enabled: Option<bool>,
    /// Save durable notes before compacting
    #[arg(long, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    memory_flush_enabled: Option<bool>,
    /// Use the built-in summary when the model fails
    #[arg(long, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    fallback_to_builtin: Option<bool>,
}

impl SettingFlags {
    pub fn over(&self, base: &Settings) -> Result<Settings> {
        let mut settings = base.clone();
        if let Value::Object(flags) = json::value(self) {
            let mut given = flags.into_iter().filter(|(_, value)| !value.is_null());
            given.try_for_each(|(name, value)| settings.set(&name, value, base))?;
        }
        let provider = match self.provider.as_deref() {
            None => return Ok(settings),
            Some("builtin") => Value::Null,
            Some(text) if text.trim_start().starts_with('{') => {
                json::parse(text.as_bytes()).map_err(|error| Error::invalid("--provider", error))?
            }
            Some(api) => json!({"api": api, "baseUrl": self.base_url, "apiKeyEnv": self.api_key_env}),
        };
        settings.set("provider", provider, base).map(|()| settings)
    }
}
