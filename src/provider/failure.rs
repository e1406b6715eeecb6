//! Sorts a provider's errors by what can be done about them, and words them for the user.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::endpoint::Endpoint;
use super::too_long;
use crate::secrets;
use crate::summary::model::ModelFailure;
use crate::text::{self, pattern};

const RATE_LIMITED: &[&str] = &[
    "rate limit",
    "rate_limit",
    "too many requests",
    "throttl",
    "resource_exhausted",
    "service unavailable: too many",
];
const OUT_OF_CREDIT: &[&str] = &["insufficient_quota", "credit balance", "spend_limit"];
const OUTPUT_LIMIT: &[&str] = &["max_tokens", "max_completion_tokens", "maxoutputtokens", "max_output_tokens"];
const UNKNOWN_FIELD: &[&str] = &[
    "unsupported parameter",
    "unsupported_parameter",
    "unrecognized request argument",
    "unknown parameter",
    "unknown field",
    "use 'max_completion_tokens'",
];

static MINUTE_ALLOWANCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"limit ([0-9]+), requested ([0-9]+)"));

/// What is needed to explain the failure of one request.
pub struct FailedRequest<'a> {
    pub endpoint: &'a Endpoint,
    pub prompt: &'a str,
}

impl FailedRequest<'_> {
    pub fn of(&self, error: &genai::Error) -> ModelFailure {
        match error {
            genai::Error::HttpError { status, body, headers, .. } => {
                self.of_refusal(Some(status.as_u16()), &parsed(body), retry_after(headers))
            }
            genai::Error::ChatResponse { body, .. } => self.of_event(body),
            genai::Error::WebStream { error, .. } => match error.downcast_ref() {
                Some(error) => self.of(error),
                None => self.of_transport(error.as_ref()),
            },
            _ => self.ended_early(""),
        }
    }

    /// An error inside a stream that began with status 200.
    pub fn of_event(&self, body: &Value) -> ModelFailure {
        let code = error_object(body)["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        self.of_refusal(code.filter(|code| (400..600).contains(code)), body, None)
    }

    pub fn interrupted(&self, how: &str) -> ModelFailure {
        ModelFailure::transient(format!(
            "The reply from {} {how}; check the server and the network",
            self.endpoint.origin()
        ))
    }

    pub fn ended_early(&self, reply: &str) -> ModelFailure {
        if reply.is_empty() {
            let origin = self.endpoint.origin();
            return ModelFailure::transient(format!(
                "{origin} sent no stream that could be read; check `api` and baseUrl"
            ));
        }
        self.interrupted("broke off")
    }

    fn of_transport(&self, error: &(dyn std::error::Error + 'static)) -> ModelFailure {
        // The outer errors name the whole address; the innermost says what happened.
        let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        let (origin, detail) = (self.endpoint.origin(), self.quotable(&root.to_string()));
        let said = root.to_string().to_lowercase();
        if said.contains("certificate") {
            let advice = if says(&said, &["unknownissuer", "not trusted", "causedasendentity"]) {
                "its certificate authority is unknown, so add that to the system's certificates (on Linux, or name its file in SSL_CERT_FILE)"
            } else {
                "check its host name and dates, and this machine's clock"
            };
            return ModelFailure::Permanent {
                cause: format!("The certificate of {origin} was refused{detail}; {advice}"),
            };
        }
        let advice = if self.endpoint.is_local() {
            "and that the server runs"
        } else {
            "the network, and the proxy if one is set"
        };
        ModelFailure::transient(format!("The connection to {origin} failed{detail}; check baseUrl, {advice}"))
    }

    fn of_refusal(&self, status: Option<u16>, body: &Value, retry_after: Option<Duration>) -> ModelFailure {
        let error = error_object(body);
        let (message, said) = (message_of(error), all_that_is_said(error));
        let says = |phrases: &[&str]| says(&said, phrases);
        let cause = |advice: &str| {
            let answer = status.map_or("an error".to_owned(), |status| format!("HTTP {status}"));
            format!("{} answered with {answer}{}; {advice}", self.endpoint.origin(), self.quotable(message))
        };
        let permanent = |advice: &str| ModelFailure::Permanent { cause: cause(advice) };
        let retry_after = retry_after.or_else(|| retry_delay(error));
        let transient = |advice: &str| ModelFailure::Transient { cause: cause(advice), retry_after };

        if status == Some(402) || says(OUT_OF_CREDIT) {
            return permanent("check the account's credit and limits");
        }
        if status == Some(429) || says(RATE_LIMITED) {
            return match exceeded_allowance(&said) {
                Some(allowance) => ModelFailure::TooLong { window: Some(allowance) },
                None => transient("wait for the rate limit to pass, then try again"),
            };
        }
        // Cerebras gives no reason at all.
        let is_silent_refusal = status == Some(400) && message.is_empty() && self.endpoint.is_under("cerebras.ai");
        if status == Some(413) || is_silent_refusal || too_long::is_said_in(&said) {
            return ModelFailure::TooLong { window: error["n_ctx"].as_u64().or(too_long::stated_window(&said)) };
        }
        match status {
            None | Some(408 | 500..) => transient("try again later"),
            Some(300..400) => permanent("redirects are not followed, so put the final address in baseUrl"),
            Some(401 | 403) => permanent(&self.key_advice()),
            // Gemini answers a wrong key with 400.
            Some(400) if says(&["api key"]) => permanent(&self.key_advice()),
            Some(400 | 422) if says(OUTPUT_LIMIT) && !says(UNKNOWN_FIELD) => {
                ModelFailure::OutputLimit { cause: cause("check compactModel") }
            }
            Some(_) => permanent(&format!(
                "check the model \"{}\" (compactModel), `api`, and baseUrl with its version",
                text::one_line(&self.endpoint.model, 80)
            )),
        }
    }

    fn key_advice(&self) -> String {
        match &self.endpoint.key {
            Some(key) => key.advice(),
            None => "no key was sent, so name its variable in apiKeyEnv".into(),
        }
    }

    fn quotable(&self, message: &str) -> String {
        let keyless = self.endpoint.key.as_ref().map(|key| message.replace(&key.value, secrets::MASK));
        quotable(keyless.as_deref().unwrap_or(message), self.prompt)
    }
}

/// Chat Completions has two names for the output limit, and a deployment's name does not tell
/// which its model takes. If `error` refuses one of them, this is the other.
pub fn other_limit_field(error: &genai::Error) -> Option<&'static str> {
    let said = match error {
        genai::Error::HttpError { body, .. } => all_that_is_said(error_object(&parsed(body))),
        genai::Error::WebStream { error, .. } => return other_limit_field(error.downcast_ref()?),
        _ => return None,
    };
    match (said.contains("max_tokens"), said.contains("max_completion_tokens")) {
        _ if !says(&said, UNKNOWN_FIELD) => None,
        (true, _) => Some("max_completion_tokens"),
        (false, true) => Some("max_tokens"),
        (false, false) => None,
    }
}

