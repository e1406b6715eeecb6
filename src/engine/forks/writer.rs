//! Writes a fork: its file, its past, and the note of it in its session's log. All three appear, or none.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use super::content::{self, ForkContent};
use super::past::ForkPast;
use crate::agents::fork_file::{self, IfFileExists};
use crate::agents::{self, Transcript};
use crate::conversation::{LogEntry, SessionVersion, WrittenForkKind, WrittenForkRecord};
use crate::engine::backing::Backing;
use crate::engine::services::Services;
use crate::error::{Error, ErrorKind, Result};
use crate::store::{CompactionLock, ConversationKey};
use crate::{clock, file};

/// Another process needs well under a second to write a fork.
const LONGEST_WAIT_FOR_LOCK: Duration = Duration::from_secs(20);

pub enum ForkDestination {
    /// The first file of the pending fork.
    Pending,
    /// That file, written again.
    PendingAgain(Box<WrittenForkRecord>, IfFileExists),
    /// A new session among the agent's, unless an unused one says the same.
    Finished,
    Named(PathBuf),
    StandardOutput,
}

pub struct WrittenFork {
    pub file: WrittenForkRecord,
    /// The content for [`ForkDestination::StandardOutput`].
    pub bytes: Vec<u8>,
}

/// Lets one process at a time change the forks of a session.
pub fn lock(backing: &Backing, services: &Services) -> Result<CompactionLock> {
    let session = backing.log().key();
    let key = ConversationKey { workspace: session.workspace.clone(), name: format!("{}\0forks", session.name) };
    let started = Instant::now();
    while started.elapsed() < LONGEST_WAIT_FOR_LOCK {
        if let Some(lock) = services.locks.acquire(&key)? {
            return Ok(lock);
        }
    }
    Err(ErrorKind::Busy.error("Another process is writing a fork of this conversation. Try again."))
}

/// The caller holds the [`lock`]. An ephemeral conversation ends here, and only the fork keeps what was done in it.
pub fn write(backing: &mut Backing, services: &Services, place: ForkDestination) -> Result<WrittenFork> {
    let store = &services.store;
    let session_id = match &place {
        ForkDestination::PendingAgain(file, _) => agents::agent_and_session(&file.conversation).map(|(_, id)| id),
        _ => None,
    };
    let content = content::collect(backing, store, session_id)?;
    if let (ForkDestination::Finished, Some(file)) = (&place, unused_twin(backing, &content)) {
        return Ok(WrittenFork { file, bytes: Vec::new() });
    }
    let bytes = agents::render_fork(&content.fork, backing.transcript())?;
    let agents_place = || agents::fork_path(&content.fork, backing.transcript());
    let (kind, path, existing) = match place {
        ForkDestination::Pending => (WrittenForkKind::Pending, agents_place()?, Some(IfFileExists::Keep)),
        ForkDestination::PendingAgain(file, existing) => (WrittenForkKind::Pending, file.path, Some(existing)),
        ForkDestination::Finished => (WrittenForkKind::Finished, agents_place()?, Some(IfFileExists::Keep)),
        ForkDestination::Named(path) => (WrittenForkKind::Named, path, Some(IfFileExists::Keep)),
        ForkDestination::StandardOutput => (WrittenForkKind::Named, PathBuf::new(), None),
    };
    // An imported or piped copy is no session that the fork would continue.
    let parent_path = backing.transcript().and_then(Transcript::path).map(Path::to_owned);
    let past = ForkPast::new(backing, store, &content, (&path, &bytes), parent_path.is_some())?;
    let own_compactions = match backing {
        Backing::Ephemeral(_) => backing.conversation().rewrites.undoable(),
        _ => Vec::new(),
    };
    if parent_path.is_some() && matches!(backing, Backing::Ephemeral(_)) {
        backing.end_ephemeral(store)?;
    }
    let file = WrittenForkRecord {
        conversation: content.name,
        kind,
        path,
        bytes: bytes.len() as u64,
        hash: xxh3_64(&bytes),
        written_ms: clock::now_ms(),
        made_from: session_version(backing),
        content_hash: content.hash,
        pins: backing.conversation().pins.clone(),
        workflow: backing.conversation().workflow.clone(),
        own_compactions,
    };

    existing.map(|existing| fork_file::stage(&file.path, &bytes, existing)).transpose()?;
    let stored = match parent_path {
        Some(_) => backing.write_along_with(
            store,
            |transaction| past.store(transaction),
            |_| Ok((LogEntry::ForkWritten(Arc::new(file.clone())).into(), ())),
        ),
        None => store.write(|transaction| past.store(transaction)),
    };
    let Some(existing) = existing else { return stored.map(|()| WrittenFork { file, bytes }) };
    stored.inspect_err(|_| fork_file::abandon(&file.path))?;
    let copy_state =
        |parent: &PathBuf| fork_file::copy_state((&backing.log().key().name, parent), (&file.conversation, &file.path));
    let appeared = parent_path.iter().try_for_each(copy_state).and_then(|()| fork_file::publish(&file.path, existing));
    match appeared {
        Ok(()) => Ok(WrittenFork { file, bytes }),
        Err(error) => Err(take_back(backing, services, &file, error)),
    }
}

/// Returns `error`, which says more than a failure of this.
fn take_back(backing: &mut Backing, services: &Services, file: &WrittenForkRecord, error: Error) -> Error {
    fork_file::abandon(&file.path);
    let _ = forget(backing, services, &file.conversation);
    error
}

/// Removes the past of a fork, and the note of it in its session's log.
pub fn forget(backing: &mut Backing, services: &Services, conversation: &str) -> Result<()> {
    let key = ConversationKey { workspace: backing.log().key().workspace.clone(), name: conversation.to_owned() };
    if backing.conversation().forks.newest_first().all(|file| file.conversation != conversation) {
        return services.store.write(|transaction| transaction.delete_by_key(&key));
    }
    backing.write_along_with(
        &services.store,
        |transaction| transaction.delete_by_key(&key),
        |_| Ok((LogEntry::ForkRemoved(key.name.clone()).into(), ())),
    )
}

fn unused_twin(backing: &Backing, content: &ForkContent) -> Option<WrittenForkRecord> {
    let transcript_bytes = session_version(backing).transcript_bytes;
    let mut files = backing.conversation().forks.newest_first();
    let twin = files.find(|file| {
        (file.kind, file.content_hash, file.made_from.transcript_bytes)
            == (WrittenForkKind::Finished, content.hash, transcript_bytes)
    });
    twin.filter(|twin| is_unchanged(twin)).cloned()
}

/// Whether the file is still exactly what we wrote.
pub fn is_unchanged(file: &WrittenForkRecord) -> bool {
    file::size(&file.path) == Some(file.bytes)
        && std::fs::read(&file.path).is_ok_and(|bytes| xxh3_64(&bytes) == file.hash)
}

pub fn session_version(backing: &Backing) -> SessionVersion {
    let conversation = backing.conversation();
    SessionVersion {
        last_message: conversation.history.stubs().next_back().map(|stub| stub.id),
        messages_hash: conversation.history.hash(conversation.history.len()),
        pending_rewrites: (conversation.generation, conversation.last_ids.compaction),
        rewrites_in_agent: backing.without_pending_fork().unwrap_or(conversation).rewrites.authors().len(),
        transcript_bytes: backing.transcript().and_then(Transcript::path).and_then(file::size).unwrap_or(0),
    }
}
