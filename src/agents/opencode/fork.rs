//! Writes a fork as `opencode export` would, since `opencode import` is the only way into its database.

use std::path::Path;

use serde_json::{Value, json};
use uuid::Uuid;

use super::record::TurnSettings;
use crate::agents::fork::{ForkPart, UnwrittenFork};
use crate::clock;
use crate::conversation::MessageOrigin;
use crate::format::Role;
use crate::format::wrappers::text_blocks;
use crate::json::kind;

/// The version of opencode whose export this imitates.
const VERSION: &str = "1.19.5";
/// An id holds 12 hex digits of the time in 4,096ths of a millisecond. In a session's id they count down.
const TIME_DIGITS: usize = 12;
const TIME_MASK: u64 = (1 << (4 * TIME_DIGITS)) - 1;
const RANDOM_CHARACTERS: usize = 14;
/// The fork's ids start this far before its own time, so that the ids of later messages are greater.
const ROOM_FOR_IDS: u64 = 1 << 20;

pub fn new_session_id() -> String {
    let time = !((clock::now_ms() as u64) << 12) & TIME_MASK;
    let random = Uuid::new_v4().simple().to_string();
    format!("ses_{time:012x}{}", &random[random.len() - RANDOM_CHARACTERS..])
}

pub fn export(fork: &UnwrittenFork, cwd: &Path, title: Option<&str>, settings: Option<&TurnSettings>) -> Value {
    let first_time = fork.messages.iter().find_map(|message| message.original.time).unwrap_or_else(clock::now_ms);
    let mut writer = RecordWriter {
        ids: IdMaker::of_session(&fork.session_id),
        session_id: &fork.session_id,
        cwd: &cwd.to_string_lossy(),
        settings: settings.cloned().unwrap_or_else(|| settings_of_last_reply(fork)),
        records: Vec::new(),
        time_ms: first_time.saturating_sub(3),
        last_prompt_id: None,
    };
    if let Some(summary) = &fork.summary {
        writer.add_summary(summary);
    }
    for part in fork.parts() {
        match part {
            ForkPart::Note(note) => writer.add_prompt(vec![json!({"type": "text", "text": note, "synthetic": true})]),
            ForkPart::Message(message) => {
                let (original, value) = (&message.original, message.value());
                writer.time_ms = writer.time_ms.max(original.time.unwrap_or(0).saturating_sub(1));
                match (original.message.view.role, original.origin) {
                    (_, MessageOrigin::Summary) => writer.add_summary(&original.message.view.full_text()),
                    (Role::Assistant, _) => writer.add_reply(&value),
                    (Role::Tool, _) => writer.add_result(&value["content"][0]),
                    (_, origin) => writer.add_prompt(prompt_parts(&value["content"], origin)),
                }
            }
        }
    }
    let now = clock::now_ms();
    let info = json!({
        "id": fork.session_id,
        "slug": format!("compacted-{}", writer.ids.random),
        "projectID": "global",
        "directory": writer.cwd,
        "title": title.unwrap_or("Compacted session"),
        "version": VERSION,
        "time": {"created": now, "updated": now},
    });
    json!({"info": info, "messages": writer.records})
}

/// For a stored copy, whose session is no longer at hand.
fn settings_of_last_reply(fork: &UnwrittenFork) -> TurnSettings {
    let reply = fork.messages.iter().rfind(|message| message.original.message.view.role == Role::Assistant);
    let provider = reply.and_then(|reply| reply.value()["provider"].as_str().map(str::to_owned));
    let model = fork.model.clone().unwrap_or_default();
    TurnSettings { provider: provider.unwrap_or_default(), model, variant: None, agent: None }
}

/// The ids follow from the session's, so importing a fork for the second time adds nothing twice.
struct IdMaker<'a> {
    time: u64,
    random: &'a str,
}

impl<'a> IdMaker<'a> {
    fn of_session(session_id: &'a str) -> Self {
        let (time, random) = session_id.trim_start_matches("ses_").split_at_checked(TIME_DIGITS).unwrap_or_default();
        Self { time: (!u64::from_str_radix(time, 16).unwrap_or(0)).wrapping_sub(ROOM_FOR_IDS), random }
    }

    fn next(&mut self, prefix: &str) -> String {
        self.time = self.time.wrapping_add(1);
        format!("{prefix}_{:012x}{}", self.time & TIME_MASK, self.random)
    }
}

struct RecordWriter<'a> {
    ids: IdMaker<'a>,
    session_id: &'a str,
    cwd: &'a str,
    settings: TurnSettings,
    records: Vec<Value>,
    /// opencode orders messages by their time, so each gets a later one.
    time_ms: i64,
    last_prompt_id: Option<String>,
}

