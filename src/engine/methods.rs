//! The table of the protocol's methods, for a front end that gets a name and JSON.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::agent_requests::{self, rewrites};
use super::handlers::{
    deletion, export, history, import, listing, memory, messages, pending_fork, pins, recall, setup, workflow,
};
use super::param_check::ParamCheck;
use super::{ConversationQueue, DEFAULT_CONVERSATION, Engine, OpenConversation, RunControl};
use crate::api::params::NoParams;
use crate::conversation::Goal;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::store::ConversationKey;
use crate::{json, workspace};

pub type Method = (&'static str, Handler);
pub type Handler = fn(MethodCall) -> Result<Reply>;
type Reply = BoxFuture<'static, Result<Value>>;

pub const ALL: &[Method] = &[
    ("conversation/append", |call| call.enqueue(messages::append)),
    ("conversation/sync", |call| call.require_name()?.enqueue(messages::sync)),
    ("conversation/context", |call| Ok(call.cancellable(messages::context(call.queue(), call.params()?)))),
    ("conversation/usage", |call| Ok(reply(call.queue().call_unprepared(OpenConversation::usage_even_without_store)))),
    ("conversation/update", |call| call.with_object::<Goal>("goal").enqueue(workflow::update)),
    ("conversation/list", |call| {
        Ok(call.cancellable(listing::list(Arc::clone(&call.engine), call.workspace.clone(), call.params()?)))
    }),
    ("conversation/delete", |call| Ok(reply(deletion::delete(&call.queue())))),
    ("conversation/pin", |call| call.enqueue(pins::pin)),
    ("conversation/unpin", |call| call.enqueue(pins::unpin)),
    ("conversation/recall", |call| Ok(call.cancellable(recall::recall(call.queue(), call.params()?)))),
    ("conversation/recallTool", |call| call.enqueue(recall::tool_definition)),
    ("conversation/import", |call| {
        Ok(reply(import::import(Arc::clone(&call.engine), call.workspace(), call.conversation.clone(), call.params()?)))
    }),
    ("conversation/export", |call| call.enqueue(export::export)),
    ("conversation/resume", |call| call.enqueue(pending_fork::resume)),
    ("conversation/discardFork", |call| call.enqueue(pending_fork::discard_fork)),
    ("conversation/memory", |call| call.enqueue(|open, _: NoParams| memory::notes_of_conversation(open))),
    ("compaction/run", run_compaction),
    ("compaction/apply", |call| call.rewrite(rewrites::apply)),
    ("compaction/microcompact", |call| call.rewrite(rewrites::microcompact)),
    ("compaction/undo", |call| call.rewrite(rewrites::undo)),
    ("compaction/history", |call| call.enqueue(history::history)),
    ("agent/cancelRequest", |call| call.enqueue(agent_requests::cancel)),
    ("agent/install", |call| Ok(reply(setup::install(Arc::clone(&call.engine), call.params()?)))),
    ("agent/uninstall", |call| Ok(reply(setup::uninstall(Arc::clone(&call.engine), call.params()?)))),
    ("agent/doctor", |call| Ok(call.cancellable(setup::doctor(Arc::clone(&call.engine), call.workspace())))),
    ("agent/recordOffer", |call| Ok(reply(setup::record_offer(Arc::clone(&call.engine), call.params()?)))),
];

/// What a method needs from the front end that received the request.
pub trait FrontEnd: Send {
    /// The workspace of a request that names none.
    fn default_workspace(&self) -> String;
    fn cancellation(&self) -> CancellationToken;
    /// Shows progress to the user until the result is dropped. `token` is the request's `workDoneToken`.
    fn start_progress(&self, token: Option<Value>) -> Progress;
}

pub struct MethodCall {
    engine: Arc<Engine>,
    caller: Box<dyn FrontEnd>,
    workspace: Option<String>,
    conversation: Option<String>,
    params: Value,
    param_check: ParamCheck,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ConversationAddress {
    workspace: Option<String>,
    conversation: Option<String>,
}

impl MethodCall {
    pub fn new(engine: Arc<Engine>, caller: Box<dyn FrontEnd>, params: Value) -> Result<Self> {
        let fields = params.as_object().ok_or_else(|| Error::invalid("params", "must be an object"))?;
        let address =
            ["workspace", "conversation"].into_iter().filter_map(|name| Some((name, fields.get(name)?.clone())));
        let ConversationAddress { workspace, conversation } = json::typed("", Value::from_iter(address))?;
        let workspace = workspace.as_deref().map(workspace::from_uri).transpose()?;
        let param_check = ParamCheck::new(fields);
        Ok(Self { engine, caller, workspace, conversation, params, param_check })
    }

    /// Tells the front end, once the request has ended, which of its params were ignored.
    pub fn param_check(&self) -> ParamCheck {
        self.param_check.clone()
    }

    /// The queue of the conversation that the request names.
    pub fn queue(&self) -> Arc<ConversationQueue> {
        let name = self.conversation.as_deref().unwrap_or(DEFAULT_CONVERSATION).to_owned();
        self.engine.conversation(ConversationKey { workspace: self.workspace(), name })
    }

    fn workspace(&self) -> String {
        self.workspace.clone().unwrap_or_else(|| self.caller.default_workspace())
    }

    pub fn params<P: DeserializeOwned>(&self) -> Result<P> {
        self.param_check.parse(self.params.clone())
    }

    /// Looks for unknown fields in the param `name` too, which the handler reads as a `T`.
    fn with_object<T: DeserializeOwned>(self, name: &str) -> Self {
        self.param_check.check_object::<T>(name, self.params[name].clone());
        self
    }

    /// Two hosts that both synced the default conversation would rewind each other.
    fn require_name(self) -> Result<Self> {
        match self.conversation {
            Some(_) => Ok(self),
            None => Err(Error::invalid("conversation", "this request needs a name")),
        }
    }

    /// The params are parsed in the queue, because they can be large.
    fn enqueue<P, R>(self, handler: fn(&mut OpenConversation, P) -> Result<R>) -> Result<Reply>
    where
        P: DeserializeOwned + 'static,
        R: Serialize + 'static,
    {
        let (queue, params, check) = (self.queue(), self.params, self.param_check);
        Ok(queue.call(move |open| handler(open, check.parse(params)?).map(|result| json::value(&result))).boxed())
    }

    /// For a request that may go to a running agent, where cancelling withdraws it.
    fn rewrite<P, R, F>(self, handler: fn(Arc<ConversationQueue>, P, CancellationToken) -> F) -> Result<Reply>
    where
        P: DeserializeOwned,
        R: Serialize,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        Ok(reply(handler(self.queue(), self.params()?, self.caller.cancellation())))
    }

    /// For a request that changes nothing, where cancelling can simply end the wait.
    fn cancellable<R: Serialize>(&self, work: impl Future<Output = Result<R>> + Send + 'static) -> Reply {
        let work = self.caller.cancellation().run_until_cancelled_owned(work);
        reply(work.map(|finished| finished.unwrap_or(Err(Error::Cancelled))))
    }
}

fn reply<R: Serialize>(work: impl Future<Output = Result<R>> + Send + 'static) -> Reply {
    work.map(|result| result.map(|result| json::value(&result))).boxed()
}

fn run_compaction(call: MethodCall) -> Result<Reply> {
    let params = call.params()?;
    let token = call.params.get("workDoneToken").filter(|token| !token.is_null()).cloned();
    let control = RunControl { cancel: call.caller.cancellation(), progress: call.caller.start_progress(token) };
    Ok(reply(rewrites::run(call.queue(), params, control)))
}
