//! The LSP front end. No other module knows the protocol's transport.

mod cancellation;
mod commands;
mod editor;
mod frames;
mod incoming;
mod lifecycle;
mod methods;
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
use output::Output;

use crate::error::Error;
use crate::settings::{Places, Settings};
use crate::workspace::Hub;
use crate::workspace::results::Event;

/// LSP's code for a request that was well-formed and failed.
const REQUEST_FAILED: i64 = -32803;

#[derive(Clone)]
struct Server {
    client: Client,
    hub: Arc<Hub>,
    output: Output,
    editor: Editor,
    cancellations: Cancellations,
    session: Arc<Mutex<Session>>,
}

pub async fn run(places: &Places) {
    run_on(std::io::stdin(), Output::start(std::io::stdout()), places, methods::ALL).await;
}

async fn run_on(input: impl Read + Send + 'static, output: Output, places: &Places, methods: &[Method]) {
    let (settings, problems) = Settings::load(places);
    let (sender, mut events) = mpsc::unbounded_channel();
    let hub = Hub::new(places, settings.clone(), Some(sender));
    let session = Arc::new(Mutex::new(Session::new(settings, problems)));
    let mut builder = LspService::build(|client| Server {
        editor: Editor::new(client.clone(), output.clone()),
        client,
        hub,
        output: output.clone(),
        cancellations: Cancellations::default(),
        session,
    });
    for &(name, handler) in methods {
        builder = builder.custom_method(name, move |server: &Server, params: Value| {
            methods::answer(server.clone(), handler, params)
        });
    }
    let (service, socket) = builder.finish();
    service.inner().hub.editor.get_or_init(|| service.inner().editor.models());

    let mut serving = std::pin::pin!(transport::serve(input, service, socket));
    let mut burst = Vec::new();
    loop {
        tokio::select! {
            biased;
            1.. = events.recv_many(&mut burst, 256) => announce(&output, std::mem::take(&mut burst)),
            () = &mut serving => break,
        }
    }
    announce(&output, std::iter::from_fn(|| events.try_recv().ok()).collect());
    output.flush();
}

/// Of two usages of one conversation in a row, only the later is sent.
fn announce(output: &Output, events: Vec<Event>) {
    for (index, event) in events.iter().enumerate() {
        match (event, events.get(index + 1)) {
            (Event::Usage(usage), Some(Event::Usage(later))) if usage.key == later.key => {}
            (Event::Usage(usage), _) => output.notify("context/usage", usage),
            (Event::Status(status), _) => output.notify("compaction/status", status),
            (Event::Removed(key), _) => output.notify("conversation/removed", key),
        }
    }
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
