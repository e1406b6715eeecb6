//! The user's settings, and where they and our data live.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents;
use crate::error::{Error, ErrorKind, Result};
use crate::provider::ProviderSettings;
use crate::{file, json, unknown_fields};

const APP: &str = "compaction-ls";
/// A day. It keeps deadlines far from the limits of the clock.
const LONGEST_BUDGET_SECS: u64 = 86_400;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub auto_compact_threshold_percent: u64,
    pub compact_model: Option<String>,
    pub memory_flush_enabled: bool,
    pub wall_clock_budget_secs: u64,
    pub two_pass_enabled: bool,
    pub auto_compact: bool,
    pub auto_microcompact: bool,
    pub microcompact_age_secs: u64,
    pub microcompact_tools: Arc<[String]>,
    pub keep_recent_tokens: u64,
    pub max_summary_tokens: u64,
    pub provider: Option<ProviderSettings>,
    pub context_windows: BTreeMap<String, u64>,
    pub keep_thinking: bool,
    pub fallback_to_builtin: bool,
    pub follow_transcripts: bool,
    pub agent_model_writes_summary: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            auto_compact_threshold_percent: 85,
            compact_model: None,
            memory_flush_enabled: false,
            wall_clock_budget_secs: 300,
            two_pass_enabled: false,
            auto_compact: true,
            auto_microcompact: false,
            microcompact_age_secs: 3600,
            microcompact_tools: agents::repeatable_tools().into(),
            keep_recent_tokens: 20_000,
            max_summary_tokens: 6_000,
            provider: None,
            context_windows: BTreeMap::new(),
            keep_thinking: false,
            fallback_to_builtin: true,
            follow_transcripts: false,
            agent_model_writes_summary: false,
        }
    }
}

impl Settings {
    /// The defaults under the user's `config.toml`, and what is wrong with that file.
    pub fn load(paths: &AppPaths) -> (Self, Vec<String>) {
        let mut settings = Self::default();
        let problems = match read_config(&paths.config) {
            Ok(config) => settings.merge(config, &Self::default()),
            Err(problem) => vec![problem],
        };
        (settings, problems.iter().map(|problem| format!("{}: {problem}", paths.config.display())).collect())
    }

    /// Takes each good value of `changes`, and names each bad one. Null switches off a setting
    /// that can be null, and gives any other its value in `base`.
    pub fn merge(&mut self, changes: Value, base: &Self) -> Vec<String> {
        let changes = match changes {
            Value::Object(changes) => changes,
            other if other.is_null() || json::is_empty_table(&other) => return Vec::new(),
            _ => return vec!["the settings must be an object".to_owned()],
        };
        let failures = changes.into_iter().filter_map(|(name, value)| self.set(&name, value, base).err());
        failures.map(|error| format!("{error}. The previous value stays")).collect()
    }

    pub fn set(&mut self, name: &str, value: Value, base: &Self) -> Result<()> {
        let mut all = json::value(self);
        let current = all.get_mut(name).ok_or_else(|| no_such_setting(name))?;
        let nullable = json::value(&Self::default())[name].is_null();
        *current = match value {
            Value::Null if !nullable => json::value(base)[name].take(),
            value if json::is_empty_table(&value) && nullable => Value::Null,
            value if json::is_empty_table(&value) && current.is_object() => Value::Object(Default::default()),
            value => value,
        };
        let (changed, unknown) = unknown_fields::typed("", all);
        // A provider with a misspelt `baseUrl` is refused, since it would send the conversation to another host.
        if let Some(field) = unknown.first() {
            return Err(Error::invalid(name, field));
        }
        let mut changed: Self = changed?;
        changed.compact_model.take_if(|model| model.trim().is_empty());
        for (value, most) in [
            (changed.auto_compact_threshold_percent, 100),
            (changed.wall_clock_budget_secs, LONGEST_BUDGET_SECS),
            (changed.max_summary_tokens, u32::MAX.into()),
        ] {
            if !(1..=most).contains(&value) {
                return Err(Error::invalid(name, format!("{value} is not between 1 and {most}")));
            }
        }
        *self = changed;
        Ok(())
    }

    pub fn microcompacts_by_itself(&self) -> bool {
        self.auto_microcompact || std::env::var_os("COMPACTION_LS_MICROCOMPACT").is_some_and(|value| value == "1")
    }

    pub fn window_of(&self, model: &str) -> Option<u64> {
        self.context_windows.iter().find(|(name, _)| name.eq_ignore_ascii_case(model)).map(|(_, window)| *window)
    }
}

fn no_such_setting(name: &str) -> Error {
    let all = json::value(&Settings::default());
    let known = all.as_object().into_iter().flatten().map(|(known, _)| known.as_str());
    let nearest = unknown_fields::nearest(name, known).unwrap_or_default();
    Error::invalid(name, format!("there is no such setting; the nearest known name is `{nearest}`"))
}

fn read_config(path: &Path) -> Result<Value, String> {
    let text = match file::read_text(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Value::Null),
        read => read.map_err(|error| error.to_string())?,
    };
    let mut config: Value = toml::from_str(&text).map_err(|error| {
        // The parser's own message quotes the line, which may hold a key.
        let line = error.span().map_or(1, |span| crate::text::head(&text, span.start).matches('\n').count() + 1);
        format!("line {line}: {}. The file is ignored", error.message().trim_end())
    })?;
    Ok(config.get_mut("compaction").map(Value::take).unwrap_or(config))
}

#[derive(Debug, Clone)]
pub struct AppPaths {
    pub data: PathBuf,
    pub config: PathBuf,
}

impl AppPaths {
    /// Everything under `home`, or else in the platform's folders.
    pub fn find(home: Option<PathBuf>) -> Result<Self> {
        if let Some(home) = home.filter(|home| !home.as_os_str().is_empty()) {
            let data = file::absolute(&home);
            return Ok(Self { config: data.join("config.toml"), data });
        }
        let platform = etcetera::base_strategy::choose_native_strategy().map_err(|_| {
            ErrorKind::Storage.error("There is no home folder. Set COMPACTION_LS_HOME to a folder for the data.")
        })?;
        let config = if cfg!(target_os = "macos") { platform.data_dir() } else { platform.config_dir() };
        Ok(Self { data: platform.data_dir().join(APP), config: config.join(APP).join("config.toml") })
    }
}
