//! The loop around `LspService`. Unlike tower-lsp's own, it survives bad frames and panics,
//! admits requests in order, and never lets slow ones block the rest.

use std::io::Read;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::{FutureExt, SinkExt, StreamExt};
use tokio::sync::{Semaphore, mpsc};
use tokio_util::task::TaskTracker;
use tower_lsp::jsonrpc::{Request, Response};
use tower_lsp::{ClientSocket, LspService};
use tower_service::Service;

use super::cancellation::Ticket;
use super::frames::Frames;
use super::incoming::{Incoming, decode};
use super::{Server, rpc_error};
use crate::error::Error;
use crate::json;

/// Bounds the memory that a burst of requests can take.
const MOST_IN_FLIGHT: usize = 64;
/// A request that takes longer is waiting for something, and gives up its place.
const SLOW: Duration = Duration::from_millis(500);
/// How long the end waits for a model before it cancels.
const GRACE: Duration = Duration::from_secs(2);
const CONGESTION_PAUSE: Duration = Duration::from_millis(20);

/// Serves until `exit` or the end of the input, and answers what it has admitted.
pub async fn serve(input: impl Read + Send + 'static, mut service: LspService<Server>, socket: ClientSocket) {
    let server = service.inner().clone();
    let (mut requests, mut answers) = socket.split();
    let output = server.output.clone();
    tokio::spawn(async move {
        while let Some(request) = requests.next().await {
            output.send(&request);
        }
    });

    let mut input = read_input(input);
    let in_flight = TaskTracker::new();
    let places = Arc::new(Semaphore::new(MOST_IN_FLIGHT));
    while let Some(incoming) = input.recv().await.filter(|_| !server.output.is_closed()) {
        while server.output.is_congested() {
            tokio::time::sleep(CONGESTION_PAUSE).await;
        }
        match incoming {
            Incoming::Refusal(refusal) => server.output.send(&refusal),
            Incoming::Answer(answer) => {
                if let Some(answer) = server.editor.accept(answer) {
                    // tower-lsp panics at the answer to a request that nobody waits for.
                    drop(AssertUnwindSafe(answers.send(answer)).catch_unwind().await);
                }
            }
            Incoming::Request(request) => {
                let param = |name: &str| request.params().map(|params| params[name].clone()).unwrap_or_default();
                match request.method() {
                    "exit" => break,
                    "$/cancelRequest" => server.cancellations.cancel(&Ticket::Request(param("id"))),
                    "window/workDoneProgress/cancel" => server.cancellations.cancel(&Ticket::Progress(param("token"))),
                    _ => admit(&mut service, request, &in_flight, &places).await,
                }
            }
        }
    }

    in_flight.close();
    let _ = tokio::time::timeout(GRACE, in_flight.wait()).await;
    server.engine.stop_waiting();
    in_flight.wait().await;
    server.engine.close().await;
}

fn read_input(input: impl Read + Send + 'static) -> mpsc::Receiver<Incoming> {
    let (sender, receiver) = mpsc::channel(4);
    std::thread::spawn(move || {
        let mut frames = Frames::new(input);
        while frames.read().is_ok_and(|frame| sender.blocking_send(decode(frame)).is_ok()) {}
    });
    receiver
}

/// A handler takes its place in a conversation's queue at its first poll, so that poll happens
/// here, before the next message is looked at.
async fn admit(service: &mut LspService<Server>, request: Request, in_flight: &TaskTracker, places: &Arc<Semaphore>) {
    let place = Arc::clone(places).acquire_owned().await;
    if futures::future::poll_fn(|context| service.poll_ready(context)).await.is_err() {
        return;
    }
    let (id, output) = (request.id().cloned(), service.inner().output.clone());
    let call = AssertUnwindSafe(service.call(request)).catch_unwind();
    let call = service.inner().cancellations.scope(json::value(&id), call);
    let mut handler = Box::pin(async move {
        let response = match call.await {
            Ok(response) => response.ok().flatten(),
            Err(_) => id.map(|id| Response::from_error(id, rpc_error(Error::Internal))),
        };
        response.inspect(|response| output.send(response));
    });
    if tokio::task::unconstrained(&mut handler).now_or_never().is_none() {
        in_flight.spawn(async move {
            if tokio::time::timeout(SLOW, &mut handler).await.is_err() {
                drop(place);
                handler.await;
            }
        });
    }
}
