//! Our own requests.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp::jsonrpc;

use super::cancellation::{self, abandonable};
use super::{Server, rpc_error};
use crate::engine::{ConversationKey, ConversationQueue, DEFAULT_CONVERSATION, OpenConversation};
use crate::error::{Error, Result};
use crate::json;

pub type Method = (&'static str, Handler);
pub type Handler = fn(Call) -> Result<Reply>;
type Reply = BoxFuture<'static, Result<Value>>;

pub const ALL: &[Method] = &[
    ("conversation/append", |call| call.queue(OpenConversation::append)),
    ("conversation/sync", |call| call.named()?.queue(OpenConversation::sync)),
    ("conversation/context", |call| Ok(reply(abandonable(call.handle().context(call.params()?))))),
    ("conversation/usage", |call| call.queue(|live, _: Value| Ok(live.usage()))),
    ("conversation/update", |call| call.queue(OpenConversation::update)),
    ("conversation/list", |call| Ok(reply(abandonable(call.server.engine.list(call.workspace))))),
    ("conversation/delete", |call| call.queue(|live, _: Value| live.delete())),
    ("conversation/pin", |call| call.queue(OpenConversation::pin)),
    ("conversation/unpin", |call| call.queue(OpenConversation::unpin)),
    ("conversation/recall", |call| Ok(reply(abandonable(call.handle().recall(call.params()?))))),
    ("conversation/recallTool", |call| call.queue(OpenConversation::recall_tool)),
    ("conversation/import", import),
    ("conversation/export", |call| call.queue(OpenConversation::export)),
    ("conversation/memory", |call| call.queue(|live, _: Value| live.memory())),
    ("compaction/run", run),
    ("compaction/apply", |call| call.queue(OpenConversation::apply)),
    ("compaction/microcompact", |call| call.queue(OpenConversation::microcompact)),
    ("compaction/undo", |call| call.queue(OpenConversation::undo)),
    ("compaction/history", |call| call.queue(OpenConversation::history)),
];

pub struct Call {
    server: Server,
    workspace: Option<String>,
    conversation: Option<String>,
    params: Value,
}

#[derive(Deserialize)]
struct Address {
    workspace: Option<String>,
    conversation: Option<String>,
}

pub async fn answer(server: Server, handler: Handler, params: Value) -> jsonrpc::Result<Value> {
    let notifier = server.notifier.clone();
    let result = Call::new(server, params).and_then(handler).map_err(rpc_error)?.await;
    // A client may read its meter as soon as it has the reply.
    notifier.flush();
    result.map_err(rpc_error)
}

impl Call {
    pub(super) fn new(server: Server, params: Value) -> Result<Self> {
        let fields = params.as_object().ok_or_else(|| Error::invalid("params", "must be an object"))?;
        let address =
            ["workspace", "conversation"].into_iter().filter_map(|name| Some((name, fields.get(name)?.clone())));
        let Address { workspace, conversation } = json::typed("", address.collect())?;
        Ok(Self {
            server,
            workspace: workspace.as_deref().map(crate::workspace::from_uri).transpose()?,
            conversation,
            params,
        })
    }

    fn workspace(&self) -> String {
        let first = || self.server.session.lock().folders.first().cloned();
        self.workspace.clone().or_else(first).unwrap_or_else(|| crate::workspace::GLOBAL.to_owned())
    }

    pub(super) fn handle(&self) -> Arc<ConversationQueue> {
        let name = self.conversation.as_deref().unwrap_or(DEFAULT_CONVERSATION).to_owned();
        self.server.engine.conversation(ConversationKey { workspace: self.workspace(), name })
    }

    fn params<P: DeserializeOwned>(self) -> Result<P> {
        json::typed("", self.params)
    }

    /// Two hosts that both synced the default conversation would rewind each other.
    fn named(self) -> Result<Self> {
        if self.conversation.is_some() {
            Ok(self)
        } else {
            Err(Error::invalid("conversation", "this request needs a name"))
        }
    }

    fn queue<P, R>(self, request: fn(&mut OpenConversation, P) -> Result<R>) -> Result<Reply>
    where
        P: DeserializeOwned + 'static,
        R: Serialize + 'static,
    {
        let handle = self.handle();
        Ok(handle.call(move |live| request(live, self.params()?).map(|result| json::value(&result))).boxed())
    }
}

fn reply<R: Serialize>(work: impl Future<Output = Result<R>> + Send + 'static) -> Reply {
    work.map(|result| result.map(|result| json::value(&result))).boxed()
}

fn import(call: Call) -> Result<Reply> {
    Ok(reply(Arc::clone(&call.server.engine).import(call.workspace(), call.conversation.clone(), call.params()?)))
}

fn run(call: Call) -> Result<Reply> {
    let token = call.params.get("workDoneToken").filter(|token| !token.is_null()).cloned();
    let (server, handle) = (call.server.clone(), call.handle());
    let params = call.params()?;
    Ok(reply(async move {
        let (_reporter, control) = server.track(token, cancellation::current());
        handle.run(params, control).await
    }))
}
