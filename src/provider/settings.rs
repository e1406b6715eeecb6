//! The `provider` setting.

use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Openai,
    Anthropic,
    Gemini,
    Ollama,
    /// The client answers `compaction/complete`.
    Editor,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(!try_from))]
#[serde(rename_all = "camelCase", try_from = "UncheckedProviderSettings")]
pub struct ProviderSettings {
    pub api: Api,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object such as {\"api\": \"openai\"}")]
struct UncheckedProviderSettings {
    api: Api,
    base_url: Option<String>,
    api_key_env: Option<String>,
}

/// No problem quotes the value, which may be a key that was pasted into the wrong place.
impl TryFrom<UncheckedProviderSettings> for ProviderSettings {
    type Error = &'static str;

    fn try_from(
        UncheckedProviderSettings { api, base_url, api_key_env }: UncheckedProviderSettings,
    ) -> Result<Self, Self::Error> {
        // A settings form leaves an empty string in a field that was cleared.
        let given = |value: Option<String>| value.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let (base_url, api_key_env) = (given(base_url), given(api_key_env));
        base_url.as_deref().map(check_url).transpose()?;
        api_key_env.as_deref().map(check_variable).transpose()?;
        Ok(Self { api, base_url, api_key_env })
    }
}

fn check_url(text: &str) -> Result<(), &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("baseUrl must be an http or https address, such as http://127.0.0.1:8080/v1")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("baseUrl must hold no user name or password; name the key's variable in apiKeyEnv");
    }
    Ok(())
}

fn check_variable(name: &str) -> Result<(), &'static str> {
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_key = name.len() > 30 && name.contains(|c: char| c.is_ascii_lowercase());
    if !is_name || is_key {
        return Err("apiKeyEnv must be the name of an environment variable, such as OPENAI_API_KEY, not the key");
    }
    Ok(())
}
