//! LSP's own messages: start and end, folders and settings.

use std::sync::Arc;

use lsp_types::{
    CodeActionParams, CodeActionProviderCapability, CodeActionResponse, DidChangeConfigurationParams,
    DidChangeWorkspaceFoldersParams, ExecuteCommandOptions, ExecuteCommandParams, InitializeParams, InitializeResult,
    MessageType, OneOf, ServerCapabilities, ServerInfo, WorkspaceFolder, WorkspaceFoldersServerCapabilities,
    WorkspaceServerCapabilities,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tower_lsp::{LanguageServer, jsonrpc};

use super::connection::HandlerContext;
use super::transport::errors::rpc_error;
use super::{commands, editor};
use crate::engine::methods;
use crate::settings::Settings;

const PROTOCOL_VERSION: u32 = 1;
const SETTINGS_KEY: &str = "compaction";

pub struct LspServer {
    connection: Arc<HandlerContext>,
    /// The defaults and `config.toml`. A setting that the client sets to null goes back to these.
    base_settings: Settings,
    /// What is wrong with `config.toml`. It is kept until there is a client to tell.
    config_problems: Mutex<Vec<String>>,
}

#[tower_lsp::async_trait]
impl LanguageServer for LspServer {
    async fn initialize(&self, params: InitializeParams) -> jsonrpc::Result<InitializeResult> {
        let mut options = params.initialization_options.unwrap_or_default();
        let code_actions =
            options.as_object_mut().and_then(|options| options.remove("codeActions")) != Some(false.into());
        {
            let mut client_state = self.connection.client_state.lock();
            client_state.name = params.client_info.map(|client| client.name).unwrap_or_default();
            client_state.workspaces = workspaces(&params.workspace_folders.unwrap_or_default());
            client_state.shows_progress =
                params.capabilities.window.is_some_and(|window| window.work_done_progress == Some(true));
        }
        self.configure(options.get_mut(SETTINGS_KEY).map(Value::take).unwrap_or(options));

        let names: Vec<&str> = methods::ALL.iter().map(|(name, _)| *name).chain(editor::METHODS).collect();
        let folders =
            WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
        let capabilities = ServerCapabilities {
            experimental: Some(json!({"compaction": {"version": PROTOCOL_VERSION, "methods": names}})),
            workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
            execute_command_provider: Some(ExecuteCommandOptions { commands: commands::ids(), ..Default::default() }),
            code_action_provider: code_actions.then_some(CodeActionProviderCapability::Simple(true)),
            ..Default::default()
        };
        let server_info =
            ServerInfo { name: env!("CARGO_PKG_NAME").into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
        Ok(InitializeResult { capabilities, server_info: Some(server_info) })
    }

    async fn shutdown(&self) -> jsonrpc::Result<()> {
        self.connection.followers.set_workspaces(&[]);
        Ok(())
    }

    async fn did_change_configuration(&self, mut params: DidChangeConfigurationParams) {
        self.configure(params.settings.get_mut(SETTINGS_KEY).map(Value::take).unwrap_or_default());
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let (removed, added) = (workspaces(&params.event.removed), workspaces(&params.event.added));
        {
            let folders = &mut self.connection.client_state.lock().workspaces;
            folders.retain(|folder| !removed.contains(folder));
            folders.extend(added.into_iter().filter(|folder| !folders.contains(folder)).collect::<Vec<_>>());
        }
        self.follow_workspaces();
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> jsonrpc::Result<Option<Value>> {
        commands::start(&self.connection, &params).map(|()| None).map_err(rpc_error)
    }

    async fn code_action(&self, _: CodeActionParams) -> jsonrpc::Result<Option<CodeActionResponse>> {
        commands::code_actions(&self.connection).await.map_err(rpc_error)
    }
}

impl LspServer {
    pub fn new(connection: HandlerContext, base_settings: Settings, config_problems: Vec<String>) -> Self {
        Self { connection: Arc::new(connection), base_settings, config_problems: Mutex::new(config_problems) }
    }

    pub fn connection(&self) -> &Arc<HandlerContext> {
        &self.connection
    }

    fn configure(&self, changes: Value) {
        let mut settings = Settings::clone(&self.connection.engine.settings());
        let mut problems = std::mem::take(&mut *self.config_problems.lock());
        problems.extend(settings.merge(changes, &self.base_settings));
        self.connection.engine.set_settings(settings);
        self.follow_workspaces();
        for problem in problems {
            self.connection.show_message(MessageType::WARNING, &format!("compaction-ls settings: {problem}."));
        }
    }

    fn follow_workspaces(&self) {
        let HandlerContext { engine, followers, client_state, .. } = &*self.connection;
        let client_state = client_state.lock();
        followers.set_workspaces(if engine.settings().follow_transcripts { &client_state.workspaces } else { &[] });
    }
}

fn workspaces(folders: &[WorkspaceFolder]) -> Vec<String> {
    folders.iter().filter_map(|folder| crate::workspace::from_uri(folder.uri.as_str()).ok()).collect()
}
