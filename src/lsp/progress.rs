//! Work-done progress for a compaction.

use std::sync::Arc;

use lsp_types::request::WorkDoneProgressCreate;
use lsp_types::{NumberOrString, WorkDoneProgressCreateParams};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::connection::HandlerContext;
use super::transport::cancellation::{CancellationKey, CancellationRegistration};
use super::transport::output::FrameWriter;
use crate::progress::Progress;

/// The progress ends when this is dropped.
struct ProgressGuard {
    bar: Arc<ProgressBar>,
    _registration: CancellationRegistration,
}

struct ProgressBar {
    output: FrameWriter,
    token: Value,
    stage: Mutex<ProgressStage>,
}

#[derive(PartialEq, Eq)]
enum ProgressStage {
    Unopened,
    Open,
    Ended,
}

impl ProgressBar {
    /// Moves from one stage to another, and tells the client if it did.
    fn step(&self, from: ProgressStage, to: ProgressStage, value: Value) {
        let mut stage = self.stage.lock();
        if *stage == from {
            *stage = to;
            self.output.notify("$/progress", &json!({"token": self.token, "value": value}));
        }
    }

    fn begin(&self) {
        self.step(
            ProgressStage::Unopened,
            ProgressStage::Open,
            json!({"kind": "begin", "title": "Compacting", "cancellable": true}),
        );
    }
}

impl ProgressGuard {
    fn report(&self, message: &str) {
        self.bar.step(ProgressStage::Open, ProgressStage::Open, json!({"kind": "report", "message": message}));
    }
}

impl Drop for ProgressGuard {
    fn drop(&mut self) {
        self.bar.step(ProgressStage::Open, ProgressStage::Ended, json!({"kind": "end"}));
        *self.bar.stage.lock() = ProgressStage::Ended;
    }
}

/// Reports under the client's token, or else under one of ours if the client accepts those. The progress
/// ends when the last clone of the result is dropped.
pub fn start(connection: &HandlerContext, client_token: Option<Value>, cancel: CancellationToken) -> Progress {
    let own_token = format!("compaction-{}", connection.client.next_request_id());
    let token = client_token.clone().unwrap_or_else(|| own_token.clone().into());
    let registration = connection.cancellations.register(CancellationKey::Progress(token.clone()), cancel);
    let bar =
        Arc::new(ProgressBar { output: connection.output.clone(), token, stage: Mutex::new(ProgressStage::Unopened) });
    if client_token.is_some() {
        bar.begin();
    } else if connection.client_state.lock().shows_progress {
        let (client, bar) = (connection.client.clone(), Arc::clone(&bar));
        // The compaction does not wait for the client's answer.
        tokio::spawn(async move {
            let params = WorkDoneProgressCreateParams { token: NumberOrString::String(own_token) };
            if client.send_request::<WorkDoneProgressCreate>(params).await.is_ok() {
                bar.begin();
            }
        });
    }
    let guard = ProgressGuard { bar, _registration: registration };
    Arc::new(move |message| guard.report(&message))
}