/// An editor retries by itself, and its user may have said no, so only a shorter prompt is tried.
pub fn editor_failure(message: &str, prompt: &str) -> ModelFailure {
    let said = message.to_lowercase();
    if too_long::is_said_in(&said) && !says(&said, RATE_LIMITED) {
        return ModelFailure::TooLong { window: too_long::stated_window(&said) };
    }
    let cause =
        format!("The editor's model failed{}; check the editor's models and compactModel", quotable(message, prompt));
    ModelFailure::Permanent { cause }
}

/// The provider's own words in brackets, unless they echo the prompt.
fn quotable(message: &str, prompt: &str) -> String {
    const ECHO_BYTES: usize = 24;
    let line = text::one_line(&secrets::mask(message), 200);
    let in_prompt = |stretch| memchr::memmem::find(prompt.as_bytes(), stretch).is_some();
    let echoes = line.as_bytes().windows(ECHO_BYTES).step_by(4).any(in_prompt);
    if line.is_empty() || line.starts_with('<') || echoes { String::new() } else { format!(" ({line})") }
}

fn says(said: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| said.contains(phrase))
}

fn parsed(body: &str) -> Value {
    serde_json::from_str(body).unwrap_or_else(|_| Value::from(text::head(body, 2_000)))
}

fn message_of(error: &Value) -> &str {
    let places = [&error["message"], &error["detail"], &error["base_resp"]["status_msg"], error];
    places.into_iter().find_map(Value::as_str).unwrap_or_default()
}

/// The message and the codes in lower case, with what a router passes on from the provider behind it.
fn all_that_is_said(error: &Value) -> String {
    let codes =
        [&error["type"], &error["code"], &error["status"], &error["details"]["error_code"], &error["metadata"]["raw"]];
    let parts: Vec<&str> = [message_of(error)].into_iter().chain(codes.into_iter().filter_map(Value::as_str)).collect();
    parts.join(". ").to_lowercase()
}

/// Providers wrap it in `error`, Gemini sometimes in a list too, and some not at all.
fn error_object(body: &Value) -> &Value {
    let body = body.get(0).unwrap_or(body);
    body.get("error").unwrap_or(body)
}

/// A request larger than a whole minute's allowance will never pass, but its pieces will.
fn exceeded_allowance(said: &str) -> Option<u64> {
    let found = MINUTE_ALLOWANCE.captures(said).filter(|_| said.contains("request too large"))?;
    let (allowance, requested): (u64, u64) = (found[1].parse().ok()?, found[2].parse().ok()?);
    (requested > allowance).then_some(allowance)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let until = |date: &str| {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok()?;
        Some(Duration::try_from(time.duration_since(jiff::Timestamp::now())).unwrap_or_default())
    };
    let exact = header("retry-after-ms").and_then(seconds).map(|wait| wait / 1_000);
    exact.or_else(|| header("retry-after").and_then(|value| seconds(value).or_else(|| until(value))))
}

/// Gemini states the wait in the body.
fn retry_delay(error: &Value) -> Option<Duration> {
    error["details"].as_array()?.iter().find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
}

fn seconds(number: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(number.trim().parse().ok()?).ok()
}
