//! Work-done progress for a compaction.

use std::sync::Arc;

use lsp_types::request::WorkDoneProgressCreate;
use lsp_types::{NumberOrString, WorkDoneProgressCreateParams};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::Server;
use super::cancellation::{Registration, Ticket};
use super::output::Output;
use crate::engine::RunControl;

/// The progress ends when this is dropped.
pub struct Reporter {
    bar: Arc<Bar>,
    _registration: Registration,
}

struct Bar {
    output: Output,
    token: Value,
    stage: Mutex<Stage>,
}

#[derive(PartialEq, Eq)]
enum Stage {
    Unopened,
    Open,
    Ended,
}

impl Bar {
    /// Moves from one stage to another, and tells the client if it did.
    fn step(&self, from: Stage, to: Stage, value: Value) {
        let mut stage = self.stage.lock();
        if *stage == from {
            *stage = to;
            self.output.notify("$/progress", &json!({"token": self.token, "value": value}));
        }
    }

    fn begin(&self) {
        self.step(Stage::Unopened, Stage::Open, json!({"kind": "begin", "title": "Compacting", "cancellable": true}));
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        self.bar.step(Stage::Open, Stage::Ended, json!({"kind": "end"}));
        *self.bar.stage.lock() = Stage::Ended;
    }
}

impl Server {
    /// Reports under the client's token, or else under one of ours if the client takes those.
    pub(super) fn track(&self, given: Option<Value>, cancel: CancellationToken) -> (Reporter, RunControl) {
        let own = format!("compaction-{}", self.client.next_request_id());
        let token = given.clone().unwrap_or_else(|| own.clone().into());
        let registration = self.cancellations.register(Ticket::Progress(token.clone()), cancel.clone());
        let bar = Arc::new(Bar { output: self.output.clone(), token, stage: Mutex::new(Stage::Unopened) });
        if given.is_some() {
            bar.begin();
        } else if self.session.lock().shows_progress {
            let (client, bar) = (self.client.clone(), Arc::clone(&bar));
            // The compaction does not wait for the client's consent.
            tokio::spawn(async move {
                let params = WorkDoneProgressCreateParams { token: NumberOrString::String(own) };
                if client.send_request::<WorkDoneProgressCreate>(params).await.is_ok() {
                    bar.begin();
                }
            });
        }
        let reporting = Arc::clone(&bar);
        let progress = Arc::new(move |message: String| {
            reporting.step(Stage::Open, Stage::Open, json!({"kind": "report", "message": message}))
        });
        (Reporter { bar, _registration: registration }, RunControl { cancel, progress })
    }
}
