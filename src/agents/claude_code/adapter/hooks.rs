//! Translates between our requests and what the mod and the command hook send and expect.

use std::path::Path;

use serde_json::{Value, json};

use super::live_context::LiveContext;
use super::rewrite::{self, Tail};
use super::undo;
use crate::agents::hook_protocol::{HookProtocol, neutral_reply, neutral_request};
use crate::api::hooks::{CompactHookReply, HookReply, HookRequest, ToolOutput};
use crate::error::{Error, ErrorKind, Result};
use crate::json;
use crate::text::grouped;

/// The event of the command hook. All others come from the mod.
pub const SESSION_START: &str = "session-start";
/// Asks whether a microcompaction is worth starting, since the user sees every compaction that the mod starts.
const MICROCOMPACT_PREVIEW: &str = "microcompact-preview";
/// The mod sets this to the id of the session whose compaction it sees to.
const MOD_SESSION_VARIABLE: &str = "COMPACTION_LS_MOD_SESSION";
/// Claude Code replaces a command hook's text of more than 10,000 characters by a short preview.
const LONGEST_HOOK_TEXT: usize = 9_900;
/// Claude Code makes this reply up when it resumes an unfinished turn. It writes it only after the compaction, so waiting
/// for it would be in vain. All else was read from the file.
const REPLY_AFTER_RESUME: &str = "No response requested.";

pub struct ClaudeCodeHooks;

impl HookProtocol for ClaudeCodeHooks {
    fn request(&self, event: &str, input: &Value) -> Result<Option<HookRequest>> {
        let (event, added_fields) = match event {
            SESSION_START if !needs_facts(input) => return Ok(None),
            SESSION_START => {
                let fields = json!({
                    "sessionId": input["session_id"],
                    "transcriptPath": input["transcript_path"],
                    "maxCharacters": LONGEST_HOOK_TEXT,
                });
                ("facts", fields)
            }
            MICROCOMPACT_PREVIEW => ("microcompact", json!({"trigger": "auto", "preview": true})),
            "compact" | "microcompact" | "request" if input["lastRowText"] == REPLY_AFTER_RESUME => (event, json!({})),
            "compact" | "microcompact" | "request" => (event, json!({"lastRecordId": row_ids(input)?.last()})),
            "tool" => (event, json!({"arguments": tool_arguments(input)?})),
            // The transcript names a model without the `[1m]` that asks for its long window.
            "status" => (event, json!({"model": input["model"].as_str().map(|model| model.trim_end_matches("[1m]"))})),
            _ => (event, json!({})),
        };
        let fields = [input, &added_fields].into_iter().filter_map(Value::as_object).flatten();
        neutral_request(event, &fields.map(|(name, value)| (name.clone(), value.clone())).collect()).map(Some)
    }

    fn reply(&self, event: &str, input: &Value, reply: HookReply) -> Result<String> {
        let answer = match reply {
            HookReply::Text { text } if event == SESSION_START => {
                json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}})
            }
            HookReply::Tool(output) => json!({"result": tool_result(output)}),
            HookReply::Microcompact { results, .. } if event == MICROCOMPACT_PREVIEW => {
                json!({"isDue": !results.is_empty()})
            }
            HookReply::Microcompact { results, message, .. } if results.is_empty() => {
                json!({"status": "skipped", "reason": message})
            }
            HookReply::Microcompact { results, drop_thinking, message } => {
                let rows = rewrite::after_microcompaction(&live_context(input)?, &results, drop_thinking);
                json!({"status": "rewritten", "rows": rows, "notices": [message]})
            }
            HookReply::Compact(CompactHookReply::Compacted {
                summary,
                kept_record_ids,
                kept_call_ids,
                shortened_results,
                drop_thinking,
                tokens_before,
                tokens_after,
                mut warnings,
            }) => {
                let tail =
                    Tail { record_ids: kept_record_ids, call_ids: kept_call_ids, shortened_results, drop_thinking };
                let is_mid_turn = input["trigger"] == "auto";
                let rows = rewrite::after_compaction(&live_context(input)?, summary, &tail, is_mid_turn)?;
                warnings.push(format!("Compacted {} tokens to {}.", grouped(tokens_before), grouped(tokens_after)));
                json!({"status": "rewritten", "rows": rows, "notices": warnings, "tokensAfter": tokens_after})
            }
            HookReply::Undo(reply) => {
                let earlier = undo::earlier_context(&live_context(input)?, &reply);
                let mut notices = vec![reply.message];
                if earlier.has_lost_media {
                    notices
                        .push("Claude Code cannot take pictures or PDFs back, but recall still gives them.".to_owned());
                }
                json!({"status": "rewritten", "rows": earlier.rows, "notices": notices})
            }
            other => return Ok(neutral_reply(&other)),
        };
        Ok(answer.to_string())
    }
}

/// The command hook also runs after a subagent's compaction, and after one that the mod has seen to.
fn needs_facts(input: &Value) -> bool {
    let mod_is_active = std::env::var(MOD_SESSION_VARIABLE).is_ok_and(|session| input["session_id"] == session);
    input["source"] == "compact" && input["agent_id"].is_null() && !mod_is_active
}

/// Claude Code puts a call's arguments beside its own fields.
fn tool_arguments(input: &Value) -> Result<Value> {
    let mut call = input["call"].as_object().cloned().ok_or_else(|| Error::invalid("call", "must be an object"))?;
    if call.contains_key("agentId") && input["name"] == "pin" {
        return Err(ErrorKind::ReadOnly.error("A subagent cannot pin. Put the note into your report instead."));
    }
    call.retain(|name, _| !matches!(name.as_str(), "tool" | "tool_use_id" | "agentId"));
    Ok(call.into())
}

fn row_ids(input: &Value) -> Result<Vec<String>> {
    json::typed("rows", input["rows"].clone())
}

fn live_context(input: &Value) -> Result<LiveContext> {
    LiveContext::read(Path::new(input["transcriptPath"].as_str().unwrap_or_default()), row_ids(input)?)
}

/// A plain text, or the provider's own content blocks if there are pictures.
fn tool_result(ToolOutput { text, images }: ToolOutput) -> Value {
    if images.is_empty() {
        return text.into();
    }
    let images = images.into_iter().map(|image| {
        json!({"type": "image", "source": {"type": "base64", "media_type": image.mime_type, "data": image.data}})
    });
    std::iter::once(json!({"type": "text", "text": text})).chain(images).collect()
}
