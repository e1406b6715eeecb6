//! Writes the context as a new file, and stores the past that a fork is made from.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::import::{resolve, session_name};
use super::messages::Item;
use super::{ConversationKey, OpenConversation};
use crate::agents::{self, Fork, ForkMessage, Transcript, Written};
use crate::api::params;
use crate::api::results::Exported;
use crate::conversation::{EntryBatch, LogEntry, MessageId, RECALL_HEADING};
use crate::error::{ErrorKind, Result};
use crate::format::Role;
use crate::private;
use crate::store::ConversationRow;

impl OpenConversation {
    pub fn export(&mut self, params: params::Export) -> Result<Exported> {
        let fork = self.fork()?;
        let path = match params.path {
            Some(path) => Some(resolve(&self.key.workspace, &path)),
            None if !fork.source.is_agent() => Some(self.export_path(&fork)?),
            None => None,
        };
        let bytes = agents::render_fork(&fork, self.transcript())?;
        let past = self.store_past(&fork, &bytes)?;
        let written = agents::write_fork(&fork, &bytes, self.transcript(), path.as_deref());
        if let Some((row, length)) = past {
            self.engine.store.write(|log| match &written {
                Ok(Written { path, .. }) => {
                    log.append(row, length, crate::clock::now_us(), &LogEntry::Followed { path: path.clone() }.into())
                }
                Err(_) => log.delete(row),
            })?;
        }
        written.map(|Written { path, resume_command, cwd }| Exported { path, resume_command, cwd })
    }

    /// The bytes that an export would write.
    pub fn export_bytes(&mut self) -> Result<Vec<u8>> {
        let fork = self.fork()?;
        let bytes = agents::render_fork(&fork, self.transcript())?;
        self.store_past(&fork, &bytes).map(|_| bytes)
    }

    fn export_path(&self, fork: &Fork) -> Result<PathBuf> {
        let folder = self.engine.store.folder().join("exports");
        private::create_folder(&folder).map_err(|error| self.engine.store.cannot_write(&error))?;
        Ok(folder.join(format!("{}.json", fork.session_id)))
    }

    fn fork(&mut self) -> Result<Fork> {
        let items = self.items()?;
        let conversation = self.conversation();
        let format = conversation
            .format
            .ok_or_else(|| ErrorKind::NotFound.error("This conversation has no messages to export."))?;
        let session_id = agents::new_session_id(&conversation.source);
        let mut fork = Fork {
            source: conversation.source.clone(),
            format,
            cwd: self
                .transcript()
                .and_then(Transcript::cwd)
                .map(Path::to_owned)
                .or_else(|| crate::workspace::to_path(&self.key.workspace)),
            model: conversation.model().map(str::to_owned),
            window: conversation.observed_window,
            system: Vec::new(),
            summary: None,
            messages: Vec::new(),
            note: None,
            tokens_before: self.file.as_ref().and_then(|file| file.actual.as_ref()).unwrap_or(conversation).used(),
            session_id,
        };
        for item in items {
            match item {
                Item::Summary { text, .. } => fork.summary = Some(text),
                Item::Message { original, edited } => {
                    let leads = original.message.view.role == Role::System
                        && fork.summary.is_none()
                        && fork.messages.is_empty();
                    let file_id = self.transcript().and_then(|_| self.replica.fork_ids.file_id(original.id));
                    let list = if leads { &mut fork.system } else { &mut fork.messages };
                    list.push(ForkMessage { original, file_id, edited });
                }
            }
        }
        if fork.source.is_agent() && conversation.rewrites.in_force().next().is_some() {
            let note = self.recall_note(&session_name(&fork.source, &fork.session_id));
            match &mut fork.summary {
                Some(summary) => summary.extend([RECALL_HEADING, &note]),
                None => fork.note = Some(note),
            }
        }
        Ok(fork)
    }

    /// Names the binary and the data folder, since the agent's shell may know neither.
    fn recall_note(&self, name: &str) -> String {
        let binary = std::env::current_exe().unwrap_or_else(|_| "compaction-ls".into());
        let (binary, home) = (binary.to_string_lossy(), self.engine.store.folder().to_string_lossy());
        // Linux marks the path so once an upgrade has put another file there.
        let words = [binary.trim_end_matches(" (deleted)"), "recall", "--home", &home, "--conversation", name];
        let command = crate::text::shell_line(&words);
        format!(
            "Nothing that was summarised or cleared is lost. To read a message in full, run this with its id in place of m1:\n\
             {command} m1\n\
             To search all earlier messages, give words in place of the id."
        )
    }

    /// Comes before the file is made, which a follower may see at once. Returns the past's row and its
    /// number of entries. A plain list gets none.
    fn store_past(&self, fork: &Fork, bytes: &[u8]) -> Result<Option<(ConversationRow, i64)>> {
        if !fork.source.is_agent() {
            return Ok(None);
        }
        let key = ConversationKey {
            workspace: self.replica.key.workspace.clone(),
            name: session_name(&fork.source, &fork.session_id),
        };
        let mut past = self.past()?;
        // The file's path is not known yet; a follower attaches by the session's id.
        past.entries.extend([
            LogEntry::Forked { written: written_ids(fork, bytes)? },
            LogEntry::Followed { path: PathBuf::new() },
        ]);
        self.engine.store.write(|log| {
            let row = log.create(&key)?;
            self.replica.row.map(|parent| log.copy_messages(parent, row)).transpose()?;
            log.append(row, 0, crate::clock::now_us(), &past)?;
            Ok(Some((row, past.entries.len() as i64)))
        })
    }

    /// The whole log as if the file's messages had been appended to it, with those messages.
    fn past(&self) -> Result<EntryBatch> {
        let mut past = EntryBatch::default();
        self.each_own_entry(|entry| past.entries.push(entry))?;
        if let Some(transcript) = self.transcript() {
            let batch =
                crate::conversation::plan_branch(&self.replica.state, &transcript.branch(), &self.replica.fork_ids);
            past.entries.extend(batch.entries);
            past.originals = batch.originals;
        }
        past.entries.extend(self.replica.overlay.iter().cloned());
        past.entries.retain(|entry| !matches!(entry, LogEntry::Previewed(_)));
        Ok(past)
    }
}

/// For each message of the fork's file, the id that it has here.
fn written_ids(fork: &Fork, bytes: &[u8]) -> Result<Vec<Option<MessageId>>> {
    let mut ours: FxHashMap<u64, VecDeque<MessageId>> = FxHashMap::default();
    for ForkMessage { original, .. } in fork.system.iter().chain(&fork.messages) {
        ours.entry(original.message.fingerprint().shape).or_default().push_back(original.id);
    }
    let thread = Transcript::from_reader(bytes, None)?.branch();
    let mut written = vec![None; thread.last_id.0 as usize];
    for original in thread.originals() {
        if let Some(place) = written.get_mut((original.id.0 as usize).wrapping_sub(1)) {
            *place = ours.get_mut(&original.message.fingerprint().shape).and_then(VecDeque::pop_front);
        }
    }
    Ok(written)
}
