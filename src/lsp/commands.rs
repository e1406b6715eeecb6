//! Commands for editors that have no client of ours. They return at once, since such editors give
//! up on slow requests, and report by one `window/showMessage`. Helix shows a single line of it, cut at the
//! window's edge, so what the user needs most comes first.

use std::sync::Arc;

use lsp_types::{CodeActionOrCommand, CodeActionResponse, Command, ExecuteCommandParams, MessageType};
use tokio_util::sync::CancellationToken;

use super::Server;
use super::methods::Call;
use crate::api::params;
use crate::api::results::{Exported, Usage, WindowSource};
use crate::engine::ConversationQueue;
use crate::error::{Error, ErrorKind, Result};
use crate::text::{grouped, shell_line};

#[derive(Clone, Copy)]
enum Action {
    Compact,
    Microcompact,
    Undo,
    Usage,
}

const COMPACT: &str = "compaction.compact";
const ACTIONS: [(&str, Action); 4] = [
    (COMPACT, Action::Compact),
    ("compaction.microcompact", Action::Microcompact),
    ("compaction.undo", Action::Undo),
    ("compaction.usage", Action::Usage),
];

struct Report {
    text: String,
    warnings: Vec<String>,
}

pub fn ids() -> Vec<String> {
    ACTIONS.iter().map(|(id, _)| (*id).to_owned()).collect()
}

impl Server {
    /// An argument `{workspace?, conversation?}` names the conversation; without one it is the last active.
    pub(super) fn start_command(&self, params: &ExecuteCommandParams) -> Result<()> {
        let action = ACTIONS.iter().find(|(id, _)| *id == params.command).map(|(_, action)| *action);
        let action =
            action.ok_or_else(|| Error::invalid("command", format!("expected one of {}", ids().join(", "))))?;
        let address = params.arguments.first().filter(|argument| argument.is_object());
        let named =
            address.map(|address| Call::new(self.clone(), address.clone())).transpose()?.map(|call| call.handle());
        let server = self.clone();
        tokio::spawn(async move {
            match server.perform(action, named).await {
                Ok(Report { text, warnings }) if warnings.is_empty() => server.show(MessageType::INFO, &text),
                Ok(Report { text, warnings }) => {
                    server.show(MessageType::WARNING, &format!("{text} {}", warnings.join(" ")));
                }
                Err(error) => server.show(MessageType::ERROR, &error.to_string()),
            }
        });
        Ok(())
    }

    pub(super) async fn usage_action(&self) -> Result<Option<CodeActionResponse>> {
        Ok(self.last_active().await?.map(|usage| {
            let title = format!("Compact the conversation ({})", fullness(&usage));
            let arguments = Some(vec![crate::json::value(&usage.key)]);
            vec![CodeActionOrCommand::Command(Command { title, command: COMPACT.to_owned(), arguments })]
        }))
    }

    async fn last_active(&self) -> Result<Option<Usage>> {
        let mut folders = self.session.lock().folders.clone();
        if folders.is_empty() {
            folders.push(crate::workspace::GLOBAL.to_owned());
        }
        let mut latest = Vec::new();
        for folder in folders {
            latest.extend(Arc::clone(&self.engine).list(Some(folder)).await?.conversations.into_iter().next());
        }
        Ok(latest.into_iter().max_by_key(|usage| usage.last_active))
    }

    async fn perform(&self, action: Action, named: Option<Arc<ConversationQueue>>) -> Result<Report> {
        let handle = match named {
            Some(handle) => handle,
            None => self.engine.conversation(self.last_active().await?.ok_or_else(|| self.no_conversation())?.key),
        };
        let mut warnings = Vec::new();
        let text = match action {
            Action::Usage => {
                let usage = handle.call(|live| Ok(live.usage())).await?;
                let text = format!("Context: {}.{}", fullness(&usage), advice(&usage));
                warnings = usage.warnings;
                text
            }
            Action::Undo => {
                let undone = handle.call(|live| live.undo(params::Undo::default())).await?;
                let done = || format!("Undone. Context: {}.", fullness(&undone.usage));
                undone.reason.as_ref().map_or_else(done, |reason| format!("Nothing undone: {reason}."))
            }
            Action::Microcompact => {
                let cleared = handle.call(|live| live.microcompact(params::Microcompact::default())).await?;
                conclude(&handle, cleared.reason, cleared.tokens_before, cleared.tokens_after).await?
            }
            Action::Compact => {
                let (_reporter, control) = self.track(None, CancellationToken::new());
                let outcome = Arc::clone(&handle).run(params::Run::default(), control).await?;
                warnings = outcome.warnings;
                // The message is gone at the next key, so asking again has to repeat the resume command.
                let usage = handle.call(|live| Ok(live.usage())).await?;
                match usage.pending_fork {
                    Some(fork) => conclude(&handle, None, usage.used_tokens, fork.tokens_after).await?,
                    None => conclude(&handle, outcome.reason, outcome.tokens_before, outcome.tokens_after).await?,
                }
            }
        };
        Ok(Report { text, warnings })
    }

    fn no_conversation(&self) -> Error {
        ErrorKind::NotFound.error(if self.engine.settings().follow_transcripts {
            "No conversation here yet. Start pi, Claude Code or Codex in this folder."
        } else {
            "No conversation here. Set `followTranscripts` to find agents' transcripts."
        })
    }
}

/// Says how a compaction ended. For a followed agent it writes the fork.
async fn conclude(
    handle: &Arc<ConversationQueue>,
    skipped_because: Option<String>,
    before: u64,
    after: u64,
) -> Result<String> {
    if let Some(reason) = skipped_because {
        return Ok(format!("Skipped: {reason}."));
    }
    let saving = format!("{} to {} tokens", grouped(before), grouped(after));
    let fork = handle
        .call(|live| live.usage().followed.then(|| live.export(params::Export { path: None })).transpose())
        .await?;
    Ok(match fork {
        Some(Exported { resume_command: Some(command), .. }) => {
            format!("Quit the agent, then run: {}  ({saving})", shell_line(&command))
        }
        Some(Exported { path, .. }) => format!("Wrote {} ({saving}).", path.display()),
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
    match usage.pending_fork {
        Some(fork) => format!(" A fork of {} waits.", grouped(fork.tokens_after)),
        None if usage.should_compact => " Compaction is due.".to_owned(),
        None => String::new(),
    }
}
