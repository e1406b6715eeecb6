//! The client's own model, asked by `compaction/complete`.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::oneshot;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{ErrorCode, Id, Response};

use super::transport::output::FrameWriter;
use crate::engine::EditorModels;
use crate::provider;
use crate::summary::model::{Model, ModelFailure, ModelRequest};

/// Sends its requests itself: tower-lsp's client hides their ids, so they could not be cancelled.
#[derive(Clone)]
pub struct EditorRequests {
    client: Client,
    output: FrameWriter,
    waiting: Arc<Mutex<HashMap<Id, oneshot::Sender<Response>>>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CompleteParams<'a> {
    prompt: &'a str,
    max_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CompleteResult {
    text: String,
}

struct EditorModel {
    editor: EditorRequests,
    name: Option<String>,
}

/// Cancels the request if it is dropped before the answer has come.
struct CancelOnDrop<'a>(&'a EditorRequests, Id);

impl EditorRequests {
    pub fn new(client: Client, output: FrameWriter) -> Self {
        Self { client, output, waiting: Arc::default() }
    }

    pub fn models(&self) -> EditorModels {
        let editor = self.clone();
        Box::new(move |name| Box::new(EditorModel { editor: editor.clone(), name }))
    }

    /// Gives back an answer that belongs to some other request.
    pub fn accept(&self, answer: Response) -> Option<Response> {
        let Some(waiting) = self.waiting.lock().remove(answer.id()) else { return Some(answer) };
        let _ = waiting.send(answer);
        None
    }
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let Self(editor, id) = self;
        if editor.waiting.lock().remove(id).is_some() {
            editor.output.notify("$/cancelRequest", &json!({"id": id}));
        }
    }
}

impl EditorModel {
    async fn ask(&self, request: ModelRequest<'_>) -> Result<String, ModelFailure> {
        let Self { editor, name } = self;
        let (id, (sender, answer)) = (editor.client.next_request_id(), oneshot::channel());
        editor.waiting.lock().insert(id.clone(), sender);
        let _outstanding = CancelOnDrop(editor, id.clone());
        let params = CompleteParams { prompt: request.prompt, max_tokens: request.max_tokens, model: name.as_deref() };
        editor.output.send(&json!({"jsonrpc": "2.0", "id": id, "method": "compaction/complete", "params": params}));
        let unsupported = || ModelFailure::Permanent {
            cause: "This editor does not answer compaction/complete with a text; choose another provider".into(),
        };
        match answer.await.map_err(|_| unsupported())?.into_parts().1 {
            Ok(result) => CompleteResult::deserialize(result).map(|result| result.text).map_err(|_| unsupported()),
            Err(error) if error.code == ErrorCode::MethodNotFound => Err(unsupported()),
            Err(error) => Err(provider::editor_failure(&error.message, request.prompt)),
        }
    }
}

impl Model for EditorModel {
    fn complete<'a>(&'a self, request: ModelRequest<'a>) -> BoxFuture<'a, Result<String, ModelFailure>> {
        Box::pin(self.ask(request))
    }
}
