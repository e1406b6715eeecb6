//! Offers the tools through rmcp, and carries out their calls.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::sync::Mutex;

use super::session::{self, DefaultSession};
use crate::agents::Transcript;
use crate::api::hooks::{ToolDefinition, ToolOutput, recall_tool, tool_definitions};
use crate::engine::handlers::import::{self, Persistence};
use crate::engine::inside_agent::tools;
use crate::engine::{Engine, EngineMode, blocking};
use crate::error::{Error, ErrorKind, Result};
use crate::settings::{AppPaths, Settings};
use crate::workspace;

/// Runs until the client closes our standard input.
pub async fn serve(paths: AppPaths, default_session: DefaultSession) -> Result<()> {
    let server = ToolServer { paths, default_session, running_call: Mutex::new(()) };
    match server.serve((tokio::io::stdin(), tokio::io::stdout())).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|_| Error::Internal),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        // The library's message would quote what the client sent.
        Err(_) => Err(ErrorKind::Unreadable.error("The client did not begin as MCP requires.")),
    }
}

struct ToolServer {
    paths: AppPaths,
    default_session: DefaultSession,
    /// Each call holds a whole session in memory, so they run one at a time.
    running_call: Mutex<()>,
}

impl ToolServer {
    /// Nothing is kept between calls. They are rare, and an agent starts a server for each of its sessions.
    async fn call(&self, name: &str, arguments: Value, client_name: String, metadata: Value) -> Result<ToolOutput> {
        let _running = self.running_call.lock().await;
        let engine = Engine::new(&self.paths, Settings::load(&self.paths).0, EngineMode::Command);
        let (default, chooser) = (self.default_session.clone(), Arc::clone(&engine));
        let session = blocking(move || session::choose(&chooser, &client_name, &metadata, &default)).await?;
        // No hook runs after a subagent's compaction, and the parent's pins are not the subagent's to change.
        if session.is_subagent && !is_read_only(name) {
            return Err(ErrorKind::ReadOnly.error("A subagent cannot pin. Put the note into your report instead."));
        }
        let transcript = blocking(move || Transcript::open(&session.transcript, None)).await?;
        let workspace = workspace::from_path(&self.default_session.folder);
        let output = match import::open_transcript(&engine, transcript, workspace, Persistence::Stored).await {
            Ok(queue) => tools::call(queue, name, arguments).await,
            Err(error) => Err(error),
        };
        engine.close().await;
        let mut output = output?;
        if let Some(label) = session.label {
            output.text = format!("{label}\n{}", output.text);
        }
        Ok(output)
    }
}

impl ServerHandler for ToolServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _request: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tool_definitions().into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !tool_definitions().iter().any(|tool| tool.name == request.name) {
            return Err(ErrorData::invalid_params("There is no tool of this name.", None));
        }
        let client_name = context.client_info().map(|client| client.name).unwrap_or_default();
        let (arguments, metadata) = (request.arguments.unwrap_or_default().into(), context.meta.0.0.into());
        // An error in the result reaches the model, which can then correct its call.
        let result = match self.call(&request.name, arguments, client_name, metadata).await {
            Ok(output) => CallToolResult::success(content_blocks(output)),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        };
        Ok(result.into())
    }
}

fn content_blocks(ToolOutput { text, images }: ToolOutput) -> Vec<ContentBlock> {
    let images = images.into_iter().map(|image| ContentBlock::image(image.data, image.mime_type));
    std::iter::once(ContentBlock::text(text)).chain(images).collect()
}

/// Clients ask the user before they call a tool that may destroy something or reach beyond the machine.
fn tool(ToolDefinition { name, description, schema }: ToolDefinition) -> Tool {
    let annotations =
        ToolAnnotations::new().read_only(is_read_only(name)).destructive(false).idempotent(true).open_world(false);
    Tool::new(name, description, schema.as_object().cloned().unwrap_or_default()).with_annotations(annotations)
}

fn is_read_only(tool_name: &str) -> bool {
    tool_name == recall_tool().name
}
