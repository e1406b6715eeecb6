//! Commands for editors that have no client of ours. They return at once, since such editors give
//! up on slow requests, and report by one `window/showMessage`. Helix shows a single line of it, cut at the
//! window's edge, so what the user needs most comes first.

use std::sync::Arc;

use lsp_types::{CodeActionOrCommand, CodeActionResponse, Command, ExecuteCommandParams, MessageType};
use tokio_util::sync::CancellationToken;

use super::connection::HandlerContext;
use super::{progress, requests};
use crate::api::agents::{ResultWithTarget, RewriteTarget};
use crate::api::params::{ExportParams, ListParams, MicrocompactParams, RunParams, UndoParams};
use crate::api::results::ExportResult;
use crate::api::usage::{Usage, WindowSource};
use crate::engine::agent_requests::rewrites;
use crate::engine::handlers::{export, listing};
use crate::engine::{ConversationQueue, RunControl};
use crate::error::{Error, ErrorKind, Result};
use crate::text::{grouped, shell_line};
use crate::workspace;

#[derive(Clone, Copy)]
enum EditorCommand {
    Compact,
    Microcompact,
    Undo,
    Usage,
}

const COMPACT: &str = "compaction.compact";
const ACTIONS: [(&str, EditorCommand); 4] = [
    (COMPACT, EditorCommand::Compact),
    ("compaction.microcompact", EditorCommand::Microcompact),
    ("compaction.undo", EditorCommand::Undo),
    ("compaction.usage", EditorCommand::Usage),
];

struct CommandReport {
    text: String,
    warnings: Vec<String>,
}

pub fn ids() -> Vec<String> {
    ACTIONS.iter().map(|(id, _)| (*id).to_owned()).collect()
}

/// An argument `{workspace?, conversation?}` names the conversation; without one it is the last active.
pub fn start(connection: &Arc<HandlerContext>, params: &ExecuteCommandParams) -> Result<()> {
    let action = ACTIONS.iter().find(|(id, _)| *id == params.command).map(|(_, action)| *action);
    let action = action.ok_or_else(|| Error::invalid("command", format!("expected one of {}", ids().join(", "))))?;
    let address = params.arguments.first().filter(|argument| argument.is_object());
    let call = address.map(|address| requests::method_call(connection, address.clone())).transpose()?;
    for warning in call.iter().flat_map(|call| call.param_check().take_warnings(true)) {
        connection.log_warning(&format!("{}: {warning}", params.command));
    }
    let named = call.map(|call| call.queue());
    let connection = Arc::clone(connection);
    tokio::spawn(async move {
        match perform(&connection, action, named).await {
            Ok(CommandReport { text, warnings }) if warnings.is_empty() => {
                connection.show_message(MessageType::INFO, &text)
            }
            Ok(CommandReport { text, warnings }) => {
                connection.show_message(MessageType::WARNING, &format!("{text} {}", warnings.join(" ")));
            }
            Err(error) => connection.show_message(MessageType::ERROR, &error.to_string()),
        }
    });
    Ok(())
}

pub async fn code_actions(connection: &Arc<HandlerContext>) -> Result<Option<CodeActionResponse>> {
    Ok(last_active(connection).await?.map(|usage| {
        let title = format!("Compact the conversation ({})", fullness(&usage));
        let arguments = Some(vec![crate::json::value(&usage.key)]);
        vec![CodeActionOrCommand::Command(Command { title, command: COMPACT.to_owned(), arguments })]
    }))
}

async fn last_active(connection: &Arc<HandlerContext>) -> Result<Option<Usage>> {
    let mut folders = connection.client_state.lock().workspaces.clone();
    if folders.is_empty() {
        folders.push(workspace::GLOBAL.to_owned());
    }
    let mut latest = Vec::new();
    for folder in folders {
        latest.extend(
            listing::list(Arc::clone(&connection.engine), Some(folder), ListParams::default())
                .await?
                .conversations
                .into_iter()
                .next(),
        );
    }
    Ok(latest.into_iter().max_by_key(|usage| usage.last_active))
}

