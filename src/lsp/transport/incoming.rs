//! Turns a frame into what tower-lsp accepts, or into a refusal.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{self, ErrorCode, Id, Request, Response};

use super::errors::rpc_error;
use super::frames::{Frame, MAX_FRAME_BYTES};
use super::request_id;
use crate::error::ErrorKind;
use crate::json::{self, ParseError};

#[derive(Debug)]
pub enum IncomingMessage {
    Request(Request),
    /// The client's answer to a request of ours.
    Answer(Response),
    Refusal(Response),
}

pub fn decode(frame: Frame) -> IncomingMessage {
    let refuse =
        |bytes: &[u8], error| IncomingMessage::Refusal(Response::from_error(request_id::in_message(bytes), error));
    let problem = |code, message: String| jsonrpc::Error { code, message: message.into(), data: None };
    let body = match frame {
        Frame::Body(body) => body,
        Frame::BadHeader => {
            return refuse(&[], problem(ErrorCode::ParseError, "A frame has no valid Content-Length header.".into()));
        }
        Frame::TooLarge(id) => {
            let message = format!(
                "The frame is larger than the limit of {} MiB. Send the messages in several batches.",
                MAX_FRAME_BYTES >> 20
            );
            return IncomingMessage::Refusal(Response::from_error(id, rpc_error(ErrorKind::TooLarge.error(message))));
        }
    };
    match json::parse(body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&body)) {
        Ok(message) => {
            classify(message).unwrap_or_else(|cause| refuse(&body, problem(ErrorCode::InvalidRequest, cause.into())))
        }
        Err(error @ ParseError::TooDeep) => refuse(&body, rpc_error(ErrorKind::TooLarge.error(error.to_string()))),
        Err(error) => refuse(&body, problem(ErrorCode::ParseError, error.to_string())),
    }
}

fn classify(message: Value) -> Result<IncomingMessage, &'static str> {
    let Value::Object(mut fields) = message else {
        return Err("A message must be one JSON object; batches are not supported.");
    };
    let id = fields.remove("id").filter(|id| !id.is_null()).map(Id::deserialize).transpose();
    let id = id.map_err(|_| "`id` must be an integer or a string.")?;
    match (fields.remove("method"), fields.remove("result"), fields.remove("error")) {
        (Some(Value::String(method)), ..) => {
            let params = usable_params(&method, fields.remove("params").unwrap_or_default());
            let mut request = Request::build(method);
            request = if let Some(params) = params { request.params(params) } else { request };
            Ok(IncomingMessage::Request(if let Some(id) = id { request.id(id) } else { request }.finish()))
        }
        (None, _, Some(error)) if !error.is_null() => {
            let message = error["message"].as_str().unwrap_or_default().to_owned();
            let error = jsonrpc::Error {
                code: error["code"].as_i64().unwrap_or_default().into(),
                message: message.into(),
                data: None,
            };
            Ok(IncomingMessage::Answer(Response::from_error(id.unwrap_or(Id::Null), error)))
        }
        (None, Some(result), _) => Ok(IncomingMessage::Answer(Response::from_ok(id.unwrap_or(Id::Null), result))),
        _ => Err("A request needs a `method`, as a string."),
    }
}

fn usable_params(method: &str, params: Value) -> Option<Value> {
    match method {
        "shutdown" | "exit" => None,
        // Only what we read is passed on, since Lua's empty tables may stand anywhere in the rest.
        "initialize" => Some(json!({
            "capabilities": {"window": {"workDoneProgress": params["capabilities"]["window"]["workDoneProgress"] == true}},
            "initializationOptions": params["initializationOptions"],
            "workspaceFolders": initial_folders(&params),
        })),
        _ if params.is_null() || json::is_empty_table(&params) => Some(json!({})),
        _ => Some(params),
    }
}

fn initial_folders(params: &Value) -> Vec<Value> {
    let listed =
        params["workspaceFolders"].as_array().into_iter().flatten().filter_map(|folder| folder["uri"].as_str());
    let mut folders: Vec<&str> = listed.collect();
    if folders.is_empty() {
        folders.extend(params["rootUri"].as_str().or(params["rootPath"].as_str()));
    }
    folders
        .into_iter()
        .filter_map(|uri| crate::workspace::from_uri(uri).ok())
        .map(|uri| json!({"uri": uri, "name": ""}))
        .collect()
}
