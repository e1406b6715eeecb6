//! What the handlers of one client's messages share.

use std::sync::Arc;

use lsp_types::MessageType;
use parking_lot::Mutex;
use serde_json::json;
use tower_lsp::Client;

use super::editor_model::EditorRequests;
use super::notifier::Notifier;
use super::transport::cancellation::CancellationRegistry;
use super::transport::output::FrameWriter;
use crate::engine::{Engine, WorkspaceFollowers};
use crate::workspace;

pub struct HandlerContext {
    pub engine: Arc<Engine>,
    pub followers: WorkspaceFollowers,
    pub client: Client,
    pub output: FrameWriter,
    pub notifier: Notifier,
    pub editor: EditorRequests,
    pub cancellations: CancellationRegistry,
    pub client_state: Mutex<ClientState>,
}

/// What the client has told us about itself.
#[derive(Default)]
pub struct ClientState {
    pub name: String,
    pub workspaces: Vec<String>,
    pub shows_progress: bool,
}

impl HandlerContext {
    pub fn log_warning(&self, message: &str) {
        self.output.notify("window/logMessage", &json!({"type": MessageType::WARNING, "message": message}));
    }

    /// The workspace of a request that names none.
    pub fn default_workspace(&self) -> String {
        self.client_state.lock().workspaces.first().map_or(workspace::GLOBAL, String::as_str).to_owned()
    }

    pub fn show_message(&self, kind: MessageType, message: &str) {
        self.output.notify("window/showMessage", &json!({"type": kind, "message": message}));
    }
}
