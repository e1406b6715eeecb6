//! Sorts a provider's errors by what can be done about them, and words them for the user.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::endpoint::Endpoint;
use crate::summary::model::ModelFailure;
use crate::summary::secrets;
use crate::text::{self, pattern};

const TOO_LONG: &[&str] = &[
    "prompt is too long",
    "prompt too long",
    "input is too long",
    "request_too_large",
    "context_length_exceeded",
    "maximum context length",
    "maximum prompt length",
    "maximum model length",
    "input token count",
    "exceeds the context",
    "exceed context limit",
    "exceeds the available context size",
    "reduce the length of the messages",
    "exceeds token limit",
];
const RATE_LIMITED: &[&str] = &["rate limit", "rate_limit", "too many requests", "throttl", "resource_exhausted"];
const OUT_OF_CREDIT: &[&str] = &["insufficient_quota", "credit balance", "spend_limit"];
const OUTPUT_LIMIT: &[&str] = &["max_tokens", "max_completion_tokens", "maxoutputtokens", "max_output_tokens"];

static STATED_WINDOW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:(?:context|prompt|model) length (?:is|of) |tokens > |tokens allowed \(?|context size \()([0-9]+)")
});
static MINUTE_ALLOWANCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"limit ([0-9]+), requested ([0-9]+)"));

/// What is needed to explain the failure of one request.
pub struct Diagnosis<'a> {
    pub endpoint: &'a Endpoint,
    pub prompt: &'a str,
}

impl Diagnosis<'_> {
    pub fn of(&self, error: &genai::Error) -> ModelFailure {
        match error {
            genai::Error::HttpError { status, body, headers, .. } => {
                let body = serde_json::from_str(body).unwrap_or_else(|_| Value::from(text::head(body, 2_000)));
                self.of_refusal(Some(status.as_u16()), &body, retry_after(headers))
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
                "{origin} sent no stream that could be read; check api and baseUrl"
            ));
        }
        self.interrupted("broke off")
    }

    fn of_transport(&self, error: &(dyn std::error::Error + 'static)) -> ModelFailure {
        // The outer errors name the whole address; the innermost says what happened.
        let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        let (origin, detail) = (self.endpoint.origin(), self.quotable(&root.to_string()));
        ModelFailure::transient(format!(
            "The connection to {origin} failed{detail}; check baseUrl, and that the server runs"
        ))
    }

    fn of_refusal(&self, status: Option<u16>, body: &Value, retry_after: Option<Duration>) -> ModelFailure {
        let error = error_object(body);
        let message = error["message"].as_str().or(error["detail"].as_str()).or(error.as_str()).unwrap_or_default();
        let codes = [&error["type"], &error["code"], &error["status"], &error["details"]["error_code"]];
        let said =
            format!("{message} {}", codes.map(|code| code.as_str().unwrap_or_default()).join(" ")).to_lowercase();
        let says = |phrases: &[&str]| says(&said, phrases);
        let cause = |advice: &str| {
            let answer = status.map_or("an error".to_owned(), |status| format!("HTTP {status}"));
            format!("{} answered with {answer}{}; {advice}", self.endpoint.origin(), self.quotable(message))
        };
        let lasting = |advice: &str| ModelFailure::Permanent { cause: cause(advice) };
        let retry_after = retry_after.or_else(|| retry_delay(error));
        let passing = |advice: &str| ModelFailure::Transient { cause: cause(advice), retry_after };

        if status == Some(402) || says(OUT_OF_CREDIT) {
            return lasting("check the account's credit and limits");
        }
        if status == Some(429) || says(RATE_LIMITED) {
            return match exceeded_allowance(&said) {
                Some(allowance) => ModelFailure::TooLong { window: Some(allowance) },
                None => passing("wait for the rate limit to pass, then try again"),
            };
        }
        if status == Some(413) || says(TOO_LONG) {
            return ModelFailure::TooLong { window: error["n_ctx"].as_u64().or(stated_window(&said)) };
        }
        match status {
            None | Some(408 | 500..) => passing("try again later"),
            Some(300..400) => lasting("redirects are not followed, so put the final address in baseUrl"),
            Some(401 | 403) => lasting(&self.key_advice()),
            // Gemini answers a wrong key with 400.
            Some(400) if says(&["api key"]) => lasting(&self.key_advice()),
            Some(400 | 422) if says(OUTPUT_LIMIT) => ModelFailure::OutputLimit { cause: cause("check compactModel") },
            Some(_) => lasting(&format!(
                "check the model \"{}\" (compactModel), api, and baseUrl with its version",
                text::one_line(&self.endpoint.model, 80)
            )),
        }
    }

    fn key_advice(&self) -> String {
        match &self.endpoint.key {
            Some(key) => format!("check the key in {}", key.variable),
            None => "no key was sent, so name its variable in apiKeyEnv".into(),
        }
    }

    fn quotable(&self, message: &str) -> String {
        let keyless = self.endpoint.key.as_ref().map(|key| message.replace(&key.value, secrets::MASK));
        quotable(keyless.as_deref().unwrap_or(message), self.prompt)
    }
}

/// An editor retries by itself, and its user may have said no, so only a shorter prompt is tried.
pub fn editor_failure(message: &str, prompt: &str) -> ModelFailure {
    let said = message.to_lowercase();
    if says(&said, TOO_LONG) && !says(&said, RATE_LIMITED) {
        return ModelFailure::TooLong { window: stated_window(&said) };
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

fn stated_window(said: &str) -> Option<u64> {
    STATED_WINDOW.captures(said)?[1].parse().ok()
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
