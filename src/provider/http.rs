//! One streamed request, through genai.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::StreamExt;
use futures::future::BoxFuture;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatStreamEvent, ReasoningEffort, StopReason, StreamEnd};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::connections::ConnectionRuntime;
use super::endpoint::Endpoint;
use super::failure::{self, FailedRequest};
use super::settings::ProviderSettings;
use super::too_long;
use crate::error::{ErrorKind, Result};
use crate::summary::model::{Model, ModelFailure, ModelRequest};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// No text has tokens this long, so a server that sends more is ignoring the output limit.
const BYTES_PER_TOKEN: u64 = 32;
const SMALLEST_REPLY_LIMIT: u64 = 256 * 1024;

pub struct HttpModel {
    client: genai::Client,
    connections: ConnectionRuntime,
    endpoint: Endpoint,
    /// How long a reply that has begun may stay silent. Before that, the model may be reading or thinking.
    longest_silence: Duration,
    /// The name for the output limit, once the server has refused the one that genai chose.
    limit_field: OnceLock<&'static str>,
}

/// What genai passes over in a stream.
#[derive(Default)]
struct SkippedFrames {
    /// Ollama's, in the middle of a reply.
    error: OnceLock<Value>,
    /// That of an OpenAI-compatible server which sends no `[DONE]` after it.
    stop_reason: OnceLock<StopReason>,
}

impl SkippedFrames {
    fn note(&self, frame: Value) {
        if let Some(reason) = frame["choices"][0]["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.stop_reason.get_or_init(|| reason.to_owned().into());
        }
        if !frame["error"].is_null() {
            self.error.get_or_init(|| frame);
        }
    }
}

impl HttpModel {
    /// `budget` is the time for the whole compaction.
    pub fn new(settings: &ProviderSettings, model: Option<&str>, budget: Duration) -> Result<Self> {
        let endpoint = Endpoint::new(settings, model)?;
        // A redirect would take the conversation and the key to a place that nobody configured.
        let mut http =
            reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
        if endpoint.is_local() {
            http = http.no_proxy();
            if endpoint.url.scheme() == "http" {
                // Loading the system's certificates is slow, and fails where there are none.
                http = http.tls_certs_only([]);
            }
        }
        let client = http.build().ok().and_then(|http| genai::Client::builder().with_reqwest(http).build().ok());
        let client = client.ok_or_else(|| {
            ErrorKind::Provider.error("HTTPS cannot be set up; install the system's CA certificates.")
        })?;
        let connections = ConnectionRuntime::start().map_err(|error| {
            ErrorKind::Provider.error(format!("The model cannot be called ({error}); close some files or programs."))
        })?;
        Ok(Self {
            client,
            connections,
            endpoint,
            limit_field: OnceLock::new(),
            longest_silence: (budget / 4).clamp(Duration::from_secs(1), Duration::from_secs(60)),
        })
    }

    async fn stream_with_accepted_field(&self, request: ModelRequest<'_>) -> Result<String, ModelFailure> {
        let field_before = self.limit_field.get().copied();
        match self.stream(request).await {
            Err(_) if self.limit_field.get().copied() != field_before => self.stream(request).await,
            outcome => outcome,
        }
    }

