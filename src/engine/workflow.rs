//! What the host and the user state: options, phase, goal and pins.

use super::OpenConversation;
use crate::api::params;
use crate::api::results;
use crate::conversation::{ConversationOptions, EntryBatch, LogEntry, Pin, Workflow};
use crate::error::{Error, ErrorKind, Result};
use crate::text::grouped;
use crate::{json, tokens};

impl OpenConversation {
    pub fn update(&mut self, params: params::Update) -> Result<results::Updated> {
        if self.plan_update(&params)?.is_some() {
            self.write(|live| Ok((live.plan_update(&params)?.map(EntryBatch::from).unwrap_or_default(), ())))?;
            self.start_due_work();
        }
        let conversation = self.conversation();
        let options = ConversationOptions {
            model: conversation.model().map(str::to_owned),
            context_window: Some(self.policy().window),
            max_output_tokens: Some(self.policy().max_output_tokens),
            auto_compact: Some(self.compacts_by_itself()),
        };
        Ok(results::Updated { options, workflow: conversation.workflow.clone(), pins: conversation.pins.clone() })
    }

    /// `None` if nothing would change.
    fn plan_update(&self, params: &params::Update) -> Result<Option<LogEntry>> {
        let (old_options, old_workflow) = (&self.conversation().options, &self.conversation().workflow);
        let options = ConversationOptions {
            model: params.model.clone().unwrap_or_else(|| old_options.model.clone()),
            context_window: params.context_window.unwrap_or(old_options.context_window),
            max_output_tokens: params.max_output_tokens.unwrap_or(old_options.max_output_tokens),
            auto_compact: params.auto_compact.unwrap_or(old_options.auto_compact),
        };
        let workflow = Workflow {
            phase: params.phase.map_or(old_workflow.phase, Option::unwrap_or_default),
            goal: match &params.goal {
                None => old_workflow.goal.clone(),
                Some(goal) if json::is_empty_table(goal) => None,
                Some(goal) => json::typed("goal", goal.clone())?,
            },
            goal_document: params.goal_document.clone().unwrap_or_else(|| old_workflow.goal_document.clone()),
        };
        Ok((options != *old_options || workflow != *old_workflow).then_some(LogEntry::Updated { options, workflow }))
    }

    pub fn pin(&mut self, params::Pin { text }: params::Pin) -> Result<results::Pinned> {
        if text.trim().is_empty() {
            return Err(Error::invalid("text", "a pin needs some text"));
        }
        let size = tokens::count(&text);
        self.write(|live| {
            let conversation = live.conversation();
            if let Some(same) = conversation.pins.iter().find(|pin| pin.text == text) {
                return Ok((EntryBatch::default(), results::Pinned { id: same.id }));
            }
            let total = size + conversation.pins.iter().map(|pin| tokens::count(&pin.text)).sum::<u64>();
            let budget = live.policy().pin_budget();
            if total > budget {
                return Err(ErrorKind::TooLarge.error(format!(
                    "The pins would take {} tokens, and the limit is a tenth of the window ({}). Pin less text, or unpin something.",
                    grouped(total),
                    grouped(budget)
                )));
            }
            let id = conversation.last_ids.pin.next();
            Ok((LogEntry::Pinned(Pin { id, text }).into(), results::Pinned { id }))
        })
    }

    pub fn unpin(&mut self, params::Unpin { id }: params::Unpin) -> Result<()> {
        self.write(|live| {
            let pin = live.conversation().pins.iter().find(|pin| id.parse() == Ok(pin.id));
            let pin = pin.ok_or_else(|| {
                ErrorKind::NotFound.error("There is no pin with this id. `conversation/update` lists the pins.")
            })?;
            Ok((LogEntry::Unpinned(pin.id).into(), ()))
        })
    }
}
