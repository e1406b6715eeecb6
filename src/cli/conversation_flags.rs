//! Applies what flags state about a conversation, such as its model or its goal.

use std::sync::Arc;

use serde_json::{Value, json};

use super::args::ConversationFlags;
use super::invocation::Invocation;
use super::target::Target;
use crate::agents::session_choice;
use crate::api::params::{PinParams, UpdateParams};
use crate::engine::ConversationQueue;
use crate::engine::handlers::import::Persistence;
use crate::engine::handlers::{pins, workflow};
use crate::error::{Error, Result};
use crate::json;

impl ConversationFlags {
    pub async fn open(
        &self,
        target: &Target,
        invocation: &Invocation,
        persistence: Persistence,
    ) -> Result<Arc<ConversationQueue>> {
        invocation.engine.set_settings(self.settings.over(&invocation.engine.settings())?);
        let update = UpdateParams {
            model: self.model.clone().map(Some),
            context_window: self.context_window.map(Some),
            max_output_tokens: self.max_output_tokens.map(Some),
            auto_compact: None,
            phase: self.phase.map(Some),
            goal: self.goal.as_deref().map(parse_goal).transpose()?,
            goal_document: self.goal_document.clone().map(Some),
        };
        let (texts, by_model) = (self.pin.clone(), session_choice::is_called_by_agent());
        let queue = target.open(invocation, persistence).await?;
        let stated = queue.call(move |open| {
            workflow::update(open, update)?;
            for text in texts {
                pins::pin(open, PinParams { text, by_model }).map_err(|error| match error {
                    Error::Invalid { problem, .. } => Error::invalid("--pin", problem),
                    other => other,
                })?;
            }
            Ok(())
        });
        stated.await?;
        Ok(queue)
    }
}

fn parse_goal(text: &str) -> Result<Value> {
    if text.trim_start().starts_with('{') {
        json::parse(text.as_bytes()).map_err(|error| Error::invalid("--goal", error))
    } else {
        Ok(json!({"objective": text}))
    }
}