    async fn stream(&self, request: ModelRequest<'_>) -> Result<String, ModelFailure> {
        let failed_request = FailedRequest { endpoint: &self.endpoint, prompt: request.prompt };
        let diagnose = |error: genai::Error| {
            if self.endpoint.adapter == AdapterKind::OpenAI
                && let Some(field) = failure::other_limit_field(&error)
            {
                self.limit_field.get_or_init(|| field);
            }
            failed_request.of(&error)
        };
        let skipped = Arc::<SkippedFrames>::default();
        let options = self.options(request.max_tokens, &skipped);
        let response = self.client.exec_chat_stream(
            self.endpoint.target(),
            ChatRequest::from_user(request.prompt),
            Some(&options),
        );
        let mut events = response.await.map_err(diagnose)?.stream;
        let (mut reply, mut received) = (String::new(), 0);
        let limit = request.max_tokens.saturating_mul(BYTES_PER_TOKEN).max(SMALLEST_REPLY_LIMIT);
        loop {
            let longest_silence = if reply.is_empty() { Duration::MAX } else { self.longest_silence };
            let event =
                timeout(longest_silence, events.next()).await.map_err(|_| failed_request.interrupted("stalled"))?;
            if let Some(error) = skipped.error.get() {
                return Err(failed_request.of_event(error));
            }
            match event.transpose().map_err(diagnose)? {
                Some(ChatStreamEvent::Chunk(chunk)) => {
                    received += chunk.content.len();
                    reply.push_str(&chunk.content);
                }
                Some(ChatStreamEvent::ReasoningChunk(chunk)) => received += chunk.content.len(),
                Some(ChatStreamEvent::End(end)) => return self.finish(reply, &end, &request, &failed_request),
                Some(_) => continue,
                None => {
                    let reason = skipped.stop_reason.get().ok_or_else(|| failed_request.ended_early(&reply))?;
                    let end = StreamEnd { captured_stop_reason: Some(reason.clone()), ..StreamEnd::default() };
                    return self.finish(reply, &end, &request, &failed_request);
                }
            }
            if reply.len() as u64 > limit {
                return Err(ModelFailure::CutOff);
            }
            (request.received)(received);
        }
    }

    fn options(&self, max_tokens: u64, skipped: &Arc<SkippedFrames>) -> ChatOptions {
        let skipped = Arc::clone(skipped);
        let options =
            ChatOptions::default().with_raw_frame_fn(move |_, frame| skipped.note(frame.json().unwrap_or_default()));
        let options = match self.limit_field.get() {
            Some(field) => options.with_extra_body(json!({*field: max_tokens})),
            None => options.with_max_tokens(u32::try_from(max_tokens).unwrap_or(u32::MAX)),
        };
        match self.endpoint.adapter {
            // Without an effort of ours, genai cuts the end off `mistral-medium` and takes that for one.
            AdapterKind::OpenAI => options.with_reasoning_effort(ReasoningEffort::Budget(0)),
            AdapterKind::Anthropic if ReasoningEffort::from_model_name(&self.endpoint.model).0.is_some() => {
                options.with_reasoning_effort(ReasoningEffort::Zero)
            }
            AdapterKind::Ollama => options.with_capture_usage(true),
            _ => options,
        }
    }

    fn finish(
        &self,
        reply: String,
        end: &StreamEnd,
        request: &ModelRequest,
        failed_request: &FailedRequest,
    ) -> Result<String, ModelFailure> {
        let read = end.captured_usage.as_ref().and_then(|usage| u64::try_from(usage.prompt_tokens?).ok());
        if let Some(read) = read.filter(|read| too_long::was_truncated(*read, request.prompt_tokens)) {
            return Err(ModelFailure::TooLong { window: Some(read) });
        }
        match &end.captured_stop_reason {
            Some(reason) if reason.raw() == "model_context_window_exceeded" => {
                Err(ModelFailure::TooLong { window: None })
            }
            Some(StopReason::MaxTokens(_)) => Err(ModelFailure::CutOff),
            Some(StopReason::ContentFilter(_)) => Err(ModelFailure::Permanent {
                cause: "The provider's content filter stopped the reply; name another model in compactModel".into(),
            }),
            // For these two, genai reports an end whenever the connection closes.
            None if matches!(self.endpoint.adapter, AdapterKind::Gemini | AdapterKind::Ollama) => {
                Err(failed_request.ended_early(&reply))
            }
            _ => Ok(reply),
        }
    }
}

impl Model for HttpModel {
    fn complete<'a>(&'a self, request: ModelRequest<'a>) -> BoxFuture<'a, Result<String, ModelFailure>> {
        Box::pin(self.connections.own(self.stream_with_accepted_field(request)))
    }
}
