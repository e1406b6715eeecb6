//! What the logs of a session and of its forks say of each other.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{CompactionId, MessageId, MessageKey, Pin, Workflow};

/// The part of a fork's log that describes its file.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ForkOrigin {
    /// The session that it was made from, in the same workspace. There is none for an imported or piped copy.
    pub parent: Option<String>,
    /// The size of the file as we wrote it.
    pub bytes: u64,
    /// One for each message that we wrote.
    pub keys: Vec<Option<MessageKey>>,
}

/// A fork that was written of this session.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WrittenForkRecord {
    pub conversation: String,
    pub kind: WrittenForkKind,
    /// Empty for one that went to standard output.
    pub path: PathBuf,
    pub bytes: u64,
    pub hash: u64,
    pub written_ms: i64,
    pub made_from: SessionVersion,
    /// A hash of what it says, which leaves out its session's id and the time of writing.
    pub content_hash: u64,
    /// The session's pins and workflow as the fork knows them.
    pub pins: Vec<Pin>,
    pub workflow: Workflow,
    /// The compactions that the command line made for this fork alone.
    pub own_compactions: Vec<CompactionId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum WrittenForkKind {
    /// The one file of the pending fork. It is kept up to date, and goes when the pending fork does.
    Pending,
    /// It lies among the agent's sessions, and is never written again.
    Finished,
    /// The user named its place, so it is theirs to remove.
    Named,
}

/// Tells whether a session has changed since a fork was written of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionVersion {
    pub last_message: Option<MessageId>,
    pub messages_hash: Option<u64>,
    /// The generation of the pending fork, and the last compaction that was made.
    pub pending_rewrites: (u64, CompactionId),
    /// How many rewrites were in force in the agent.
    pub rewrites_in_agent: usize,
    /// The transcript also holds settings, which a fork takes along.
    pub transcript_bytes: u64,
}

#[derive(Debug, Clone, Default)]
pub struct WrittenForkRecords {
    /// The one that was written last comes last.
    files: Vec<Arc<WrittenForkRecord>>,
    /// The conversations of those that were written before an edit of the session's file.
    older_than_edit: Vec<String>,
}

impl WrittenForkRecords {
    pub fn newest_first(&self) -> impl Iterator<Item = &WrittenForkRecord> {
        self.files.iter().rev().map(AsRef::as_ref)
    }

    pub fn pending(&self) -> Option<&WrittenForkRecord> {
        self.newest_first().find(|file| file.kind == WrittenForkKind::Pending)
    }

    /// Those that the command line compacted, and that are not known to be in use. Newest first.
    pub fn of_command_line(&self) -> impl Iterator<Item = &WrittenForkRecord> {
        self.newest_first().filter(|file| file.kind == WrittenForkKind::Finished && !file.own_compactions.is_empty())
    }

    pub fn is_older_than_edit(&self, file: &WrittenForkRecord) -> bool {
        self.older_than_edit.contains(&file.conversation)
    }

    pub(super) fn note_written(&mut self, file: Arc<WrittenForkRecord>) {
        self.note_removed(&file.conversation);
        self.files.push(file);
    }

    pub(super) fn note_removed(&mut self, conversation: &str) {
        self.files.retain(|file| file.conversation != conversation);
    }

    pub(super) fn note_edit(&mut self) {
        self.older_than_edit = self.files.iter().map(|file| file.conversation.clone()).collect();
    }
}
