//! Reads one of opencode's messages, with its parts, into the messages that the model gets for it.
//!
//! The fields `synthetic`, `provider`, `exit_code` and `interrupted` are not Anthropic's. They hold what the summary
//! and a fork need to know beyond the text.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::agents::files::record::{attribute, text};
use crate::conversation::{MessageId, MessageOrigin, OriginalMessage};
use crate::format::wrappers::{self, Provenance};
use crate::format::{Format, Message, Problem, SUPPLEMENT_TITLE, UsageReport};
use crate::json::kind;

/// What opencode sends as the result of a call that never ended.
const NEVER_ENDED: &str = "[Tool execution was interrupted]";

#[derive(Clone, Default)]
pub struct Record {
    pub id: String,
    pub created_ms: Option<i64>,
    pub kind: RecordKind,
    /// A reply is followed by one message for each result. The branch gives them their ids.
    pub messages: Vec<RecordMessage>,
    pub settings: Option<TurnSettings>,
    /// Why the record or one of its parts was skipped.
    pub problem: Option<Problem>,
}

#[derive(Clone, Default)]
pub enum RecordKind {
    #[default]
    Prompt,
    /// The tail that is kept begins with the record `tail_start`.
    CompactionRequest {
        tail_start: Option<String>,
    },
    Summary {
        request_id: String,
    },
    Reply {
        report: Option<UsageReport>,
        has_ended: bool,
    },
    /// opencode does not send it again.
    FailedReply,
}

#[derive(Clone)]
pub struct RecordMessage {
    pub original: OriginalMessage,
    /// It stands for the result of a call that is still running, or was when opencode died.
    pub is_awaited: bool,
    pub cleared_ms: Option<i64>,
}

#[derive(Clone)]
pub struct TurnSettings {
    pub provider: String,
    pub model: String,
    pub variant: Option<String>,
    /// opencode's word for a mode of work, such as `build` or `plan`.
    pub agent: Option<String>,
}

impl Record {
    pub fn read(id: &str, info: &Value, parts: &[Value]) -> Self {
        let mut record = Self { id: id.to_owned(), created_ms: info["time"]["created"].as_i64(), ..Self::default() };
        let outcome = match info["role"].as_str() {
            Some("user") => record.read_prompt(info, parts),
            Some("assistant") if info["summary"] == true => record.read_summary(info, parts),
            Some("assistant") => record.read_reply(info, parts),
            _ => Err("`role` is neither user nor assistant".to_owned()),
        };
        record.problem = outcome.err();
        if parts.iter().any(|part| kind(part).is_empty()) {
            record.problem.get_or_insert_with(|| "a part is no object with a `type`".to_owned());
        }
        record
    }

    pub fn has_messages(&self) -> bool {
        !self.messages.is_empty()
    }

    fn read_prompt(&mut self, info: &Value, parts: &[Value]) -> Result<(), Problem> {
        if let Some(request) = parts.iter().find(|part| kind(part) == "compaction") {
            self.kind = RecordKind::CompactionRequest { tail_start: text(&request["tail_start_id"]) };
            return Ok(());
        }
        self.settings = turn_settings(&info["model"], &info["agent"]);
        let blocks: Vec<Value> = parts.iter().filter_map(prompt_block).collect();
        if !blocks.is_empty() {
            let typed =
                blocks.iter().filter(|block| block["synthetic"] != true).filter_map(|block| block["text"].as_str());
            let words = wrappers::user_words(typed, Provenance::Typed);
            attribute(&mut self.add(&json!({"role": "user", "content": blocks}))?.original, &words);
        }
        Ok(())
    }

    /// Our adapter puts its facts into the text of a summary that the model wrote. Here they are a message of their own.
    fn read_summary(&mut self, info: &Value, parts: &[Value]) -> Result<(), Problem> {
        if !info["finish"].is_string() || !info["error"].is_null() {
            self.kind = RecordKind::FailedReply;
            return Ok(());
        }
        self.kind = RecordKind::Summary { request_id: text(&info["parentID"]).unwrap_or_default() };
        let texts = parts.iter().filter(|part| kind(part) == "text").filter_map(|part| part["text"].as_str());
        let whole = Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n\n");
        let (summary, facts) = whole.split_at(whole.find(&format!("\n\n{SUPPLEMENT_TITLE}\n")).unwrap_or(whole.len()));
        self.add(&json!({"role": "user", "content": summary}))?.original.origin = MessageOrigin::Summary;
        if !facts.is_empty() {
            self.add(&json!({"role": "user", "content": facts.trim_start()}))?.original.origin = MessageOrigin::Host;
        }
        Ok(())
    }

