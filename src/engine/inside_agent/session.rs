//! Opens the conversation of the session that an adapter runs in.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::agents::Transcript;
use crate::api::hooks::HookSession;
use crate::conversation::{ConversationSource, EntryBatch, LogEntry, ReportedWindow};
use crate::engine::handlers::import::{self, Persistence};
use crate::engine::services::blocking;
use crate::engine::{ConversationQueue, Engine, OpenConversation};
use crate::error::{Error, ErrorKind, Result};
use crate::store::ConversationKey;
use crate::{file, workspace};

/// An agent's file lags behind by some tens of milliseconds, and by more on a busy machine.
const LONGEST_WAIT_FOR_RECORD: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub struct RunningSession<'a> {
    engine: &'a Engine,
    source: ConversationSource,
    stated: HookSession,
}

impl<'a> RunningSession<'a> {
    pub fn new(engine: &'a Engine, source: ConversationSource, stated: HookSession) -> Self {
        Self { engine, source, stated }
    }

    /// Another session of the same agent, in the same folder.
    pub fn with_transcript(&self, path: PathBuf) -> Self {
        let stated =
            HookSession { transcript_path: Some(path), cwd: self.stated.cwd.clone(), ..HookSession::default() };
        Self::new(self.engine, self.source.clone(), stated)
    }

    /// Reads the transcript, up to the record that the adapter named.
    pub async fn open(&self) -> Result<Arc<ConversationQueue>> {
        let path = self.stated.transcript_path.clone();
        let path = path.ok_or_else(|| {
            ErrorKind::NotFound.error("This session is not saved to a file, so its history cannot be read.")
        })?;
        let last_record = self.stated.last_record_id.clone();
        let transcript = blocking(move || read_through(&path, last_record.as_deref())).await?;
        let queue = import::open_transcript(self.engine, transcript, self.workspace(), Persistence::Stored).await?;
        let window = self.reported_window();
        queue.call_unprepared(move |open| record_window(open, window)).await?;
        Ok(queue)
    }

    /// As [`Self::open`], but a session that has no messages in a file yet is no error. It can have pins.
    pub async fn open_if_written(&self) -> Result<Arc<ConversationQueue>> {
        match self.open().await {
            Err(Error::Failed { kind: ErrorKind::NotFound | ErrorKind::Unreadable, .. }) => {
                self.open_without_transcript().await
            }
            opened => opened,
        }
    }

    /// Reads only our own entries, so it takes the same time in a session of any length. Requests on the
    /// result must be `call_unprepared`, since catching up would read the transcript.
    pub async fn open_without_transcript(&self) -> Result<Arc<ConversationQueue>> {
        let name = import::session_name(&self.source, &self.stated.session_id);
        let stored_in = self.engine.services().store.workspaces_with(&name)?.into_iter().next();
        let queue = self
            .engine
            .conversation(ConversationKey { workspace: stored_in.unwrap_or_else(|| self.workspace()), name });
        let path = self.stated.transcript_path.as_deref().map(file::absolute).unwrap_or_default();
        let window = self.reported_window();
        let opened = queue.call_unprepared(move |open| {
            open.change_backing(|backing, store| backing.follow_unread(store, path))?;
            record_window(open, window)
        });
        opened.await.map(|()| queue)
    }

    fn workspace(&self) -> String {
        workspace::from_path(self.stated.cwd.as_deref().unwrap_or(Path::new(".")))
    }

    fn reported_window(&self) -> Option<ReportedWindow> {
        match self.stated.context_window {
            None | Some(0) => None,
            Some(tokens) => Some(ReportedWindow { model: self.stated.model.clone(), tokens }),
        }
    }
}

fn read_through(path: &Path, last_record: Option<&str>) -> Result<Transcript> {
    let started = Instant::now();
    let mut transcript = Transcript::open(path, None)?;
    while last_record.is_some_and(|id| !transcript.session().records().has_arrived(id)) {
        if started.elapsed() > LONGEST_WAIT_FOR_RECORD {
            return Err(ErrorKind::Timeout.error(format!("The newest message did not arrive in {}.", path.display())));
        }
        std::thread::sleep(POLL_INTERVAL);
        transcript.refresh()?;
    }
    Ok(transcript)
}

/// The window is stored, so that the editors' meters show it too.
fn record_window(open: &mut OpenConversation, window: Option<ReportedWindow>) -> Result<()> {
    match window {
        Some(window) if open.conversation().adapter.window.as_ref() != Some(&window) => {
            open.write(|_| Ok((EntryBatch::from(LogEntry::WindowReported(window)), ())))
        }
        _ => Ok(()),
    }
}
