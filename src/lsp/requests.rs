//! Hands the requests of our own protocol to the engine.

use std::sync::Arc;

use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tower_lsp::jsonrpc;

use super::connection::HandlerContext;
use super::progress;
use super::transport::cancellation;
use super::transport::errors::rpc_error;
use crate::engine::methods::{FrontEnd, Method, MethodCall};
use crate::error::Result;
use crate::progress::Progress;

pub async fn answer(connection: Arc<HandlerContext>, (name, handler): Method, params: Value) -> jsonrpc::Result<Value> {
    answer_with(&connection, name, params, |call| async move { handler(call)?.await }).await
}

/// Lets `work` carry the request out, and warns of the params that it did not know.
pub async fn answer_with<F: Future<Output = Result<Value>>>(
    connection: &Arc<HandlerContext>,
    name: &str,
    params: Value,
    work: impl FnOnce(MethodCall) -> F,
) -> jsonrpc::Result<Value> {
    let call = method_call(connection, params).map_err(rpc_error)?;
    let param_check = call.param_check();
    let mut result = work(call).await;
    // A client may read its meter as soon as it has the reply, so the notifications go first.
    connection.notifier.flush();
    for warning in param_check.take_warnings(result.is_ok()) {
        connection.log_warning(&format!("{name}: {warning}"));
        if let Ok(Value::Object(fields)) = &mut result
            && let Value::Array(warnings) = fields.entry("warnings").or_insert_with(|| Value::Array(Vec::new()))
        {
            warnings.push(warning.into());
        }
    }
    result.map_err(rpc_error)
}

pub fn method_call(connection: &Arc<HandlerContext>, params: Value) -> Result<MethodCall> {
    let caller = LspCaller { connection: Arc::clone(connection), cancel: cancellation::current() };
    MethodCall::new(Arc::clone(&connection.engine), Box::new(caller), params)
}

struct LspCaller {
    connection: Arc<HandlerContext>,
    cancel: CancellationToken,
}

impl FrontEnd for LspCaller {
    fn default_workspace(&self) -> String {
        self.connection.default_workspace()
    }

    fn cancellation(&self) -> CancellationToken {
        self.cancel.clone()
    }

    fn start_progress(&self, token: Option<Value>) -> Progress {
        progress::start(&self.connection, token, self.cancel.clone())
    }
}