    fn read_reply(&mut self, info: &Value, parts: &[Value]) -> Result<(), Problem> {
        let blocks: Vec<Value> = parts.iter().filter_map(reply_block).collect();
        let was_stopped_midway =
            info["error"]["name"] == "MessageAbortedError" && blocks.iter().any(|block| kind(block) != "thinking");
        self.kind = if info["error"].is_null() || was_stopped_midway {
            RecordKind::Reply { report: report(&info["tokens"]), has_ended: !info["time"]["completed"].is_null() }
        } else {
            RecordKind::FailedReply
        };
        self.settings = turn_settings(info, &info["agent"]);
        if blocks.is_empty() {
            return Ok(());
        }
        let (model, provider) = (&info["modelID"], &info["providerID"]);
        self.add(&json!({"role": "assistant", "model": model, "provider": provider, "content": blocks}))?;
        for part in parts.iter().filter(|part| kind(part) == "tool") {
            let state = &part["state"];
            let result = self.add(&json!({"role": "user", "content": [result_block(part)]}))?;
            result.is_awaited = !matches!(state["status"].as_str(), Some("completed" | "error"));
            result.cleared_ms = state["time"]["compacted"].as_i64();
            result.original.time = state["time"]["end"].as_i64().or(result.original.time);
        }
        Ok(())
    }

    fn add(&mut self, message: &Value) -> Result<&mut RecordMessage, Problem> {
        let mut original =
            OriginalMessage::new(MessageId::default(), Arc::new(Message::new(Format::Anthropic, message)?));
        original.time = self.created_ms;
        Ok(self.messages.push_mut(RecordMessage { original, is_awaited: false, cleared_ms: None }))
    }
}

fn turn_settings(model: &Value, agent: &Value) -> Option<TurnSettings> {
    Some(TurnSettings {
        provider: text(&model["providerID"])?,
        model: text(&model["modelID"])?,
        variant: text(&model["variant"]),
        agent: text(agent),
    })
}

fn prompt_block(part: &Value) -> Option<Value> {
    match (kind(part), part["text"].as_str()) {
        ("text", None | Some("")) => None,
        ("text", _) if part["ignored"] == true => None,
        ("text", Some(text)) if part["synthetic"] == true => {
            Some(json!({"type": "text", "text": text, "synthetic": true}))
        }
        ("text", Some(text)) => Some(json!({"type": "text", "text": text})),
        ("subtask", _) => Some(json!({"type": "text", "text": part["prompt"].as_str()?})),
        // opencode has put the content of these into a text part.
        ("file", _) if matches!(part["mime"].as_str(), Some("text/plain" | "application/x-directory")) => None,
        ("file", _) => file_block(part),
        _ => None,
    }
}

fn file_block(file: &Value) -> Option<Value> {
    let (mime, url) = (file["mime"].as_str()?, file["url"].as_str()?);
    let source = match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((_, data)) => json!({"type": "base64", "media_type": mime, "data": data}),
        None => json!({"type": "url", "media_type": mime, "url": url}),
    };
    Some(json!({"type": if mime.starts_with("image/") { "image" } else { "document" }, "source": source}))
}

fn reply_block(part: &Value) -> Option<Value> {
    match (kind(part), part["text"].as_str()) {
        ("text", Some(text)) if !text.is_empty() => Some(json!({"type": "text", "text": text})),
        ("reasoning", Some(text)) => {
            let signature = part["metadata"]["anthropic"]["signature"].as_str().unwrap_or_default();
            Some(json!({"type": "thinking", "thinking": text, "signature": signature}))
        }
        ("tool", _) => Some(
            json!({"type": "tool_use", "id": part["callID"], "name": part["tool"], "input": part["state"]["input"]}),
        ),
        _ => None,
    }
}

fn result_block(part: &Value) -> Value {
    let (state, metadata) = (&part["state"], &part["state"]["metadata"]);
    let mut block = json!({"type": "tool_result", "tool_use_id": part["callID"]});
    let (output, was_interrupted) = match state["status"].as_str() {
        Some("completed") => (state["output"].as_str(), false),
        Some("error") if metadata["interrupted"] == true => {
            (metadata["output"].as_str().or(state["error"].as_str()), true)
        }
        Some("error") => (state["error"].as_str(), false),
        _ => (Some(NEVER_ENDED), true),
    };
    let output = output.unwrap_or_default();
    let files: Vec<Value> = state["attachments"].as_array().into_iter().flatten().filter_map(file_block).collect();
    block["content"] = if files.is_empty() {
        output.into()
    } else {
        [vec![json!({"type": "text", "text": output})], files].concat().into()
    };
    // A command that failed still counts as completed. One that was killed has null for its exit code.
    let failed_exit = metadata.get("exit").filter(|code| part["tool"] == "bash" && **code != 0);
    if let Some(code) = failed_exit {
        block["exit_code"] = code.clone();
    }
    if was_interrupted {
        block["interrupted"] = true.into();
    }
    if state["status"] != "completed" || failed_exit.is_some() {
        block["is_error"] = true.into();
    }
    block
}

/// opencode sends its reasoning again, so all of a reply counts towards the next prompt.
fn report(tokens: &Value) -> Option<UsageReport> {
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let output = count(&tokens["output"]).saturating_add(count(&tokens["reasoning"]));
    let cache = &tokens["cache"];
    let usage =
        json!({"input": tokens["input"], "cacheRead": cache["read"], "cacheWrite": cache["write"], "output": output});
    let mut report = UsageReport::read(&usage)?;
    // Older versions count the reasoning in `output` too. The total is what opencode's own threshold goes by.
    if let Some(rest) = count(&tokens["total"]).checked_sub(report.prompt) {
        report.output = report.output.min(Some(rest));
    }
    Some(report)
}
