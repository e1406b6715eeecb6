//! A session, its forks and their forks are one conversation. This finds where it goes on, and all its parts.

use rustc_hash::FxHashSet;

use super::stored_session::{self, StoredSession};
use crate::agents::{self, fork_file};
use crate::conversation::{Conversation, MessageFlag, OriginalMessage, WrittenForkRecord};
use crate::engine::backing::Backing;
use crate::error::Result;
use crate::file;
use crate::format::Format;
use crate::store::{ConversationKey, Store};

/// The newest session of the chain, if the work went on in a fork and not in this session.
pub fn continuation(backing: &Backing, store: &Store) -> Result<Option<WrittenForkRecord>> {
    if backing.without_pending_fork().is_some() {
        return Ok(None);
    }
    let conversation = backing.conversation();
    let has_all_work = |fork: &&WrittenForkRecord| match (backing.transcript(), backing.log().followed_path()) {
        (None, Some(path)) => agents::modified_us(path) <= modified_us(fork),
        _ => !has_work_after(conversation, fork),
    };
    let forks = conversation.forks.newest_first().filter(has_all_work);
    let Some(mut newest) = last_written_to(forks).cloned() else { return Ok(None) };
    let mut visited = FxHashSet::default();
    while visited.insert(newest.conversation.clone()) {
        let key =
            ConversationKey { workspace: backing.log().key().workspace.clone(), name: newest.conversation.clone() };
        let forks = StoredSession::read(store, &key)?.map(|session| session.forks()).unwrap_or_default();
        // Reading each transcript on the way would be slow, so the times of the files decide here.
        if let Some(later) = last_written_to(forks.iter())
            && modified_us(&newest) <= modified_us(later)
        {
            newest = later.clone();
        }
    }
    Ok(Some(newest))
}

/// Whether another session stands for this one in a list, as far as the store and the times of the files tell.
pub fn is_represented_by_another(store: &Store, name: &str) -> bool {
    let Ok(Some(session)) = StoredSession::named(store, name) else { return false };
    let is_later = |fork: &WrittenForkRecord| agents::modified_us(&session.path) <= modified_us(fork);
    stored_session::is_unused_fork(store, name) || last_written_to(session.forks().iter()).is_some_and(is_later)
}

/// Commands such as the one that quits the agent are no work.
pub fn has_work_after(session: &Conversation, fork: &WrittenForkRecord) -> bool {
    let headers = session.history.from(0).iter().rev().map(|message| &message.header);
    let mut later = headers.take_while(|header| Some(header.id) > fork.made_from.last_message);
    later.any(|header| header.is_reply() || header.is(MessageFlag::UserWords))
}

fn last_written_to<'a>(forks: impl Iterator<Item = &'a WrittenForkRecord>) -> Option<&'a WrittenForkRecord> {
    let has_grown = |fork: &WrittenForkRecord| file::size(&fork.path).is_some_and(|size| size != fork.bytes);
    let resumed = forks.filter(|fork| has_grown(fork) || fork_file::imported(&fork.conversation).is_some());
    resumed.max_by_key(|fork| modified_us(fork))
}

fn modified_us(fork: &WrittenForkRecord) -> Option<i64> {
    agents::modified_us(fork_file::imported(&fork.conversation).as_ref().unwrap_or(&fork.path))
}

/// All that is stored of the chain to which `key` belongs. `first_message` is the conversation's.
pub fn members(
    store: &Store,
    key: &ConversationKey,
    first_message: Option<&FirstMessage>,
) -> Result<Vec<StoredSession>> {
    let mut unvisited = vec![key.name.clone()];
    if let Some(first_message) = first_message {
        unvisited.extend(unlinked_forks(store, &key.workspace, first_message)?);
    }
    let (mut visited, mut members) = (FxHashSet::default(), Vec::new());
    while let Some(name) = unvisited.pop() {
        if visited.insert(name.clone())
            && let Ok(Some(session)) = StoredSession::read(store, &ConversationKey { name, ..key.clone() })
        {
            unvisited.extend(session.parent().map(str::to_owned));
            unvisited.extend(session.forks().into_iter().map(|fork| fork.conversation));
            members.push(session);
        }
    }
    Ok(members)
}

pub struct FirstMessage {
    pub format: Format,
    pub original: OriginalMessage,
}

/// Format version 1 did not note what a fork was made from, and `prune` may have removed a link. Such a fork is known
/// by its past, which begins with the same message at the same time.
fn unlinked_forks(store: &Store, workspace: &str, first: &FirstMessage) -> Result<Vec<String>> {
    let mut names = Vec::new();
    let FirstMessage { format, original } = first;
    let keys = store.read(|transaction| transaction.keys())?.unwrap_or_default();
    for key in keys.into_iter().filter(|key| key.workspace == workspace) {
        // A conversation of another format, or of a newer release, cannot be read like this and is none of them.
        let stored = store.read(|transaction| match transaction.find(&key)? {
            Some(row) => transaction.original(row, *format, original.id),
            None => Ok(None),
        });
        if let Ok(Some(Some(stored))) = stored
            && original.time.is_some()
            && (stored.time, stored.message.fingerprint()) == (original.time, original.message.fingerprint())
            && let Ok(Some(session)) = StoredSession::read(store, &key)
            && session.is_fork
            && session.parent().is_none_or(|parent| matches!(session.relative(store, parent), Ok(None)))
        {
            names.push(key.name);
        }
    }
    Ok(names)
}
