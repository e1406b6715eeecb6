//! A compacted copy of a conversation, as a new file that its agent can resume.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde_json::Value;
use uuid::Uuid;

use super::list::{self, Shape};
use super::reader::Records;
use super::{Transcript, claude, codex, folders, pi};
use crate::conversation::{ConversationSource, MessageId, OriginalMessage};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Format, Role};
use crate::private;

pub struct ForkMessage {
    pub original: OriginalMessage,
    /// Its id in the parent transcript, if it is there.
    pub file_id: Option<MessageId>,
    /// The message after clearing results or dropping thinking.
    pub edited: Option<Value>,
}

pub struct Fork {
    pub source: ConversationSource,
    pub format: Format,
    pub session_id: String,
    pub cwd: Option<PathBuf>,
    pub model: Option<String>,
    pub window: Option<u64>,
    pub system: Vec<ForkMessage>,
    pub summary: Option<String>,
    /// What follows. Without a summary of ours it may begin with the agent's own.
    pub messages: Vec<ForkMessage>,
    /// Text for the model that is not the user's.
    pub note: Option<String>,
    pub tokens_before: u64,
}

pub struct Written {
    pub path: PathBuf,
    pub resume_command: Option<Vec<String>>,
    pub cwd: Option<PathBuf>,
}

pub(super) enum Part<'a> {
    Message(&'a ForkMessage),
    Note(String),
}

impl ForkMessage {
    pub(super) fn value(&self) -> Value {
        self.edited.clone().unwrap_or_else(|| self.original.message.value())
    }
}

impl Fork {
    /// The messages, with the note in its place.
    pub(super) fn parts(&self) -> Vec<Part<'_>> {
        let mut parts: Vec<Part> = self.messages.iter().map(Part::Message).collect();
        if let Some(note) = &self.note {
            parts.insert(self.note_position(), Part::Note(format!("<system-reminder>\n{note}\n</system-reminder>")));
        }
        parts
    }

    /// As late as can be, since signed thinking must not gain anything before it. But a note after a
    /// finished reply would look like an unanswered request, and one after an open call would break it.
    fn note_position(&self) -> usize {
        let views = || self.messages.iter().map(|message| &message.original.message.view);
        let Some(last) = views().rposition(|view| view.role == Role::Assistant) else {
            return self.messages.len();
        };
        let start = views().take(last).rposition(|view| view.role != Role::Assistant).map_or(0, |before| before + 1);
        let answered: FxHashSet<&str> =
            views().skip(last).flat_map(|view| &view.results).map(|result| result.call_id.as_str()).collect();
        let open = views().skip(start).flat_map(|view| &view.calls).any(|call| !answered.contains(call.id.as_str()));
        if open || last + 1 == self.messages.len() { start } else { self.messages.len() }
    }
}

pub fn new_session_id(source: &ConversationSource) -> String {
    match source.name() {
        "pi" | "codex" => Uuid::now_v7(),
        _ => Uuid::new_v4(),
    }
    .to_string()
}

pub fn render_fork(fork: &Fork, parent: Option<&Transcript>) -> Result<Vec<u8>> {
    if !fork.source.is_agent() {
        return Ok(match parent.map(|parent| &parent.reader.records) {
            Some(Records::List(parent)) => list::render(fork, &parent.shape),
            _ => list::render(fork, &Shape::List),
        });
    }
    let cwd = working_folder(fork)?;
    let cwd = cwd.to_string_lossy();
    Ok(lines(match fork.source.name() {
        "pi" => pi::records(fork, &cwd, parent),
        "claude-code" => claude::records(fork, &cwd, parent),
        _ => codex::records(fork, &cwd, parent),
    }))
}

/// Writes the rendered fork to the absolute `path`, or else to where its agent looks for sessions.
pub fn write_fork(fork: &Fork, bytes: &[u8], parent: Option<&Transcript>, path: Option<&Path>) -> Result<Written> {
    let cwd = (fork.source != ConversationSource::CLIENT).then(|| working_folder(fork)).transpose()?;
    let at_home = path.is_none();
    let path = match (path, &cwd) {
        (Some(path), _) => path.to_owned(),
        (None, Some(cwd)) => folders::new_path(fork, cwd, parent.and_then(Transcript::path))
            .ok_or_else(|| Error::invalid("path", "needed, since the home folder is unknown"))?,
        (None, None) => return Err(Error::invalid("path", "needed, since this conversation is no agent's")),
    };
    create(&path, bytes).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            Error::invalid("path", format!("{} already exists, and is never overwritten", path.display()))
        }
        _ => ErrorKind::Storage.error(format!("cannot write {}: {error}", path.display())),
    })?;
    let (id, file) = (fork.session_id.as_str(), path.to_string_lossy());
    let command = match fork.source.name() {
        "pi" => Some(["pi", "--session", &file]),
        "claude-code" => Some(["claude", "--resume", if at_home { id } else { &file }]),
        "codex" if at_home => Some(["codex", "resume", id]),
        _ => None,
    };
    let resume_command = command.map(|command| command.map(str::to_owned).to_vec());
    Ok(Written { path, resume_command, cwd })
}

pub(super) fn lines(records: impl IntoIterator<Item = Value>) -> Vec<u8> {
    records.into_iter().map(|record| format!("{record}\n")).collect::<String>().into_bytes()
}

fn working_folder(fork: &Fork) -> Result<PathBuf> {
    let folder = fork.cwd.clone().map_or_else(std::env::current_dir, Ok);
    folder.map_err(|error| ErrorKind::NotFound.error(format!("the transcript names no working folder: {error}")))
}

/// The file appears whole or not at all, and only its owner can read it.
fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    private::create_folder(folder).map_err(io::Error::other)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}
