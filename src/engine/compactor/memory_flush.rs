//! The memory flush: saves durable notes of the history that a compaction is about to replace.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::model_summariser::ModelSummariser;
use super::snapshot::CompactionSnapshot;
use super::status::JobStatusGuard;
use crate::api::events::{JobKind, JobState};
use crate::engine::services::blocking;
use crate::error::{Error, Result};
use crate::summary::{builtin, notes};
use crate::text::counted;

#[derive(Default)]
pub(super) struct MemoryFlushResult {
    /// The file, if it holds any notes.
    pub path: Option<PathBuf>,
    pub warning: Option<String>,
}

/// A preview saves no notes, so they are saved when it is applied. Nobody waits for that.
pub fn flush_in_background(snapshot: CompactionSnapshot) -> PathBuf {
    let services = Arc::clone(&snapshot.services);
    let path = services.memory_notes.path(&snapshot.key.workspace);
    let snapshot = Arc::new(CompactionSnapshot { first_pass: None, ..snapshot });
    services.spawn_job(async move {
        let work = async {
            let mut model = ModelSummariser::start(&snapshot, Arc::new(drop)).await.unwrap_or_default();
            flush(&snapshot, model.as_mut()).await
        };
        tokio::select! {
            _ = work => {}
            () = snapshot.services.stopping.cancelled(), if snapshot.model.is_some() => {}
        }
    });
    path
}

/// A failure blocks nothing and becomes a warning. Only a cancellation is an error.
pub(super) async fn flush(
    snapshot: &Arc<CompactionSnapshot>,
    model: Option<&mut ModelSummariser>,
) -> Result<MemoryFlushResult> {
    if !snapshot.settings.memory_flush_enabled || snapshot.is_preview {
        return Ok(MemoryFlushResult::default());
    }
    let mut warning = None;
    if !snapshot.memory_flushed.load(Ordering::Relaxed) {
        let status = JobStatusGuard::start(snapshot, JobKind::Memory);
        match save_notes(snapshot, model).await {
            Ok((count, None)) => {
                snapshot.memory_flushed.store(true, Ordering::Relaxed);
                status.end(JobState::Finished, Some(format!("{} saved.", counted(count, "new note"))));
            }
            Ok((_, Some(error))) => {
                warning = Some(format!("The memory notes come from the built-in summariser. {error}"));
                status.end(JobState::Failed, warning.clone());
            }
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => {
                warning = Some(format!("No memory notes were saved. {error}"));
                status.end(JobState::Failed, warning.clone());
            }
        }
    }
    let path = snapshot.services.memory_notes.path(&snapshot.key.workspace);
    Ok(MemoryFlushResult { path: path.is_file().then_some(path), warning })
}

/// Returns the number of new notes, and the model's error if the built-in summariser had to stand in.
async fn save_notes(
    snapshot: &Arc<CompactionSnapshot>,
    model: Option<&mut ModelSummariser>,
) -> Result<(usize, Option<Error>)> {
    let snapshot = Arc::clone(snapshot);
    let mut found = Vec::new();
    let mut model_result = None;
    if let Some(model) = model {
        let snapshot = Arc::clone(&snapshot);
        let saved = blocking(move || snapshot.services.memory_notes.read(&snapshot.key.workspace)).await?;
        model_result = Some(model.memory_notes(&saved, &mut found).await);
    }
    blocking(move || {
        if !matches!(model_result, Some(Ok(()))) {
            // Only the new history is read, so that a note which the user has deleted does not come back.
            let mut input = snapshot.summary_input()?;
            input.history.drain(..snapshot.previous_cut);
            found.extend(builtin::lessons(&input));
        }
        let mut count = 0;
        if !found.is_empty() {
            snapshot.services.memory_notes.append(&snapshot.key.workspace, |saved| {
                let fresh = notes::fresh(saved, &found);
                count = fresh.len();
                notes::addition(saved, &fresh, &jiff::Timestamp::now().strftime("%F").to_string())
            })?;
        }
        Ok((count, model_result.and_then(Result::err)))
    })
    .await
}