async fn perform(
    connection: &Arc<HandlerContext>,
    action: EditorCommand,
    named: Option<Arc<ConversationQueue>>,
) -> Result<CommandReport> {
    let queue = match named {
        Some(queue) => queue,
        None => connection
            .engine
            .conversation(last_active(connection).await?.ok_or_else(|| no_conversation(connection))?.key),
    };
    let mut warnings = Vec::new();
    let text = match action {
        EditorCommand::Usage => {
            let usage = queue.call(|open| Ok(open.usage())).await?;
            let text = format!("Context: {}.{}", fullness(&usage), advice(&usage));
            warnings = usage.warnings;
            text
        }
        EditorCommand::Undo => {
            let params = UndoParams { in_agent: Some(true), ..UndoParams::default() };
            let routed = rewrites::undo(Arc::clone(&queue), params, CancellationToken::new()).await?;
            if let Some(text) = message_about_agent(&routed) {
                return Ok(CommandReport { text, warnings: routed.result.warnings });
            }
            let undone = routed.result;
            warnings = undone.warnings;
            match (undone.reason, &undone.usage.pending_fork) {
                (Some(reason), _) => format!("Nothing undone: {reason}."),
                (None, Some(fork)) => conclude(&queue, None, undone.usage.used_tokens, fork.tokens_after).await?,
                (None, None) => format!("Undone. Context: {}.", fullness(&undone.usage)),
            }
        }
        EditorCommand::Microcompact => {
            let params = MicrocompactParams { in_agent: Some(true), ..MicrocompactParams::default() };
            let routed = rewrites::microcompact(Arc::clone(&queue), params, CancellationToken::new()).await?;
            if let Some(text) = message_about_agent(&routed) {
                return Ok(CommandReport { text, warnings });
            }
            let cleared = routed.result;
            conclude(&queue, cleared.reason, cleared.tokens_before, cleared.tokens_after).await?
        }
        EditorCommand::Compact => {
            let cancel = CancellationToken::new();
            let control = RunControl { progress: progress::start(connection, None, cancel.clone()), cancel };
            let params = RunParams { in_agent: Some(true), ..RunParams::default() };
            let routed = rewrites::run(Arc::clone(&queue), params, control).await?;
            if let Some(text) = message_about_agent(&routed) {
                return Ok(CommandReport { text, warnings: routed.result.warnings });
            }
            let outcome = routed.result;
            warnings = outcome.warnings;
            // The message is gone at the next key, so asking again has to repeat the resume command.
            let usage = queue.call(|open| Ok(open.usage())).await?;
            match usage.pending_fork {
                Some(fork) => conclude(&queue, None, usage.used_tokens, fork.tokens_after).await?,
                None => conclude(&queue, outcome.reason, outcome.tokens_before, outcome.tokens_after).await?,
            }
        }
    };
    Ok(CommandReport { text, warnings })
}

fn message_about_agent<R>(routed: &ResultWithTarget<R>) -> Option<String> {
    if routed.target == Some(RewriteTarget::Agent) { routed.message.clone() } else { None }
}

fn no_conversation(connection: &Arc<HandlerContext>) -> Error {
    ErrorKind::NotFound.error(if connection.engine.settings().follow_transcripts {
        format!("No conversation here yet. Start {} in this folder.", crate::agents::agent_names())
    } else {
        "No conversation here. Set `followTranscripts` to find agents' transcripts.".to_owned()
    })
}

/// Says how a compaction ended. For a followed agent it writes the fork.
async fn conclude(
    queue: &Arc<ConversationQueue>,
    skipped_because: Option<String>,
    before: u64,
    after: u64,
) -> Result<String> {
    if let Some(reason) = skipped_because {
        return Ok(format!("Skipped: {reason}."));
    }
    let saving = format!("{} to {} tokens", grouped(before), grouped(after));
    let fork = queue
        .call(|open| open.usage().followed.then(|| export::export(open, ExportParams { path: None })).transpose())
        .await?;
    Ok(match fork {
        Some(ExportResult { resume_command: Some(command), .. }) => {
            format!("Quit the agent, then run: {}  ({saving})", shell_line(&command))
        }
        Some(ExportResult { path, .. }) => format!("Wrote {} ({saving}).", path.display()),
        None => format!("Compacted from {saving}."),
    })
}

/// A tilde marks a share of a window whose size is a guess.
fn fullness(usage: &Usage) -> String {
    let guess = if usage.window_source == WindowSource::Assumed { "~" } else { "" };
    let (used, window) = (grouped(usage.used_tokens), grouped(usage.context_window));
    format!("{guess}{}% full, {used} of {window} tokens", usage.percent)
}

fn advice(usage: &Usage) -> String {
    match &usage.pending_fork {
        Some(fork) => format!(" A fork of {} waits.", grouped(fork.tokens_after)),
        None if usage.should_compact => " Compaction is due.".to_owned(),
        None => String::new(),
    }
}
