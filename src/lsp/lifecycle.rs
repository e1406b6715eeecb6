//! LSP's own messages: start and end, folders and settings.

use lsp_types::{
    CodeActionParams, CodeActionProviderCapability, CodeActionResponse, DidChangeConfigurationParams,
    DidChangeWorkspaceFoldersParams, ExecuteCommandOptions, ExecuteCommandParams, InitializeParams, InitializeResult,
    MessageType, OneOf, ServerCapabilities, ServerInfo, WorkspaceFolder, WorkspaceFoldersServerCapabilities,
    WorkspaceServerCapabilities,
};
use serde_json::{Value, json};
use tower_lsp::{LanguageServer, jsonrpc};

use super::{Server, commands, methods, rpc_error};
use crate::settings::Settings;

const PROTOCOL_VERSION: u32 = 1;
const SETTINGS_KEY: &str = "compaction";

pub struct Session {
    pub folders: Vec<String>,
    pub shows_progress: bool,
    /// The settings under the client's, to which a null goes back.
    configured: Settings,
    /// What is wrong with `config.toml`, until there is a client to tell.
    problems: Vec<String>,
}

impl Session {
    pub fn new(configured: Settings, problems: Vec<String>) -> Self {
        Self { folders: Vec::new(), shows_progress: false, configured, problems }
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> jsonrpc::Result<InitializeResult> {
        let mut options = params.initialization_options.unwrap_or_default();
        let code_actions =
            options.as_object_mut().and_then(|options| options.remove("codeActions")) != Some(false.into());
        {
            let mut session = self.session.lock();
            session.folders = workspaces(&params.workspace_folders.unwrap_or_default());
            session.shows_progress =
                params.capabilities.window.is_some_and(|window| window.work_done_progress == Some(true));
        }
        self.configure(options.get_mut(SETTINGS_KEY).map(Value::take).unwrap_or(options));

        let names: Vec<&str> = methods::ALL.iter().map(|(name, _)| *name).collect();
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
        self.engine.follow(&[]);
        Ok(())
    }

    async fn did_change_configuration(&self, mut params: DidChangeConfigurationParams) {
        self.configure(params.settings.get_mut(SETTINGS_KEY).map(Value::take).unwrap_or_default());
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let (removed, added) = (workspaces(&params.event.removed), workspaces(&params.event.added));
        {
            let folders = &mut self.session.lock().folders;
            folders.retain(|folder| !removed.contains(folder));
            folders.extend(added.into_iter().filter(|folder| !folders.contains(folder)).collect::<Vec<_>>());
        }
        self.follow_folders();
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> jsonrpc::Result<Option<Value>> {
        self.start_command(&params).map(|()| None).map_err(rpc_error)
    }

    async fn code_action(&self, _: CodeActionParams) -> jsonrpc::Result<Option<CodeActionResponse>> {
        self.usage_action().await.map_err(rpc_error)
    }
}

impl Server {
    fn configure(&self, changes: Value) {
        let mut settings = Settings::clone(&self.engine.settings());
        let problems = {
            let mut session = self.session.lock();
            [std::mem::take(&mut session.problems), settings.merge(changes, &session.configured)].concat()
        };
        self.engine.set_settings(settings);
        self.follow_folders();
        for problem in problems {
            self.show(MessageType::WARNING, &format!("compaction-ls settings: {problem}."));
        }
    }

    fn follow_folders(&self) {
        let session = self.session.lock();
        self.engine.follow(if self.engine.settings().follow_transcripts { &session.folders } else { &[] });
    }

    pub(super) fn show(&self, kind: MessageType, message: &str) {
        self.output.notify("window/showMessage", &json!({"type": kind, "message": message}));
    }
}

fn workspaces(folders: &[WorkspaceFolder]) -> Vec<String> {
    folders.iter().filter_map(|folder| crate::workspace::from_uri(folder.uri.as_str()).ok()).collect()
}
