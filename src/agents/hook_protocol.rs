//! How an agent's hooks spell our requests and replies.

use std::path::PathBuf;

use serde_json::Value;

use crate::api::hooks::{HookReply, HookRequest};
use crate::error::{Error, Result};
use crate::json;

/// An agent whose hooks run our binary directly, with no script of ours between, translates here.
pub trait HookProtocol: Sync {
    /// `None` for an event that needs nothing from us.
    fn request(&self, event: &str, input: &Value) -> Result<Option<HookRequest>> {
        neutral_request(event, input).map(Some)
    }

    /// What to print.
    fn reply(&self, _event: &str, _input: &Value, reply: HookReply) -> Result<String> {
        Ok(neutral_reply(&reply))
    }

    /// What to print for an agent that would not show the user our error. With `None` the command fails.
    fn failure_reply(&self, _event: &str, _input: &Value, _error: &Error) -> Option<String> {
        None
    }

    /// The session that made an MCP call, by the client's name and the call's `_meta`. `None` if the client is not
    /// this agent, or the call names no session.
    fn tool_caller(&self, _client_name: &str, _metadata: &Value) -> Option<Result<ToolCallOrigin>> {
        None
    }
}

pub struct ToolCallOrigin {
    pub transcript: PathBuf,
    pub is_subagent: bool,
}

/// For an adapter that sends our own JSON.
pub struct DefaultHookProtocol;

impl HookProtocol for DefaultHookProtocol {}

pub fn neutral_request(event: &str, input: &Value) -> Result<HookRequest> {
    let mut fields = input.as_object().cloned().ok_or_else(|| Error::invalid("input", "must be an object"))?;
    fields.insert("event".to_owned(), event.into());
    Ok(HookRequest { session: json::typed("", input.clone())?, action: json::typed("", fields.into())? })
}

pub fn neutral_reply(reply: &HookReply) -> String {
    json::value(reply).to_string()
}
