//! Opens what a command is to work on.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::args::{AddressArgs, TargetArgs, TargetWithOptions};
use super::terminal;
use crate::agents::Transcript;
use crate::api::params;
use crate::engine::handlers::import::{self, Persistence};
use crate::engine::handlers::{listing, pins, workflow};
use crate::engine::{ConversationQueue, DEFAULT_CONVERSATION, Engine};
use crate::error::{Error, ErrorKind, Result};
use crate::json;
use crate::store::ConversationKey;

impl TargetArgs {
    pub async fn open(&self, engine: &Arc<Engine>, persistence: Persistence) -> Result<Arc<ConversationQueue>> {
        let Some(path) = &self.file else { return Ok(engine.conversation(self.address.stored_key(engine)?)) };
        if self.address.conversation.is_some() {
            return Err(Error::invalid("--conversation", "give either a FILE or a stored conversation"));
        }

        let transcript = self.address.read(path)?;
        // A pipe has no name under which anything could be stored.
        let persistence = if transcript.path().is_some() { persistence } else { Persistence::Ephemeral };
        import::open_transcript(engine, transcript, self.address.workspace()?, persistence).await
    }
}

impl AddressArgs {
    pub fn read(&self, path: &Path) -> Result<Transcript> {
        let transcript = match path == Path::new("-") {
            true => Transcript::from_reader(std::io::stdin().lock(), self.format)?,
            false => Transcript::open(path, self.format)?,
        };
        transcript.warnings().iter().for_each(|warning| terminal::complain("warning", warning));
        Ok(transcript)
    }

    pub fn workspace(&self) -> Result<String> {
        workspace(self.workspace.as_deref().unwrap_or("."))
    }

    fn stored_key(&self, engine: &Engine) -> Result<ConversationKey> {
        let name = self.conversation.clone().unwrap_or_else(|| DEFAULT_CONVERSATION.to_owned());
        let (wanted, holding) = (self.workspace()?, listing::workspaces_with(engine, &name)?);
        match &holding[..] {
            _ if holding.contains(&wanted) => Ok(ConversationKey { workspace: wanted, name }),
            [only] if self.workspace.is_none() => Ok(ConversationKey { workspace: only.clone(), name }),
            [_, _, ..] if self.workspace.is_none() => Err(Error::invalid(
                "--workspace",
                format!("several workspaces have this conversation; name one of {}", holding.join(", ")),
            )),
            _ => Err(ErrorKind::NotFound.error(format!(
                "No conversation \"{name}\" is stored there. `compaction-ls list` shows the stored ones."
            ))),
        }
    }
}

impl TargetWithOptions {
    pub async fn open(&self, engine: &Arc<Engine>, persistence: Persistence) -> Result<Arc<ConversationQueue>> {
        engine.set_settings(self.settings.over(&engine.settings())?);
        let update = params::UpdateParams {
            model: self.model.clone().map(Some),
            context_window: self.context_window.map(Some),
            max_output_tokens: self.max_output_tokens.map(Some),
            auto_compact: None,
            phase: self.phase.map(Some),
            goal: self.goal.as_deref().map(goal).transpose()?,
            goal_document: self.goal_document.clone().map(Some),
        };
        let (queue, pins) = (self.target.open(engine, persistence).await?, self.pin.clone());
        queue
            .call(|open| {
                workflow::update(open, update)?;
                pins.into_iter()
                    .try_for_each(|text| pins::pin(open, params::PinParams { text, by_model: false }).map(drop))
            })
            .await?;
        Ok(queue)
    }
}

fn goal(text: &str) -> Result<Value> {
    match text.trim_start().starts_with('{') {
        true => json::parse(text.as_bytes()).map_err(|error| Error::invalid("--goal", error)),
        false => Ok(json!({"objective": text})),
    }
}

/// A folder's path, or a URI as `list --json` prints it.
pub fn workspace(given: &str) -> Result<String> {
    if given.contains("://") || given == crate::workspace::GLOBAL {
        crate::workspace::from_uri(given)
    } else {
        Ok(crate::workspace::from_path(Path::new(given)))
    }
}
