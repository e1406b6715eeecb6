//! Our errors as JSON-RPC errors.

use serde_json::json;
use tower_lsp::jsonrpc::{self, ErrorCode};

use crate::error::Error;

/// LSP's code for a request that was well-formed and failed.
const REQUEST_FAILED: i64 = -32803;

pub fn rpc_error(error: Error) -> jsonrpc::Error {
    let (code, data) = match &error {
        Error::Invalid { .. } => (ErrorCode::InvalidParams, None),
        Error::Cancelled => (ErrorCode::RequestCancelled, None),
        Error::Failed { kind, .. } => (ErrorCode::ServerError(REQUEST_FAILED), Some(json!({"kind": kind}))),
        Error::Internal => (ErrorCode::InternalError, None),
    };
    jsonrpc::Error { code, message: error.to_string().into(), data }
}
