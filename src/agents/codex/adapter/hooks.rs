//! Translates between our requests and what Codex's hooks and MCP calls send and expect.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::hook_list::Hook;
use super::rollout_end::{RolloutEnd, RolloutEventKind};
use crate::agents::codex::folders;
use crate::agents::files::folders::search_first_records;
use crate::agents::hook_protocol::{HookProtocol, ToolCallOrigin};
use crate::api::hooks::{HookAction, HookReply, HookRequest, HookSession, command_definitions};
use crate::error::{Error, ErrorKind, Result};
use crate::json;

/// The terminal interface refuses a `/command` that it does not know, so ours begin with a colon. Other interfaces
/// may pass a slash on.
const COMMAND_MARKS: [char; 2] = [':', '/'];

#[derive(Deserialize)]
struct HookInput {
    session_id: String,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    model: Option<String>,
    /// Only a subagent has one.
    agent_id: Option<String>,
    #[serde(default)]
    source: String,
    #[serde(default)]
    prompt: String,
}

pub struct CodexHooks;

impl HookProtocol for CodexHooks {
    fn request(&self, event: &str, input: &Value) -> Result<Option<HookRequest>> {
        let hook = hook_named(event)?;
        let input: HookInput = json::typed("", input.clone())?;
        // A subagent's prompt is written by a model, and its `session_id` is the parent's.
        if input.agent_id.is_some() {
            return Ok(None);
        }
        let rollout_end = || RolloutEnd::read(input.transcript_path.as_deref());
        let mut context_window = None;
        let action = match hook {
            Hook::SessionStart if lacks_supplement(&input.source, &rollout_end()) => {
                HookAction::Facts { max_tokens: None, max_characters: None }
            }
            Hook::SessionStart => return Ok(None),
            Hook::UserPromptSubmit => match typed_command(&input.prompt) {
                Some(command) => command,
                None => return Ok(None),
            },
            Hook::Stop => {
                let usage = rollout_end().usage();
                context_window = usage.as_ref().and_then(|usage| usage.window);
                HookAction::Status { used_tokens: usage.map(|usage| usage.tokens) }
            }
        };
        let HookInput { session_id, transcript_path, cwd, model, .. } = input;
        let session = HookSession { session_id, transcript_path, cwd, model, context_window, ..HookSession::default() };
        Ok(Some(HookRequest { session, action }))
    }

    fn reply(&self, event: &str, _input: &Value, reply: HookReply) -> Result<String> {
        let (HookReply::Text { text } | HookReply::Status { text, .. }) = reply else { return Err(Error::Internal) };
        Ok(match hook_named(event)? {
            Hook::SessionStart => json!({
                "systemMessage": "compaction-ls: added the pins and the facts that the summary lacks",
                "hookSpecificOutput": {"hookEventName": Hook::SessionStart.event(), "additionalContext": text},
            })
            .to_string(),
            Hook::UserPromptSubmit => end_turn_with(&text),
            Hook::Stop => json!({"systemMessage": text}).to_string(),
        })
    }

    /// Codex does not show why a hook failed. It also takes exit code 2 for an order to block the prompt, or to make
    /// the model go on.
    fn failure_reply(&self, event: &str, input: &Value, error: &Error) -> Option<String> {
        let message = format!("compaction-ls: {error}");
        let is_command = hook_named(event).is_ok_and(|hook| hook == Hook::UserPromptSubmit)
            && input["prompt"].as_str().and_then(typed_command).is_some();
        Some(if is_command { end_turn_with(&message) } else { json!({"systemMessage": message}).to_string() })
    }

    /// `threadId` is the caller's own, where `sessionId` would be the parent's for a subagent.
    fn tool_caller(&self, client_name: &str, metadata: &Value) -> Option<Result<ToolCallOrigin>> {
        if !client_name.starts_with("codex") {
            return None;
        }
        let Some(transcript) = folders::find_rollout(metadata["threadId"].as_str()?, None) else {
            return Some(Err(ErrorKind::NotFound.error(
                "This session has no file. Either Codex does not save it, or CODEX_HOME is not set for this server.",
            )));
        };
        let is_subagent = |header: &Value| Some(header["payload"]["source"].get("subagent").is_some());
        let is_subagent = search_first_records(&transcript, is_subagent) == Some(true);
        Some(Ok(ToolCallOrigin { transcript, is_subagent }))
    }
}

fn hook_named(event: &str) -> Result<Hook> {
    let hook = Hook::ALL.into_iter().find(|hook| hook.key() == event);
    hook.ok_or_else(|| Error::invalid("EVENT", "this release does not know it"))
}

/// Several starts can be due at one prompt, as after a resume that ends in a compaction.
fn lacks_supplement(source: &str, rollout_end: &RolloutEnd) -> bool {
    match rollout_end.last_event_kind() {
        Some(RolloutEventKind::Compaction) => true,
        Some(RolloutEventKind::Supplement) => false,
        Some(RolloutEventKind::ModelReply) | None => source == "compact",
    }
}

fn typed_command(prompt: &str) -> Option<HookAction> {
    let command = prompt.trim().strip_prefix(COMMAND_MARKS)?;
    let (name, arguments) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
    let known = command_definitions().into_iter().find(|known| known.name.eq_ignore_ascii_case(name))?;
    Some(HookAction::Command { name: known.name.to_owned(), arguments: arguments.to_owned() })
}

/// The user is shown the text, and the prompt reaches neither the model nor the history.
fn end_turn_with(text: &str) -> String {
    json!({"continue": false, "stopReason": text}).to_string()
}
