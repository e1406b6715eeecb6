//! Has a model read a snapshot: what it is shown, in how many passes, and until when.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::first_pass::FirstPass;
use super::model_choice::ModelChoice;
use super::snapshot::CompactionSnapshot;
use crate::conversation::OriginalMessage;
use crate::engine::services::{EngineMode, blocking};
use crate::error::{Error, ErrorKind, Result};
use crate::progress::Progress;
use crate::provider::{Api, HttpModel};
use crate::summary::frame;
use crate::summary::model::{self, History, Model, ModelCaller, fit};
use crate::summary::sections::Sections;
use crate::text;

const SHOWN_ERROR_BYTES: usize = 200;

pub struct ModelSummariser {
    snapshot: Arc<CompactionSnapshot>,
    caller: ModelCaller,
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
        let caller = ModelCaller::new(model, window, Arc::clone(&progress));
        let mut summariser =
            Self { snapshot: Arc::clone(snapshot), caller, history: History::default(), passes: 1, deadline };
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
            let mut messages = snapshot.messages.get(if earlier.is_none() { &snapshot.agent_opening } else { &[] })?;
            // A summary of ours that the agent holds ends with the pins, which the model must not write again.
            let ours = messages
                .iter()
                .find_map(OriginalMessage::our_summary)
                .map(|summary| frame::body_of(summary).to_owned());
            messages.retain(|message| message.our_summary().is_none() || message.user_words().is_some());
            messages.extend(snapshot.messages.get(&snapshot.summarised[start..cut])?);
            Ok(History::new(earlier.or(ours.as_deref()), &messages))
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

    /// The model's sections, and the number of passes.
    pub async fn summary(mut self) -> Result<(Sections, u8)> {
        Ok((self.sections(self.snapshot.story_budget()).await?, self.passes))
    }

    async fn sections(&mut self, tokens: u64) -> Result<Sections> {
        self.caller.summary(&self.history, self.snapshot.brief(tokens), self.deadline).await
    }

    /// Takes at most a third of the time that is left, since the summary matters more.
    pub async fn memory_notes(&mut self, saved: &str, notes: &mut Vec<String>) -> Result<()> {
        let now = Instant::now();
        self.caller.notes(&self.history, saved, notes, now + self.deadline.saturating_duration_since(now) / 3).await
    }
}

fn connect(mode: &EngineMode, choice: ModelChoice, time_allowed: Duration) -> Result<Box<dyn Model>> {
    match mode {
        EngineMode::Server { editor_models, .. } if choice.provider.api == Api::Editor => {
            Ok(editor_models(choice.name))
        }
        _ => Ok(Box::new(HttpModel::new(&choice.provider, choice.name.as_deref(), time_allowed)?)),
    }
}

/// Reads what an agent's own model answered to our prompt.
pub fn read_agent_model_answer(answer: &Result<String, String>) -> Result<Sections> {
    let problem = match answer {
        Ok(reply) => match model::read_summary(reply) {
            Ok(sections) => return Ok(sections),
            Err(_) => "its reply was no summary with the nine sections".to_owned(),
        },
        Err(error) => text::one_line(error, SHOWN_ERROR_BYTES),
    };
    Err(ErrorKind::Provider.error(format!("The agent's model wrote no summary: {}.", problem.trim_end_matches('.'))))
}
