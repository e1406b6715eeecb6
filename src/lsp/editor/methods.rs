//! The requests whose names begin with `editor/`. They need the connection, so they are not in the engine's table.

use std::sync::Arc;

use serde_json::Value;
use tower_lsp::jsonrpc;

use super::description::agent_name;
use super::terminals::{self, AgentProcess, OpenSession};
use super::watcher::Watcher;
use crate::agents;
use crate::api::editor::{
    AgentInTerminal, Notice, NoticeKind, ResumeInTerminal, ResumeStep, TerminalsParams, TerminalsResult, WatchParams,
    WatchResult,
};
use crate::api::params::{ListParams, NoParams};
use crate::api::results::{ExportResult, ResumeResult};
use crate::api::usage::Usage;
use crate::engine::handlers::{listing, pending_fork};
use crate::engine::methods::MethodCall;
use crate::engine::{ConversationQueue, blocking};
use crate::error::{Error, ErrorKind, Result};
use crate::lsp::connection::HandlerContext;
use crate::lsp::requests;
use crate::store::ConversationKey;
use crate::text::shell_line;
use crate::{json, workspace};

const WATCH: &str = "editor/watch";
const TERMINALS: &str = "editor/terminals";
const RESUME: &str = "editor/resume";
pub const METHODS: [&str; 3] = [WATCH, TERMINALS, RESUME];

pub async fn answer(connection: Arc<HandlerContext>, method: &'static str, params: Value) -> jsonrpc::Result<Value> {
    requests::answer_with(&connection, method, params, |call| dispatch(&connection, method, call)).await
}

async fn dispatch(connection: &Arc<HandlerContext>, method: &str, call: MethodCall) -> Result<Value> {
    if method == WATCH {
        return Ok(json::value(&watch(connection, call.params()?).await?));
    }
    let terminals = call.params()?;
    let watcher =
        connection.notifier.watcher.get().ok_or_else(|| Error::invalid("method", format!("send {WATCH} first")))?;
    if method == TERMINALS {
        return Ok(json::value(&agents_in_terminals(terminals, watcher).await?));
    }
    Ok(json::value(&resume(&call.queue(), terminals, watcher).await?))
}

async fn watch(connection: &HandlerContext, params: WatchParams) -> Result<WatchResult> {
    let HandlerContext { engine, notifier, output, client_state, .. } = connection;
    let mut workspaces = params.workspaces.iter().map(|uri| workspace::from_uri(uri)).collect::<Result<Vec<_>>>()?;
    if workspaces.is_empty() {
        workspaces.push(connection.default_workspace());
    }
    let watcher =
        notifier.watcher.get_or_init(|| Watcher::new(Arc::clone(engine), output.clone(), &client_state.lock().name));
    let began_at = watcher.begin_listing(workspaces.len() > 1);
    let (mut listed, mut store_error) = (Vec::new(), None);
    let mut chosen = match params.chosen {
        Some(chosen) => {
            Some(ConversationKey { workspace: workspace::from_uri(&chosen.workspace)?, name: chosen.conversation })
        }
        None => None,
    };
    // The second round loads the fork in which the work went on. A choice that is gone or unreadable is passed over.
    for _ in 0..2 {
        let Some(key) = chosen.take().filter(|key| workspaces.contains(&key.workspace)) else { break };
        let Ok(usage) = engine.conversation(key.clone()).call_unprepared(|open| open.usage_even_without_store()).await
        else {
            break;
        };
        chosen = usage.continued_in.clone().map(|name| ConversationKey { name, ..key });
        if !usage.followed || engine.settings().follow_transcripts {
            listed.push(usage);
        }
    }
    for workspace in workspaces {
        match listing::list(Arc::clone(engine), Some(workspace), ListParams::default()).await {
            Ok(list) => {
                // With following off, the store still has the past of each fork, whose meter nothing would move.
                let is_live =
                    |usage: &Usage| !usage.followed || usage.path.is_some() || engine.settings().follow_transcripts;
                listed.extend(list.conversations.into_iter().filter(is_live));
                store_error = list.store_error.or(store_error);
            }
            Err(Error::Failed { kind: ErrorKind::Storage, message }) => store_error = Some(message),
            Err(error) => return Err(error),
        }
    }
    listed.retain(|usage| usage.last_active > 0);
    notifier.flush();
    watcher.show_listed(listed, began_at);
    store_error.iter().for_each(|error| watcher.report_store_error(error));
    let why_empty = match store_error {
        Some(error) => error,
        None if engine.settings().follow_transcripts => {
            format!("There is no conversation yet. Start {} in this folder.", agents::agent_names())
        }
        None => "There is no conversation. Agents are not metered while the setting followTranscripts is off.".into(),
    };
    Ok(WatchResult { why_empty })
}

