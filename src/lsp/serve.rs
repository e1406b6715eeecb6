//! Puts the server together and runs it.

use std::io::Read;
use std::process::ExitCode;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::mpsc;
use tower_lsp::LspService;

use super::connection::HandlerContext;
use super::editor_model::EditorRequests;
use super::lifecycle::LspServer;
use super::notifier::Notifier;
use super::transport::cancellation::CancellationRegistry;
use super::transport::main_loop;
use super::transport::output::FrameWriter;
use super::{editor, requests};
use crate::engine::methods::{self, Method};
use crate::engine::{Engine, EngineMode, WorkspaceFollowers, agent_requests};
use crate::settings::{AppPaths, Settings};

pub async fn run(paths: &AppPaths) -> ExitCode {
    run_on(std::io::stdin(), FrameWriter::start(std::io::stdout()), paths, methods::ALL).await
}

pub(super) async fn run_on(
    input: impl Read + Send + 'static,
    output: FrameWriter,
    paths: &AppPaths,
    methods: &[Method],
) -> ExitCode {
    let (settings, config_problems) = Settings::load(paths);
    let (events, event_receiver) = mpsc::unbounded_channel();
    let notifier = Notifier::new(event_receiver, output.clone());
    let mut builder = LspService::build(|client| {
        let editor = EditorRequests::new(client.clone(), output.clone());
        let engine =
            Engine::new(paths, settings.clone(), EngineMode::Server { events, editor_models: editor.models() });
        tokio::spawn(agent_requests::watch_adapters(Arc::clone(&engine)));
        let connection = HandlerContext {
            followers: WorkspaceFollowers::new(Arc::clone(&engine)),
            engine,
            client,
            output: output.clone(),
            notifier: notifier.clone(),
            editor,
            cancellations: CancellationRegistry::default(),
            client_state: Mutex::default(),
        };
        LspServer::new(connection, settings, config_problems)
    });
    for &(name, handler) in methods {
        builder = builder.custom_method(name, move |server: &LspServer, params: Value| {
            let answer = move |connection, params| requests::answer(connection, (name, handler), params);
            editor::reporting(Arc::clone(server.connection()), name, params, answer)
        });
    }
    for name in editor::METHODS {
        builder = builder.custom_method(name, move |server: &LspServer, params: Value| {
            let answer = move |connection, params| editor::answer(connection, name, params);
            editor::reporting(Arc::clone(server.connection()), name, params, answer)
        });
    }
    let (service, socket) = builder.finish();
    tokio::spawn(notifier.clone().run());
    let exit_code = main_loop::serve(input, service, socket).await;
    notifier.flush();
    output.flush();
    exit_code
}
