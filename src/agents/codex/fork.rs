use serde_json::{Value, json};

use super::read::{INHERITED, Rollout};
use crate::agents::files::record::timestamp;
use crate::agents::fork::{ForkMessage, ForkPart, UnwrittenFork};
use crate::conversation::MessageOrigin;
use crate::format::{Format, Role};

/// The rest of a header describes the parent's own file.
const CARRIED_OVER: &[&str] =
    &["originator", "cli_version", "source", "model_provider", "base_instructions", "dynamic_tools", "git"];

pub fn fork_records(fork: &UnwrittenFork, cwd: &str, parent: &Rollout) -> Vec<Value> {
    let text_item = |text: &str| Format::Responses.user_message(text, 0);
    let mut records = vec![record("session_meta", header(fork, cwd, parent), None)];
    records.extend(fork.system.iter().flat_map(message_records));
    let mut parts = fork.parts();
    let is_summary =
        |part: &ForkPart| matches!(part, ForkPart::Message(kept) if kept.original.origin == MessageOrigin::Summary);
    if let Some(summary) = &fork.summary {
        records.push(compacted(summary, vec![text_item(summary)]));
    } else if let Some(last) = parts.iter().rposition(is_summary) {
        let mut summary = "";
        let history = parts.drain(..=last).map(|part| match part {
            ForkPart::Note(note) => text_item(&note),
            ForkPart::Message(message) => {
                summary = &message.original.message.view.text;
                message.value()
            }
        });
        let history = fork.system.iter().map(ForkMessage::value).chain(history).collect();
        records.push(compacted(summary, history));
    }
    records.extend(parts.into_iter().flat_map(|part| match part {
        ForkPart::Message(message) => message_records(message),
        ForkPart::Note(note) => vec![record("response_item", text_item(&note), None)],
    }));
    let world_state = parent.world_state.carried_into(fork).into_iter();
    records.extend(world_state.map(|(kind, payload)| record(kind, payload, None)));
    records
}

fn header(fork: &UnwrittenFork, cwd: &str, parent: &Rollout) -> Value {
    let mut header = json!({
        "id": fork.session_id, "timestamp": timestamp(None), "cwd": cwd,
        "originator": "compaction-ls", "cli_version": env!("CARGO_PKG_VERSION"), "source": "cli",
        INHERITED: {"model": fork.model, "window": fork.window}
    });
    if let Some(earlier) = &parent.header {
        for field in CARRIED_OVER.iter().filter(|field| earlier.get(field).is_some()) {
            header[field] = earlier[field].clone();
        }
    }
    // Codex takes a session without this for an old one, and resumes it without the tools for subagents.
    let mut settings = parent.world_state.latest_turn().into_iter().chain(&parent.header);
    if let Some(version) = settings.find_map(|fields| fields["multi_agent_version"].as_str()) {
        header["multi_agent_version"] = version.into();
    }
    header
}

/// The item, and the event from which Codex draws it on the screen.
fn message_records(message: &ForkMessage) -> Vec<Value> {
    let original = &message.original;
    let view = &original.message.view;
    let event = match original.user_words() {
        Some(words) => Some(json!({"type": "user_message", "message": words})),
        None if view.role == Role::Assistant && !view.text.is_empty() => {
            Some(json!({"type": "agent_message", "message": view.text}))
        }
        None => None,
    };
    let mut records = vec![record("response_item", message.value(), original.time)];
    records.extend(event.map(|event| record("event_msg", event, original.time)));
    records
}

fn compacted(summary: &str, history: Vec<Value>) -> Value {
    record("compacted", json!({"message": summary, "replacement_history": history}), None)
}

fn record(kind: &str, payload: Value, time: Option<i64>) -> Value {
    json!({"timestamp": timestamp(time), "type": kind, "payload": payload})
}