async fn running_agents(params: TerminalsParams, watcher: &Watcher) -> Result<Vec<(AgentProcess, OpenSession)>> {
    let sessions = watcher.sessions();
    blocking(move || {
        let all = terminals::agent_processes(&params.terminals, &sessions);
        Ok(all.iter().map(|process| (process.clone(), terminals::open_session(process, &all, &sessions))).collect())
    })
    .await
}

async fn agents_in_terminals(params: TerminalsParams, watcher: &Watcher) -> Result<TerminalsResult> {
    let mut agents: Vec<AgentInTerminal> = Vec::new();
    for (process, session) in running_agents(params, watcher).await? {
        // The oldest agent in a terminal is the user's. It may have started others.
        if let Some(terminal) = process.terminal.filter(|id| agents.iter().all(|agent| agent.terminal != *id)) {
            agents.push(AgentInTerminal { terminal, key: session.key().cloned() });
        }
    }
    Ok(TerminalsResult { agents })
}

async fn resume(
    queue: &Arc<ConversationQueue>,
    params: TerminalsParams,
    watcher: &Watcher,
) -> Result<ResumeInTerminal> {
    let write_fork = || queue.call(|open| Ok((pending_fork::resume(open, NoParams {})?, open.usage())));
    // This comes first, so that no agent is ended for a fork that is gone.
    let (mut fork, usage) = write_fork().await?;
    if fork.exported.resume_command.is_none() {
        let path = fork.exported.path.display();
        return Err(
            ErrorKind::NotFound.error(format!("The fork is {path}, but its agent cannot resume it from there."))
        );
    }
    let head = ConversationKey { workspace: usage.key.workspace.clone(), name: fork.conversation.clone() };
    let has_it_open = |session: &OpenSession| session.key().is_some_and(|key| *key == usage.key || *key == head);
    let running = running_agents(params, watcher).await?.into_iter().find(|(_, session)| has_it_open(session));
    let name = agent_name(&usage);
    let (terminal, next) = match running {
        Some((process, _)) if process.terminal.is_some() && can_be_typed(fork.resume_input.as_deref()) => {
            // Enter is left to the user, because the agent may be showing a question that it would answer.
            watcher.show(&usage, Notice::new(NoticeKind::Info, format!("Press Enter in {name} to go on in the fork.")));
            (process.terminal, ResumeStep::PasteInput)
        }
        Some((process, OpenSession::Known(_))) if process.terminal.is_some() => {
            let (terminal, has_shell) = (process.terminal, process.has_shell);
            blocking(move || terminals::stop(&process)).await?;
            // The agent may have written its last messages as it ended.
            fork = write_fork().await?.0;
            let is_typed = has_shell && can_be_typed(Some(&command_line(&fork)));
            (terminal, if is_typed { ResumeStep::TypeCommand } else { ResumeStep::NewTerminal })
        }
        Some(_) => {
            let message = format!("If the earlier {name} still runs, quit it. Its work does not reach the fork.");
            watcher.show(&usage, Notice::new(NoticeKind::Info, message));
            (None, ResumeStep::NewTerminal)
        }
        None => (None, ResumeStep::NewTerminal),
    };
    watcher.note_resumed(&usage.key);
    Ok(ResumeInTerminal { command_line: command_line(&fork), fork, terminal, next })
}

/// No quoting protects a control character, because the terminal acts on it before the program sees it.
fn can_be_typed(text: Option<&str>) -> bool {
    text.is_some_and(|text| !text.contains(char::is_control))
}

fn command_line(fork: &ResumeResult) -> String {
    let ExportResult { resume_command, cwd, .. } = &fork.exported;
    let command = shell_line(resume_command.as_deref().unwrap_or_default());
    match cwd {
        Some(folder) => format!("cd {} && {command}", shell_line(&[folder.to_string_lossy()])),
        None => command,
    }
}
