//! The loop around `LspService`. Unlike tower-lsp's own, it survives bad frames and panics,
//! admits requests in order, and never lets slow ones block the rest.

use std::io::Read;
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use futures::{FutureExt, SinkExt, StreamExt};
use tokio::sync::{Semaphore, mpsc};
use tokio_util::task::TaskTracker;
use tower_lsp::jsonrpc::{self, Request, Response};
use tower_lsp::{ClientSocket, LspService};
use tower_service::Service;

use super::cancellation::CancellationKey;
use super::errors::rpc_error;
use super::frames::FrameReader;
use super::incoming::{IncomingMessage, decode};
use crate::error::Error;
use crate::json;
use crate::lsp::lifecycle::LspServer;

/// Bounds the memory that a burst of requests can take.
const MOST_IN_FLIGHT: usize = 64;
/// A request that takes longer is waiting for something, and no longer counts towards that limit.
const SLOW_REQUEST: Duration = Duration::from_millis(500);
/// How long the server waits for a model at the end, before it cancels the call.
const EXIT_GRACE: Duration = Duration::from_secs(2);
const CONGESTION_PAUSE: Duration = Duration::from_millis(20);

/// Serves until `exit` or the end of the input, and answers what it has admitted.
pub async fn serve(
    input: impl Read + Send + 'static,
    mut service: LspService<LspServer>,
    socket: ClientSocket,
) -> ExitCode {
    let connection = Arc::clone(service.inner().connection());
    let (mut requests, mut answers) = socket.split();
    let output = connection.output.clone();
    tokio::spawn(async move {
        while let Some(request) = requests.next().await {
            output.send(&request);
        }
    });

    let mut input = read_input(input);
    let in_flight = TaskTracker::new();
    let permits = Arc::new(Semaphore::new(MOST_IN_FLIGHT));
    let (mut was_shut_down, mut exit_code) = (false, ExitCode::SUCCESS);
    while let Some(incoming) = input.recv().await.filter(|_| !connection.output.is_closed()) {
        while connection.output.is_congested() {
            tokio::time::sleep(CONGESTION_PAUSE).await;
        }
        match incoming {
            IncomingMessage::Refusal(refusal) => connection.output.send(&refusal),
            IncomingMessage::Answer(answer) => {
                if let Some(answer) = connection.editor.accept(answer) {
                    // tower-lsp panics at the answer to a request that nobody waits for.
                    drop(AssertUnwindSafe(answers.send(answer)).catch_unwind().await);
                }
            }
            IncomingMessage::Request(request) => {
                let param = |name: &str| request.params().map(|params| params[name].clone()).unwrap_or_default();
                was_shut_down |= request.method() == "shutdown";
                match request.method() {
                    "exit" => {
                        // The LSP specification asks for this code.
                        exit_code = if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE };
                        break;
                    }
                    "$/cancelRequest" => connection.cancellations.cancel(&CancellationKey::Request(param("id"))),
                    "window/workDoneProgress/cancel" => {
                        connection.cancellations.cancel(&CancellationKey::Progress(param("token")))
                    }
                    _ => admit(&mut service, request, &in_flight, &permits).await,
                }
            }
        }
    }

    in_flight.close();
    let _ = tokio::time::timeout(EXIT_GRACE, in_flight.wait()).await;
    connection.engine.stop_waiting();
    in_flight.wait().await;
    connection.engine.close().await;
    exit_code
}

fn read_input(input: impl Read + Send + 'static) -> mpsc::Receiver<IncomingMessage> {
    let (sender, receiver) = mpsc::channel(4);
    std::thread::spawn(move || {
        let mut frames = FrameReader::new(input);
        while frames.read().is_ok_and(|frame| sender.blocking_send(decode(frame)).is_ok()) {}
    });
    receiver
}

/// A handler takes its place in a conversation's queue at its first poll, so that poll happens
/// here, before the next message is looked at.
async fn admit(
    service: &mut LspService<LspServer>,
    request: Request,
    in_flight: &TaskTracker,
    permits: &Arc<Semaphore>,
) {
    let permit = Arc::clone(permits).acquire_owned().await;
    if futures::future::poll_fn(|context| service.poll_ready(context)).await.is_err() {
        return;
    }
    let (id, output) = (request.id().cloned(), service.inner().connection().output.clone());
    let call = AssertUnwindSafe(service.call(request)).catch_unwind();
    let call = service.inner().connection().cancellations.scope(json::value(&id), call);
    let mut handler = Box::pin(async move {
        let response = match call.await {
            Ok(Ok(Some(response))) => Some(response),
            // tower-lsp leaves an unknown `$/` request unanswered, although it has an id.
            Ok(_) => id.map(|id| Response::from_error(id, jsonrpc::Error::method_not_found())),
            Err(_) => id.map(|id| Response::from_error(id, rpc_error(Error::Internal))),
        };
        response.inspect(|response| output.send(response));
    });
    if tokio::task::unconstrained(&mut handler).now_or_never().is_none() {
        in_flight.spawn(async move {
            if tokio::time::timeout(SLOW_REQUEST, &mut handler).await.is_err() {
                drop(permit);
                handler.await;
            }
        });
    }
}
