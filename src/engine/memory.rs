//! The memory flush: saves durable notes of the history that a compaction is about to replace.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::announcement::JobStatusGuard;
use super::reading::ModelSummariser;
use super::snapshot::Snapshot;
use super::{Engine, OpenConversation, blocking};
use crate::api::results::{JobKind, JobState, Memory};
use crate::error::{Error, Result};
use crate::summary::builtin;
use crate::summary::notes;
use crate::text::counted;

#[derive(Default)]
pub(super) struct Flush {
    /// The file, if it holds any notes.
    pub path: Option<PathBuf>,
    pub warning: Option<String>,
}

impl Engine {
    pub fn memory(&self, workspace: &str) -> Result<Memory> {
        Ok(Memory { path: self.store.notes_path(workspace), text: self.store.notes(workspace)? })
    }
}

impl OpenConversation {
    pub fn memory(&self) -> Result<Memory> {
        self.engine.memory(&self.key.workspace)
    }

    /// A preview saves nothing, so its notes are taken when it is applied, and nobody waits for them.
    pub(super) fn flush_in_background(&self, snapshot: Snapshot) -> PathBuf {
        let (engine, snapshot) = (Arc::clone(&self.engine), Arc::new(Snapshot { first_pass: None, ..snapshot }));
        let job = async move {
            let work = async {
                let mut reading = ModelSummariser::start(&engine, &snapshot, Arc::new(drop)).await.and_then(Result::ok);
                flush(&engine, &snapshot, reading.as_mut()).await
            };
            tokio::select! {
                _ = work => {}
                () = engine.stopping.cancelled(), if snapshot.model.is_some() => {}
            }
        };
        self.engine.jobs.spawn_on(job, &self.engine.runtime);
        self.engine.store.notes_path(&self.key.workspace)
    }
}

/// A failure blocks nothing and becomes a warning. Only a cancellation is an error.
pub(super) async fn flush(
    engine: &Arc<Engine>,
    snapshot: &Arc<Snapshot>,
    reading: Option<&mut ModelSummariser>,
) -> Result<Flush> {
    if !snapshot.settings.memory_flush_enabled || snapshot.preview {
        return Ok(Flush::default());
    }
    let mut warning = None;
    if !snapshot.flushed.load(Ordering::Relaxed) {
        let announcement = JobStatusGuard::start(engine, snapshot, JobKind::Memory);
        match save(engine, snapshot, reading).await {
            Ok((count, None)) => {
                snapshot.flushed.store(true, Ordering::Relaxed);
                announcement.end(JobState::Finished, Some(format!("{} saved.", counted(count, "new note"))));
            }
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Ok((_, Some(error))) => {
                warning = Some(format!("The memory notes come from the built-in summariser. {error}"));
                announcement.end(JobState::Failed, warning.clone());
            }
            Err(error) => {
                warning = Some(format!("No memory notes were saved. {error}"));
                announcement.end(JobState::Failed, warning.clone());
            }
        }
    }
    Ok(Flush { path: Some(engine.store.notes_path(&snapshot.key.workspace)).filter(|path| path.is_file()), warning })
}

/// Returns the number of new notes, and the model's failure if code had to stand in for it.
async fn save(
    engine: &Arc<Engine>,
    snapshot: &Arc<Snapshot>,
    reading: Option<&mut ModelSummariser>,
) -> Result<(usize, Option<Error>)> {
    let (store, snapshot) = (Arc::clone(&engine.store), Arc::clone(snapshot));
    let mut found = Vec::new();
    let answered = match reading {
        Some(reading) => {
            let (store, workspace) = (Arc::clone(&store), snapshot.key.workspace.clone());
            let saved = blocking(move || store.notes(&workspace)).await?;
            Some(reading.memory_notes(&saved, &mut found).await)
        }
        None => None,
    };
    blocking(move || {
        if !matches!(answered, Some(Ok(()))) {
            // Only what is new: a note that the user has deleted must not come back.
            let mut input = snapshot.input()?;
            input.history.drain(..snapshot.base.0);
            found.extend(builtin::lessons(&input));
        }
        let mut count = 0;
        if !found.is_empty() {
            store.extend_notes(&snapshot.key.workspace, |saved| {
                let fresh = notes::fresh(saved, &found);
                count = fresh.len();
                notes::addition(saved, &fresh, &jiff::Timestamp::now().strftime("%F").to_string())
            })?;
        }
        Ok((count, answered.and_then(Result::err)))
    })
    .await
}
