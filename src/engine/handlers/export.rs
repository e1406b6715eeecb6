//! Writes the context as a new file, and stores the past that a fork is made from.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::context_messages::{self, LoadedContextItem};
use super::import::session_name;
use crate::agents::{self, Fork, ForkMessage, Transcript, WrittenFork};
use crate::api::params::ExportParams;
use crate::api::results::ExportResult;
use crate::conversation::{LogEntry, MessageId, RECALL_HEADING};
use crate::engine::OpenConversation;
use crate::error::{ErrorKind, Result};
use crate::store::{ConversationKey, ConversationRow, cannot_write};
use crate::{clock, private, workspace};

pub fn export(open: &mut OpenConversation, params: ExportParams) -> Result<ExportResult> {
    let fork = build_fork(open)?;
    let path = match params.path {
        Some(path) => Some(workspace::resolve(&open.key().workspace, &path)),
        None if !fork.source.is_agent() => Some(export_path(open, &fork)?),
        None => None,
    };
    let bytes = agents::render_fork(&fork, open.backing().transcript())?;
    let past = store_past(open, &fork, &bytes)?;
    let written = agents::write_fork(&fork, &bytes, open.backing().transcript(), path.as_deref());
    if let Some((row, length)) = past {
        open.services().store.write(|transaction| match &written {
            Ok(WrittenFork { path, .. }) => {
                transaction.append(row, length, clock::now_us(), &LogEntry::Followed { path: path.clone() }.into())
            }
            Err(_) => transaction.delete(row),
        })?;
    }
    written.map(|WrittenFork { path, resume_command, cwd }| ExportResult { path, resume_command, cwd })
}

/// The bytes that an export would write.
pub fn export_bytes(open: &mut OpenConversation) -> Result<Vec<u8>> {
    let fork = build_fork(open)?;
    let bytes = agents::render_fork(&fork, open.backing().transcript())?;
    store_past(open, &fork, &bytes).map(|_| bytes)
}

fn export_path(open: &OpenConversation, fork: &Fork) -> Result<PathBuf> {
    let folder = open.services().store.folder().join("exports");
    private::create_folder(&folder).map_err(|error| cannot_write(&folder, &error))?;
    Ok(folder.join(format!("{}.json", fork.session_id)))
}

fn build_fork(open: &mut OpenConversation) -> Result<Fork> {
    let items = context_messages::load(open)?;
    let conversation = open.conversation();
    let format =
        conversation.format.ok_or_else(|| ErrorKind::NotFound.error("This conversation has no messages to export."))?;
    let session_id = agents::new_session_id(&conversation.source);
    let mut fork = Fork {
        source: conversation.source.clone(),
        format,
        cwd: open
            .backing()
            .transcript()
            .and_then(Transcript::cwd)
            .map(Path::to_owned)
            .or_else(|| workspace::to_path(&open.key().workspace)),
        model: conversation.model().map(str::to_owned),
        window: conversation.observed_window,
        system: Vec::new(),
        summary: None,
        messages: Vec::new(),
        note: None,
        tokens_before: open.backing().without_pending_fork().unwrap_or(conversation).used(),
        session_id,
    };
    for item in items {
        match item {
            LoadedContextItem::Summary { text, .. } => fork.summary = Some(text),
            LoadedContextItem::Message { original, edited } => {
                let leads =
                    original.message.view.is_instruction() && fork.summary.is_none() && fork.messages.is_empty();
                let file_id =
                    open.backing().transcript().and_then(|_| open.backing().log().fork_ids().file_id(original.id));
                let list = if leads { &mut fork.system } else { &mut fork.messages };
                list.push(ForkMessage { original, file_id, edited });
            }
        }
    }
    if fork.source.is_agent() && conversation.rewrites.in_force().next().is_some() {
        let note = recall_note(open, &session_name(&fork.source, &fork.session_id));
        match &mut fork.summary {
            Some(summary) => summary.extend([RECALL_HEADING, &note]),
            None => fork.note = Some(note),
        }
    }
    Ok(fork)
}

/// Names the binary and the data folder, since the agent's shell may know neither.
fn recall_note(open: &OpenConversation, name: &str) -> String {
    let binary = std::env::current_exe().unwrap_or_else(|_| "compaction-ls".into());
    let (binary, home) = (binary.to_string_lossy(), open.services().store.folder().to_string_lossy());
    // Linux appends " (deleted)" to the path once an upgrade has replaced the binary.
    let words = [binary.trim_end_matches(" (deleted)"), "recall", "--home", &home, "--conversation", name];
    let command = crate::text::shell_line(&words);
    format!(
        "Nothing that was summarised or cleared is lost. To read a message in full, run this with its id in place of m1:\n\
             {command} m1\n\
             To search all earlier messages, give words in place of the id."
    )
}

/// Stores the log and the messages under the fork's name. This comes before the file is made, because a
/// follower may see the file at once. Returns the new row and its number of entries, or `None` for a
/// conversation that is no agent's.
fn store_past(open: &OpenConversation, fork: &Fork, bytes: &[u8]) -> Result<Option<(ConversationRow, i64)>> {
    if !fork.source.is_agent() {
        return Ok(None);
    }
    let key = ConversationKey {
        workspace: open.backing().log().key().workspace.clone(),
        name: session_name(&fork.source, &fork.session_id),
    };
    let mut past = open.backing().log_with_file_entries(&open.services().store)?;
    past.entries.retain(|entry| !matches!(entry, LogEntry::Previewed(_)));
    // The file's path is not known yet. Until it is stored, a follower finds this past by the session's id.
    past.entries
        .extend([LogEntry::Forked { written: written_ids(fork, bytes)? }, LogEntry::Followed { path: PathBuf::new() }]);
    open.services().store.write(|transaction| {
        let row = transaction.create(&key)?;
        open.backing().log().row().map(|parent| transaction.copy_messages(parent, row)).transpose()?;
        transaction.append(row, 0, clock::now_us(), &past)?;
        Ok(Some((row, past.entries.len() as i64)))
    })
}

/// For each message of the fork's file, the id that it has here.
fn written_ids(fork: &Fork, bytes: &[u8]) -> Result<Vec<Option<MessageId>>> {
    let mut ours: FxHashMap<u64, VecDeque<MessageId>> = FxHashMap::default();
    for ForkMessage { original, .. } in fork.system.iter().chain(&fork.messages) {
        ours.entry(original.message.fingerprint().shape).or_default().push_back(original.id);
    }
    let branch = Transcript::from_reader(bytes, None)?.branch();
    let mut written = vec![None; branch.last_id.0 as usize];
    for original in branch.originals() {
        if let Some(place) = written.get_mut((original.id.0 as usize).wrapping_sub(1)) {
            *place = ours.get_mut(&original.message.fingerprint().shape).and_then(VecDeque::pop_front);
        }
    }
    Ok(written)
}
