//! Collects what goes into a fork from the conversation's context.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use crate::agents::{self, ForkMessage, Transcript, UnwrittenFork};
use crate::conversation::{Compaction, Conversation, RECALL_HEADING};
use crate::engine::backing::Backing;
use crate::engine::backing::context_messages::{self, LoadedContextItem};
use crate::error::{ErrorKind, Result};
use crate::store::Store;
use crate::summary::frame;
use crate::{install, json, text, tokens, workspace};

pub struct ForkContent {
    pub fork: UnwrittenFork,
    /// The name of the fork's conversation.
    pub name: String,
    /// Set if the pins or the workflow have changed since the summary was made.
    pub refreshed_summary: Option<Compaction>,
    /// Two forks that say the same have the same hash.
    pub hash: u64,
}

/// Without a `session_id` the fork is a new session.
pub fn collect(backing: &mut Backing, store: &Arc<Store>, session_id: Option<&str>) -> Result<ForkContent> {
    let items = context_messages::load(backing, store)?;
    let conversation = backing.conversation();
    let format =
        conversation.format.ok_or_else(|| ErrorKind::NotFound.error("This conversation has no messages to export."))?;
    let cwd = backing.transcript().and_then(Transcript::cwd).map(Path::to_owned);
    let mut fork = UnwrittenFork {
        source: conversation.source.clone(),
        format,
        session_id: session_id.map_or_else(|| agents::new_session_id(&conversation.source), str::to_owned),
        cwd: cwd.or_else(|| workspace::to_path(&backing.log().key().workspace)),
        model: conversation.model().map(str::to_owned),
        window: conversation.observed_window,
        tokens_before: backing.without_pending_fork().unwrap_or(conversation).used(),
        ..UnwrittenFork::default()
    };
    let refreshed_summary = if fork.source.is_agent() { with_present_pins(conversation) } else { None };
    for item in items {
        match item {
            LoadedContextItem::Summary { text, .. } => {
                fork.summary = Some(refreshed_summary.as_ref().map_or(text, |refreshed| refreshed.summary.clone()));
            }
            LoadedContextItem::Message { original, edited } => {
                let leads =
                    original.message.view.is_instruction() && fork.summary.is_none() && fork.messages.is_empty();
                let file_id = backing.file_ids().and_then(|ids| ids.file_id(original.id));
                let list = if leads { &mut fork.system } else { &mut fork.messages };
                list.push(ForkMessage { original, file_id, edited });
            }
        }
    }
    let (name, hash) = (fork.source.conversation_name(&fork.session_id), hash(&fork, conversation));
    let has_cleared_results =
        conversation.unsummarised().iter().flat_map(|message| &message.results).any(|result| result.cleared);
    if fork.source.is_agent() && (has_cleared_results || conversation.rewrites.in_force().next().is_some()) {
        let note = recall_note(store, &name);
        match &mut fork.summary {
            Some(summary) => summary.extend([RECALL_HEADING, &note]),
            None => fork.note = Some(note),
        }
    }
    Ok(ForkContent { fork, name, refreshed_summary, hash })
}

fn with_present_pins(conversation: &Conversation) -> Option<Compaction> {
    let compaction = conversation.rewrites.summary()?;
    let summary = frame::summary(frame::body_of(&compaction.summary), &conversation.pins, &conversation.workflow);
    (summary != compaction.summary).then(|| Compaction {
        summary_tokens: tokens::count(&summary),
        summary,
        workflow: conversation.workflow.clone(),
        ..compaction.clone()
    })
}

fn hash(fork: &UnwrittenFork, conversation: &Conversation) -> u64 {
    let mut hasher = Xxh3::new();
    let stated = (&conversation.pins, &conversation.workflow, &conversation.options);
    (&fork.summary, &fork.model, json::value(&stated).to_string()).hash(&mut hasher);
    for ForkMessage { original, edited, .. } in fork.system.iter().chain(&fork.messages) {
        original.id.hash(&mut hasher);
        edited.as_ref().map_or_else(|| original.message.json(), |edited| edited.to_string().into()).hash(&mut hasher);
    }
    hasher.finish()
}

/// Names the binary and the data folder, since the agent's shell may know neither.
fn recall_note(store: &Store, name: &str) -> String {
    let binary = install::lasting_path(store.folder()).unwrap_or_else(|_| "compaction-ls".into());
    let (binary, home) = (binary.to_string_lossy(), store.folder().to_string_lossy());
    // Linux appends " (deleted)" to the path once an upgrade has replaced the binary.
    let words = [binary.trim_end_matches(" (deleted)"), "recall", "--home", &home, "--conversation", name];
    let command = text::shell_line(&words);
    format!(
        "Nothing that was summarised or cleared is lost. To read a message in full, run this with its id in place of m1:\n\
             {command} m1\n\
             To search all earlier messages, give words in place of the id."
    )
}
