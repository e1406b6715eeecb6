//! The param `forUser`, with which a client says that the user asked for a request and is to be told how it ended.

use std::sync::Arc;

use serde_json::Value;
use tower_lsp::jsonrpc::{self, ErrorCode};

use super::replies;
use crate::lsp::connection::HandlerContext;
use crate::store::ConversationKey;
use crate::workspace;

/// `answer` is the request's handler. It is polled at once, so that the request keeps its place in the order.
pub async fn reporting<F: Future<Output = jsonrpc::Result<Value>>>(
    connection: Arc<HandlerContext>,
    method: &'static str,
    mut params: Value,
    answer: impl FnOnce(Arc<HandlerContext>, Value) -> F,
) -> jsonrpc::Result<Value> {
    if params.as_object_mut().and_then(|fields| fields.remove("forUser")) != Some(true.into()) {
        return answer(connection, params).await;
    }
    let key = params["workspace"].as_str().and_then(|uri| workspace::from_uri(uri).ok());
    let key = ConversationKey {
        workspace: key.unwrap_or_else(|| connection.default_workspace()),
        name: params["conversation"].as_str().unwrap_or(crate::engine::DEFAULT_CONVERSATION).to_owned(),
    };
    let watcher = connection.notifier.watcher.get().cloned();
    // A conversation that the request deletes is still named in the notice.
    let usage_before = watcher.as_ref().and_then(|watcher| watcher.usage(&key));
    let result = answer(connection, params.clone()).await.map_err(|error| {
        let message = replies::error_for_user(&error.message, error.code == ErrorCode::InvalidParams);
        jsonrpc::Error { message: message.into(), ..error }
    })?;
    if let Some(watcher) = watcher
        && let Some(usage) = watcher.usage(&key).or(usage_before)
    {
        for notice in replies::notices_of_reply(method, &params, &result, &usage) {
            watcher.show(&usage, notice);
        }
    }
    Ok(result)
}
