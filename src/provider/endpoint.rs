//! Where a request goes, and with which key. genai's own addresses and key variables are never used.

use genai::adapter::AdapterKind;
use genai::resolver::{self, AuthData};
use genai::{Headers, ModelIden, ServiceTarget};
use url::{Host, Url};

use super::settings::{Api, ProviderSettings};
use crate::error::{ErrorKind, Result};

/// The VS Code extension hands over a key from its secret storage in this variable, which its user never sees.
const STORED_KEY_VARIABLE: &str = "COMPACTION_LS_VSCODE_KEY";

pub struct Endpoint {
    pub adapter: AdapterKind,
    pub model: String,
    pub url: Url,
    pub key: Option<ApiKey>,
}

pub struct ApiKey {
    pub variable: String,
    pub value: String,
}

impl Endpoint {
    pub fn new(settings: &ProviderSettings, model: Option<&str>) -> Result<Self> {
        if settings.api == Api::Editor {
            return Err(
                ErrorKind::Provider.error("The api \"editor\" works only in an editor; choose another provider.")
            );
        }
        // A server of one's own often has a single model, and takes any name for it.
        let model = model.or(settings.base_url.as_ref().map(|_| "default"));
        let model =
            model.ok_or_else(|| ErrorKind::Provider.error("The conversation names no model; set compactModel."))?;
        let gemini_method = format!("{}:streamGenerateContent", model.trim_start_matches("models/"));
        let (adapter, default_base, path) = match settings.api {
            Api::Anthropic => (AdapterKind::Anthropic, "https://api.anthropic.com/v1", vec!["messages"]),
            Api::Gemini => (
                AdapterKind::Gemini,
                "https://generativelanguage.googleapis.com/v1beta",
                vec!["models", &gemini_method],
            ),
            Api::Ollama => (AdapterKind::Ollama, "http://127.0.0.1:11434", vec!["api", "chat"]),
            Api::Openai | Api::Editor => {
                (AdapterKind::OpenAI, "https://api.openai.com/v1", vec!["chat", "completions"])
            }
        };
        let base = settings.base_url.as_deref().unwrap_or(default_base);
        let mut url =
            joined(base, &path).ok_or_else(|| ErrorKind::Provider.error("baseUrl is no http or https address."))?;
        if settings.api == Api::Gemini {
            url.query_pairs_mut().append_pair("alt", "sse");
        }
        let key = settings.api_key_env.as_deref().map(ApiKey::read).transpose()?;
        Ok(Self { adapter, model: model.to_owned(), url, key })
    }

    pub fn target(&self) -> ServiceTarget {
        let mut headers = Vec::new();
        if self.adapter == AdapterKind::Anthropic {
            headers.push(("anthropic-version", "2023-06-01".to_owned()));
        }
        headers.extend(self.key.as_ref().map(|ApiKey { value, .. }| match self.adapter {
            AdapterKind::Anthropic => ("x-api-key", value.clone()),
            AdapterKind::Gemini => ("x-goog-api-key", value.clone()),
            _ => ("authorization", format!("Bearer {value}")),
        }));
        // Azure takes a key in a header of its own, and only an Entra token (a JWT) as the bearer.
        if let Some(key) = &self.key
            && self.may_be_azure()
            && !key.value.starts_with("eyJ")
        {
            headers.push(("api-key", key.value.clone()));
        }
        ServiceTarget {
            endpoint: resolver::Endpoint::from_owned(self.url.to_string()),
            auth: AuthData::RequestOverride { url: self.url.to_string(), headers: Headers::from(headers) },
            // genai drops all up to the first `::`, which the names of fine-tuned models contain.
            model: ModelIden::new(self.adapter, format!("verbatim::{}", self.model)),
        }
    }

    /// For messages: no path or query, which may hold a token.
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub fn is_local(&self) -> bool {
        let address = match self.url.host() {
            Some(Host::Ipv4(address)) => address.into(),
            Some(Host::Ipv6(address)) => address.to_canonical(),
            _ => return self.is_under("localhost"),
        };
        // Servers print `0.0.0.0` as their address, and a connection to it stays on this machine.
        address.is_loopback() || address.is_unspecified()
    }

    /// True if the host is `domain` or lies below it.
    pub fn is_under(&self, domain: &str) -> bool {
        let host = self.url.domain().unwrap_or_default().trim_end_matches('.');
        host.strip_suffix(domain).is_some_and(|before| before.is_empty() || before.ends_with('.'))
    }

    /// Behind a gateway or a private domain only the path and the query tell.
    fn may_be_azure(&self) -> bool {
        let has_azure_form = ["/openai/deployments/", "/openai/v1/"].iter().any(|part| self.url.path().contains(part))
            || self.url.query_pairs().any(|(name, _)| name == "api-version");
        self.adapter == AdapterKind::OpenAI
            && (has_azure_form
                || ["azure.com", "azure.us", "azure.cn", "azure-api.net"].iter().any(|domain| self.is_under(domain)))
    }
}

/// People paste the whole address as often as its base, so what `base` has of `path` is not added again.
fn joined(base: &str, path: &[&str]) -> Option<Url> {
    let mut url = Url::parse(base).ok()?;
    let given: Vec<&str> = url.path().trim_end_matches('/').split('/').collect();
    let overlap = (1..=path.len()).rfind(|count| given.ends_with(&path[..*count])).unwrap_or(0);
    url.path_segments_mut().ok()?.pop_if_empty().extend(&path[overlap..]);
    Some(url)
}

impl ApiKey {
    fn read(variable: &str) -> Result<Self> {
        let value = std::env::var(variable).unwrap_or_default().trim().to_owned();
        let problem = if value.is_empty() {
            "is not set; set it where compaction-ls is started"
        } else if !value.bytes().all(|byte| byte.is_ascii_graphic()) {
            "holds characters that no key has; set it to the key alone"
        } else {
            return Ok(Self { variable: variable.to_owned(), value });
        };
        Err(ErrorKind::Provider.error(match variable {
            STORED_KEY_VARIABLE => {
                "The stored key holds characters that no key has; enter it again with Set API Key.".into()
            }
            _ => format!("The variable {variable}, which apiKeyEnv names, {problem}."),
        }))
    }

    /// What to do when the provider refuses the key.
    pub fn advice(&self) -> String {
        match self.variable.as_str() {
            STORED_KEY_VARIABLE => "enter the right key with Set API Key".into(),
            variable => format!("check the key in {variable}"),
        }
    }
}
