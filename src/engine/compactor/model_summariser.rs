//! Has a model read a snapshot: what it is shown, in how many passes, and until when.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::first_pass::FirstPass;
use super::model_choice::ModelChoice;
use super::snapshot::CompactionSnapshot;
use crate::engine::services::{Mode, blocking};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::provider::{Api, HttpModel};
use crate::summary::model::{Brief, History, Model, Writer, fit};
use crate::summary::sections::Sections;

pub struct ModelSummariser {
    snapshot: Arc<CompactionSnapshot>,
    writer: Writer,
    history: History,
    passes: u8,
    deadline: Instant,
}

struct FirstPassResult {
    summary: String,
    cut: usize,
}

impl ModelSummariser {
    /// Starts the clock, and waits for the first pass if there is one. Returns `None` without a provider.
    pub async fn start(snapshot: &Arc<CompactionSnapshot>, progress: Progress) -> Result<Option<Self>> {
        let Some(choice) = snapshot.model.clone() else { return Ok(None) };
        let time_allowed = Duration::from_secs(snapshot.settings.wall_clock_budget_secs);
        let (deadline, window) = (Instant::now() + time_allowed, choice.window);
        let services = Arc::clone(&snapshot.services);
        let model = blocking(move || connect(&services.mode, choice, time_allowed)).await?;
        let writer = Writer::new(model, window, Arc::clone(&progress));
        let mut summariser =
            Self { snapshot: Arc::clone(snapshot), writer, history: History::default(), passes: 1, deadline };
        let first_pass = summariser.obtain_first_pass(&progress).await?;
        summariser.passes += u8::from(first_pass.is_some());
        summariser.load_history(first_pass, snapshot.span.cut).await?;
        Ok(Some(summariser))
    }

    /// A first pass that fails is no error: the compaction then makes a single pass.
    async fn obtain_first_pass(&mut self, progress: &Progress) -> Result<Option<FirstPassResult>> {
        match self.snapshot.first_pass.clone() {
            None => Ok(None),
            Some(FirstPass::Started { cut, summary }) => {
                progress("Waiting for the first pass".to_owned());
                match timeout_at(self.deadline, summary).await {
                    Ok(Ok(summary)) => Ok(Some(FirstPassResult { summary, cut })),
                    _ => Ok(None),
                }
            }
            Some(FirstPass::ToBeMade { cut }) => {
                self.load_history(None, cut).await?;
                match self.first_pass_summary().await {
                    Err(Error::Failed { .. }) => Ok(None),
                    summary => Ok(Some(FirstPassResult { summary: summary?, cut })),
                }
            }
        }
    }

    /// The model is shown the first pass, or else the previous summary, and the later messages up to `cut`.
    async fn load_history(&mut self, first_pass: Option<FirstPassResult>, cut: usize) -> Result<()> {
        let snapshot = Arc::clone(&self.snapshot);
        self.history = blocking(move || {
            let (earlier, start) = match &first_pass {
                Some(first_pass) => (Some(first_pass.summary.as_str()), first_pass.cut),
                None => (snapshot.previous_summary.as_deref(), snapshot.previous_cut),
            };
            let opening = if earlier.is_none() { &snapshot.agent_opening[..] } else { &[] };
            Ok(History::new(earlier, &snapshot.messages.get(&[opening, &snapshot.summarised[start..cut]].concat())?))
        })
        .await?;
        Ok(())
    }

    /// No facts are added to a first pass, so it may fill the whole budget.
    pub async fn first_pass_summary(&mut self) -> Result<String> {
        let budget = self.snapshot.section_budget();
        let mut sections = self.sections(budget).await?;
        fit(&mut sections, budget);
        Ok(sections.render())
    }

    /// The model's sections, and the number of passes. Half of the budget is left for the facts.
    pub async fn summary(mut self) -> Result<(Sections, u8)> {
        Ok((self.sections(self.snapshot.section_budget() / 2).await?, self.passes))
    }

    async fn sections(&mut self, tokens: u64) -> Result<Sections> {
        let CompactionSnapshot { workflow, instructions, largest_useful_body, .. } = &*self.snapshot;
        let brief = Brief { workflow, instructions: instructions.as_deref(), tokens, room: *largest_useful_body };
        self.writer.summary(&self.history, brief, self.deadline).await
    }

    /// Takes at most a third of the time that is left, since the summary matters more.
    pub async fn memory_notes(&mut self, saved: &str, notes: &mut Vec<String>) -> Result<()> {
        let now = Instant::now();
        self.writer.notes(&self.history, saved, notes, now + self.deadline.saturating_duration_since(now) / 3).await
    }
}

fn connect(mode: &Mode, choice: ModelChoice, time_allowed: Duration) -> Result<Box<dyn Model>> {
    match mode {
        Mode::Server { editor_models, .. } if choice.provider.api == Api::Editor => Ok(editor_models(choice.name)),
        _ => Ok(Box::new(HttpModel::new(&choice.provider, choice.name.as_deref(), time_allowed)?)),
    }
}
