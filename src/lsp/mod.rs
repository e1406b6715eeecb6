//! The LSP front end. No other module knows the protocol's transport.

mod cancellation;
mod commands;
mod editor;
mod frames;
mod incoming;
mod lifecycle;
mod methods;
mod notifier;
mod output;
mod progress;
mod salvage;
#[cfg(test)]
mod tests;
mod transport;

use std::io::Read;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tower_lsp::jsonrpc::{self, ErrorCode};
use tower_lsp::{Client, LspService};

use cancellation::Cancellations;
use editor::Editor;
use lifecycle::Session;
use methods::Method;
use notifier::Notifier;
use output::Output;

use crate::engine::Engine;
use crate::error::Error;
use crate::settings::{AppPaths, Settings};

/// LSP's code for a request that was well-formed and failed.
const REQUEST_FAILED: i64 = -32803;

#[derive(Clone)]
struct Server {
    client: Client,
    engine: Arc<Engine>,
    output: Output,
    notifier: Notifier,
    editor: Editor,
    cancellations: Cancellations,
    session: Arc<Mutex<Session>>,
}

pub async fn run(paths: &AppPaths) {
    run_on(std::io::stdin(), Output::start(std::io::stdout()), paths, methods::ALL).await;
}

async fn run_on(input: impl Read + Send + 'static, output: Output, paths: &AppPaths, methods: &[Method]) {
    let (settings, problems) = Settings::load(paths);
    let (sender, events) = mpsc::unbounded_channel();
    let notifier = Notifier::new(events, output.clone());
    let engine = Engine::new(paths, settings.clone(), Some(sender));
    let session = Arc::new(Mutex::new(Session::new(settings, problems)));
    let mut builder = LspService::build(|client| Server {
        editor: Editor::new(client.clone(), output.clone()),
        client,
        engine,
        output: output.clone(),
        notifier: notifier.clone(),
        cancellations: Cancellations::default(),
        session,
    });
    for &(name, handler) in methods {
        builder = builder.custom_method(name, move |server: &Server, params: Value| {
            methods::answer(server.clone(), handler, params)
        });
    }
    let (service, socket) = builder.finish();
    service.inner().engine.editor.get_or_init(|| service.inner().editor.models());

    tokio::spawn(notifier.clone().run());
    transport::serve(input, service, socket).await;
    notifier.flush();
    output.flush();
}

fn rpc_error(error: Error) -> jsonrpc::Error {
    let (code, data) = match &error {
        Error::Invalid { .. } => (ErrorCode::InvalidParams, None),
        Error::Cancelled => (ErrorCode::RequestCancelled, None),
        Error::Failed { kind, .. } => (ErrorCode::ServerError(REQUEST_FAILED), Some(json!({"kind": kind}))),
        Error::Internal => (ErrorCode::InternalError, None),
    };
    jsonrpc::Error { code, message: error.to_string().into(), data }
}
