//! Removes conversations from the store: one with all its forks, or the old ones that no session needs.

use std::cell::LazyCell;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;

use crate::agents::{self, fork_file, session_choice};
use crate::clock;
use crate::conversation::{LogEntry, WrittenForkKind};
use crate::engine::forks::chain::{self, FirstMessage};
use crate::engine::forks::removal;
use crate::engine::forks::stored_session::StoredSession;
use crate::engine::{ConversationQueue, Engine, OpenConversation};
use crate::error::{Error, ErrorKind, Result};
use crate::store::{ConversationKey, ConversationListing};

pub struct PruneReport {
    pub removed: Vec<ConversationListing>,
    /// How many old ones stay because their session can still be resumed.
    pub spared: usize,
}

/// Also removes a conversation that this release cannot read.
pub fn delete(queue: &Arc<ConversationQueue>) -> impl Future<Output = Result<()>> + use<> {
    queue.call_unprepared(|open| {
        match open.catch_up() {
            Ok(()) | Err(Error::Failed { kind: ErrorKind::StoredByNewerRelease, .. }) => {}
            Err(error) => return Err(error),
        }
        open.cancel_compaction();
        let (store, log) = (&open.services().store, open.backing().log());
        // Each fork holds the messages of the sessions before it.
        let members = chain::members(store, log.key(), first_message(open).as_ref())?;
        for file in members.iter().flat_map(StoredSession::forks) {
            if file.kind != WrittenForkKind::Named && !removal::is_in_use(open.backing(), open.services(), &file) {
                fork_file::remove(&file.conversation, &file.path)?;
            }
        }
        let was_stored = log.row().is_some() || !members.is_empty();
        if was_stored {
            let mut keys = members.iter().map(|member| &member.key).chain([log.key()]);
            store.write(|transaction| keys.try_for_each(|key| transaction.delete_by_key(key)))?;
        }
        open.clear();
        open.services().recalled_files.remove_all()?;
        if was_stored { open.services().store.erase_deleted_text(false) } else { Ok(()) }
    })
}

/// An imported copy has none here, since deleting it must leave the session that it was copied from alone.
fn first_message(open: &OpenConversation) -> Option<FirstMessage> {
    let conversation = open.conversation();
    let id = conversation.history.stub(0).filter(|_| open.backing().is_followed())?.id;
    let original = open.backing().message_reader(&open.services().store).find(&[id]).ok()?.pop()?;
    Some(FirstMessage { format: conversation.format?, original })
}

/// Removes the stored conversations that nobody has written to for `age`.
pub fn prune(engine: &Engine, workspace: Option<&str>, age: Duration, dry_run: bool) -> Result<PruneReport> {
    let store = &engine.services().store;
    let limit = SystemTime::now().checked_sub(age).map_or(0, clock::micros);
    let mut old = store.read(|transaction| transaction.list(workspace))?.unwrap_or_default();
    old.retain(|listed| listed.written_us <= limit);
    let count = old.len();
    // An agent may have moved or compressed a session's file.
    let in_agents_folders = LazyCell::new(session_choice::all_conversation_names);
    old.retain(|listed| match StoredSession::read(store, &listed.key) {
        Ok(Some(session)) if agents::modified_us(&session.path) > Some(limit) => false,
        Ok(Some(session)) if is_needed_to_go_on(&session) => {
            agents::modified_us(&session.path).is_none() && !in_agents_folders.contains(&listed.key.name)
        }
        Ok(_) => true,
        // We cannot tell whether it is in use, so it stays.
        Err(_) => false,
    });
    let spared = count - old.len();
    if dry_run || old.is_empty() {
        return Ok(PruneReport { removed: old, spared });
    }
    store.write(|transaction| {
        // Another process may have written to some of them since they were listed.
        let still_old = transaction.list(workspace)?.into_iter().filter(|listed| listed.written_us <= limit);
        let still_old: FxHashSet<ConversationKey> = still_old.map(|listed| listed.key).collect();
        old.retain(|listed| still_old.contains(&listed.key));
        old.iter().try_for_each(|listed| transaction.delete_by_key(&listed.key))
    })?;
    engine.services().recalled_files.remove_all()?;
    store.erase_deleted_text(true)?;
    Ok(PruneReport { removed: old, spared })
}

/// Whether an agent that resumed the session would miss something: its past, its pins, or what its ids stand for.
fn is_needed_to_go_on(session: &StoredSession) -> bool {
    let can_be_made_again = |entry: &LogEntry| {
        matches!(entry, LogEntry::WindowReported(_) | LogEntry::Numbered(_) | LogEntry::Previewed(_))
    };
    let is_agents = agents::agent_and_session(&session.key.name).is_some();
    session.is_fork || (is_agents && !session.overlay.iter().all(can_be_made_again))
}
