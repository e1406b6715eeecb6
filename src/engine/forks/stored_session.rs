//! What the store says of a session and its forks, read without its past and without its transcript.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use crate::agents::fork_file;
use crate::conversation::{Conversation, ForkOrigin, LogEntry, WrittenForkRecord, overlay};
use crate::error::Result;
use crate::file;
use crate::store::{ConversationKey, Store};

pub struct StoredSession {
    pub key: ConversationKey,
    /// Empty if it is unknown, or if the conversation follows no file.
    pub path: PathBuf,
    pub is_fork: bool,
    /// Format version 1 stored none for a fork.
    pub origin: Option<Arc<ForkOrigin>>,
    /// Our entries for its own file, oldest first.
    pub overlay: Vec<LogEntry>,
}

impl StoredSession {
    pub fn read(store: &Store, key: &ConversationKey) -> Result<Option<Self>> {
        let mut session =
            Self { key: key.clone(), path: PathBuf::new(), is_fork: false, origin: None, overlay: Vec::new() };
        let found = store.read(|transaction| {
            let Some(row) = transaction.find(key)? else { return Ok(false) };
            transaction.entries_newest_first(row, |entry| session.take_earlier(entry)).map(|()| true)
        })?;
        session.overlay.reverse();
        Ok((found == Some(true)).then_some(session))
    }

    /// A session's id is unique, so its workspace need not be known.
    pub fn named(store: &Store, name: &str) -> Result<Option<Self>> {
        let Some(workspace) = store.workspaces_with(name)?.into_iter().next() else { return Ok(None) };
        Self::read(store, &ConversationKey { workspace, name: name.to_owned() })
    }

    fn take_earlier(&mut self, entry: LogEntry) -> ControlFlow<()> {
        match entry {
            LogEntry::Followed { path } if self.path.as_os_str().is_empty() => self.path = path,
            LogEntry::Followed { .. } => {}
            LogEntry::Forked { origin, .. } => {
                (self.is_fork, self.origin) = (true, origin);
                return ControlFlow::Break(());
            }
            // The conversation holds its messages itself.
            LogEntry::Message(_) => {
                self.overlay.clear();
                return ControlFlow::Break(());
            }
            entry => self.overlay.push(entry),
        }
        ControlFlow::Continue(())
    }

    pub fn parent(&self) -> Option<&str> {
        self.origin.as_ref()?.parent.as_deref()
    }

    /// Another session of its chain.
    pub fn relative(&self, store: &Store, name: &str) -> Result<Option<Self>> {
        Self::read(store, &ConversationKey { workspace: self.key.workspace.clone(), name: name.to_owned() })
    }

    /// Newest first.
    pub fn forks(&self) -> Vec<WrittenForkRecord> {
        let mut state = Conversation::default();
        let is_about_forks = |entry: &&LogEntry| matches!(entry, LogEntry::ForkWritten(_) | LogEntry::ForkRemoved(_));
        self.overlay.iter().filter(is_about_forks).for_each(|entry| state.apply(entry.clone()));
        state.forks.newest_first().cloned().collect()
    }

    /// Only the transcript can tell for certain, since the agent may have compacted or gone back meanwhile.
    pub fn may_have_pending_fork(&self) -> bool {
        let (mut compactions, mut went_back) = (Vec::new(), false);
        for entry in overlay::entries_in_force(&self.overlay, false) {
            match entry {
                LogEntry::Compacted(full) => compactions.push(full.meta.id),
                LogEntry::Cleared(micro) => compactions.push(micro.meta.id),
                LogEntry::Undone { ids, .. } => compactions.retain(|id| !ids.contains(id)),
                LogEntry::WentBack { .. } => went_back = true,
                _ => {}
            }
        }
        went_back || !compactions.is_empty()
    }
}

/// Whether the conversation is a fork of a known session, and no agent has written to it.
pub fn is_unused_fork(store: &Store, name: &str) -> bool {
    let read = || StoredSession::named(store, name).ok().flatten().filter(|session| session.parent().is_some());
    let has_written_size = |session: &StoredSession| {
        fork_file::staging_path(&session.path).exists()
            || file::size(&session.path) == session.origin.as_ref().map(|origin| origin.bytes)
    };
    // The second look is for a refresh that took place between reading the store and looking at the file.
    read().is_some_and(|session| has_written_size(&session) || read().as_ref().is_some_and(has_written_size))
        && fork_file::imported(name).is_none()
}