impl RecordWriter<'_> {
    fn add_summary(&mut self, summary: &str) {
        self.add_prompt(vec![json!({"type": "compaction", "auto": false})]);
        self.add_reply(&json!({"content": [{"type": "text", "text": summary}]}));
        if let Some(record) = self.records.last_mut() {
            record["info"]["summary"] = true.into();
        }
    }

    fn add_prompt(&mut self, parts: Vec<Value>) {
        let mut model = json!({"providerID": self.settings.provider, "modelID": self.settings.model});
        if let Some(variant) = &self.settings.variant {
            model["variant"] = variant.as_str().into();
        }
        self.last_prompt_id = Some(self.add(json!({"role": "user", "agent": self.agent(), "model": model}), parts));
    }

    /// The figures of usage are zero, or opencode would believe them and compact again.
    fn add_reply(&mut self, message: &Value) {
        let blocks = message["content"].as_array().into_iter().flatten();
        let parts: Vec<Value> = blocks.filter_map(|block| reply_part(block, self.time_ms)).collect();
        let parent_id = self.last_prompt_id.clone().unwrap_or_else(|| self.ids.next("msg"));
        let info = json!({
            "role": "assistant",
            "parentID": parent_id,
            "providerID": message["provider"].as_str().unwrap_or(&self.settings.provider),
            "modelID": message["model"].as_str().unwrap_or(&self.settings.model),
            "agent": self.agent(),
            "mode": self.agent(),
            "path": {"cwd": self.cwd, "root": self.cwd},
            "cost": 0,
            "tokens": {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}},
            "finish": if parts.iter().any(|part| kind(part) == "tool") { "tool-calls" } else { "stop" },
        });
        self.add(info, parts);
    }

    fn add_result(&mut self, result: &Value) {
        let Some(reply) = self.records.last_mut() else { return };
        let message_id = reply["info"]["id"].clone();
        let mut parts = reply["parts"].as_array_mut().into_iter().flatten();
        let Some(call) = parts.find(|part| part["callID"] == result["tool_use_id"]) else { return };
        let (input, time) = (call["state"]["input"].take(), call["state"]["time"].take());
        let output = Vec::from_iter(text_blocks(&result["content"])).join("\n");
        call["state"] = if result["is_error"] == true && result.get("exit_code").is_none() {
            let metadata = json!({"interrupted": result["interrupted"] == true});
            json!({"status": "error", "input": input, "error": output, "metadata": metadata, "time": time})
        } else {
            let files = result["content"].as_array().into_iter().flatten().filter_map(file_part);
            let files = files.map(|file| identified(file, self.ids.next("prt"), self.session_id, &message_id));
            json!({
                "status": "completed",
                "input": input,
                "output": output,
                "title": "",
                "metadata": result.get("exit_code").map_or(json!({}), |code| json!({"exit": code})),
                "time": time,
                "attachments": Vec::from_iter(files),
            })
        };
    }

    /// Returns the message's id.
    fn add(&mut self, mut info: Value, parts: Vec<Value>) -> String {
        let id = self.ids.next("msg");
        self.time_ms = self.time_ms.saturating_add(1);
        (info["id"], info["sessionID"]) = (id.as_str().into(), self.session_id.into());
        info["time"] = json!({"created": self.time_ms});
        if info["role"] == "assistant" {
            info["time"]["completed"] = self.time_ms.into();
        }
        let parts = parts.into_iter().map(|part| identified(part, self.ids.next("prt"), self.session_id, &info["id"]));
        let parts = Vec::from_iter(parts);
        self.records.push(json!({"info": info, "parts": parts}));
        id
    }

    fn agent(&self) -> &str {
        self.settings.agent.as_deref().unwrap_or("build")
    }
}

fn identified(mut part: Value, id: String, session_id: &str, message_id: &Value) -> Value {
    (part["id"], part["sessionID"], part["messageID"]) = (id.into(), session_id.into(), message_id.clone());
    part
}

fn prompt_parts(content: &Value, origin: MessageOrigin) -> Vec<Value> {
    let text_part = |text: &str, is_marked: bool| json!({"type": "text", "text": text, "synthetic": is_marked || origin == MessageOrigin::Host});
    let part = |block: &Value| match block["text"].as_str() {
        Some(text) => Some(text_part(text, block["synthetic"] == true)),
        None => file_part(block),
    };
    match content {
        Value::String(text) => vec![text_part(text, false)],
        blocks => blocks.as_array().into_iter().flatten().filter_map(part).collect(),
    }
}

fn file_part(block: &Value) -> Option<Value> {
    let (source, mime) = (&block["source"], block["source"]["media_type"].as_str()?);
    let url = match source["data"].as_str() {
        Some(data) => format!("data:{mime};base64,{data}"),
        None => source["url"].as_str()?.to_owned(),
    };
    Some(json!({"type": "file", "mime": mime, "url": url}))
}

/// A call counts as interrupted until its result is added.
fn reply_part(block: &Value, time_ms: i64) -> Option<Value> {
    let time = json!({"start": time_ms, "end": time_ms});
    match kind(block) {
        "text" => Some(json!({"type": "text", "text": block["text"]})),
        "thinking" if block["signature"] != "" => {
            let metadata = json!({"anthropic": {"signature": block["signature"]}});
            Some(json!({"type": "reasoning", "text": block["thinking"], "metadata": metadata, "time": time}))
        }
        "thinking" if block["thinking"] != "" => {
            Some(json!({"type": "reasoning", "text": block["thinking"], "time": time}))
        }
        "tool_use" => {
            let input = if block["input"].is_object() { block["input"].clone() } else { json!({}) };
            let state = json!({"status": "error", "input": input, "error": "Tool execution aborted", "time": time});
            Some(json!({"type": "tool", "callID": block["id"], "tool": block["name"], "state": state}))
        }
        _ => None,
    }
}
