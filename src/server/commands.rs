//! Commands for editors that have no client of ours. They return at once, since such editors give
//! up on slow requests, and report by `window/showMessage`.

use std::sync::Arc;

use lsp_types::{CodeActionOrCommand, CodeActionResponse, Command, ExecuteCommandParams, MessageType};
use tokio_util::sync::CancellationToken;

use super::Server;
use super::methods::Call;
use crate::error::{Error, Kind, Result};
use crate::text::grouped;
use crate::workspace::results::{Usage, Verdict};
use crate::workspace::{Handle, params, place};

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
                Ok(message) => server.show(MessageType::INFO, &message),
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
            folders.push(place::GLOBAL.to_owned());
        }
        let mut latest = Vec::new();
        for folder in folders {
            latest.extend(Arc::clone(&self.hub).list(Some(folder)).await?.conversations.into_iter().next());
        }
        Ok(latest.into_iter().max_by_key(|usage| usage.last_active))
    }

    async fn perform(&self, action: Action, named: Option<Arc<Handle>>) -> Result<String> {
        let handle = match named {
            Some(handle) => handle,
            None => {
                let none = || {
                    Kind::NotFound.error("There is no conversation here yet. Switch on `followTranscripts` and start an agent in this folder.")
                };
                self.hub.conversation(self.last_active().await?.ok_or_else(none)?.key)
            }
        };
        let (status, reason, before, after) = match action {
            Action::Usage => {
                return Ok(format!("Context: {}.", fullness(&handle.call(|live| Ok(live.usage())).await?)));
            }
            Action::Undo => {
                let undone = handle.call(|live| live.undo(params::Undo::default())).await?;
                let done = || format!("Undone. Context: {}.", fullness(&undone.usage));
                return Ok(undone.reason.as_ref().map_or_else(done, |reason| format!("Nothing undone: {reason}.")));
            }
            Action::Microcompact => {
                let cleared = handle.call(|live| live.microcompact(params::Microcompact::default())).await?;
                (cleared.status, cleared.reason, cleared.tokens_before, cleared.tokens_after)
            }
            Action::Compact => {
                let (_reporter, control) = self.track(None, CancellationToken::new());
                let outcome = Arc::clone(&handle).run(params::Run::default(), control).await?;
                outcome.warnings.iter().for_each(|warning| self.show(MessageType::WARNING, warning));
                (outcome.status, outcome.reason, outcome.tokens_before, outcome.tokens_after)
            }
        };
        if status == Verdict::Skipped {
            return Ok(format!("Nothing compacted: {}.", reason.unwrap_or_default()));
        }
        let saving = format!("{} to {} tokens", grouped(before), grouped(after));
        let fork = handle
            .call(|live| live.usage().followed.then(|| live.export(params::Export { path: None })).transpose())
            .await?;
        Ok(match fork.and_then(|fork| fork.resume_command) {
            Some(command) => format!(
                "Compacted a copy from {saving}. Quit the agent, then run: {}",
                crate::text::shell_line(&command)
            ),
            None => format!("Compacted from {saving}."),
        })
    }
}

fn fullness(usage: &Usage) -> String {
    format!("{}% full, {} of {} tokens", usage.percent, grouped(usage.used_tokens), grouped(usage.context_window))
}
