//! Completes the requests of our plugin. opencode tells a plugin a session's id, but not where the session is stored.

use serde_json::Value;

use super::database_reader::locate;
use crate::agents::hook_protocol::{HookProtocol, neutral_reply, neutral_request};
use crate::api::hooks::{HookAction, HookReply, HookRequest, recall_tool};
use crate::error::{ErrorKind, Result};
use crate::format::SUPPLEMENT_TITLE;

pub struct OpencodeHooks;

impl HookProtocol for OpencodeHooks {
    /// A subagent can recall its own messages, and is otherwise left alone.
    fn request(&self, event: &str, input: &Value) -> Result<Option<HookRequest>> {
        let mut request = neutral_request(event, input)?;
        let Some((path, is_subagent)) = locate(&request.session.session_id)? else { return Ok(Some(request)) };
        request.session.transcript_path = Some(path);
        match &request.action {
            _ if !is_subagent => Ok(Some(request)),
            HookAction::Tool { name, .. } if name == recall_tool().name => Ok(Some(request)),
            HookAction::Tool { .. } => {
                Err(ErrorKind::ReadOnly.error("A subagent cannot pin. Put the note into your report instead."))
            }
            _ => Ok(None),
        }
    }

    /// If we are gone, the plugin appends the pins to the model's summary. The title lets us tell the two apart later.
    fn reply(&self, _event: &str, _input: &Value, mut reply: HookReply) -> Result<String> {
        if let HookReply::Status { pins_text, .. } = &mut reply
            && !pins_text.is_empty()
        {
            *pins_text = format!("{SUPPLEMENT_TITLE}\n{pins_text}");
        }
        Ok(neutral_reply(&reply))
    }
}
