//! A model's reading of a snapshot: which model, what it is shown, and until when.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::prefire::FirstPass;
use super::snapshot::Snapshot;
use super::{Engine, OpenConversation, blocking};
use crate::compaction::window;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::provider::{Api, HttpModel, ProviderSettings};
use crate::summary::model::{Brief, History, Model, Writer, fit};
use crate::summary::sections::Sections;

/// Gives the client's model of that name, or its usual one.
pub type EditorModels = Box<dyn Fn(Option<String>) -> Box<dyn Model> + Send + Sync>;

/// A smaller window is a budget that the host chose, not a model's limit.
const SMALLEST_REAL_WINDOW: u64 = 4_096;

#[derive(Clone, PartialEq)]
pub(super) struct ModelChoice {
    pub provider: ProviderSettings,
    pub name: Option<String>,
    window: u64,
}

pub(super) struct ModelSummariser {
    snapshot: Arc<Snapshot>,
    writer: Writer,
    history: History,
    passes: u8,
    deadline: Instant,
}

impl OpenConversation {
    pub(super) fn model_choice(&self) -> Option<ModelChoice> {
        let provider = self.settings.provider.clone()?;
        let (own, own_window) = (self.conversation().model(), self.policy().window);
        let name = self.settings.compact_model.as_deref().or(own);
        let window = match name.and_then(|name| self.settings.window_of(name)) {
            _ if name == own && own_window > 0 => own_window.max(SMALLEST_REAL_WINDOW),
            Some(window) if window > 0 => window,
            _ => window::assumed(name),
        };
        Some(ModelChoice { provider, name: name.map(str::to_owned), window })
    }
}

impl ModelSummariser {
    /// Starts the clock, and waits for the first pass if there is one. `None` without a provider.
    pub async fn start(engine: &Arc<Engine>, snapshot: &Arc<Snapshot>, progress: Progress) -> Option<Result<Self>> {
        let choice = snapshot.model.clone()?;
        let budget = Duration::from_secs(snapshot.settings.wall_clock_budget_secs);
        let (engine, deadline, window) = (Arc::clone(engine), Instant::now() + budget, choice.window);
        let connect = move || match engine.editor.get().filter(|_| choice.provider.api == Api::Editor) {
            Some(editor) => Ok(editor(choice.name)),
            None => Ok(Box::new(HttpModel::new(&choice.provider, choice.name.as_deref(), budget)?) as Box<dyn Model>),
        };
        let started = async {
            let writer = Writer::new(blocking(connect).await?, window, Arc::clone(&progress));
            let mut reading =
                Self { snapshot: Arc::clone(snapshot), writer, history: History::default(), passes: 1, deadline };
            let note = reading.first_pass(&progress).await?;
            reading.passes += u8::from(note.is_some());
            reading.load(note, snapshot.span.cut).await?;
            Ok(reading)
        };
        Some(started.await)
    }

    /// NOTE1, and the position up to which it reaches. Without it there is a single pass.
    async fn first_pass(&mut self, progress: &Progress) -> Result<Option<(String, usize)>> {
        match self.snapshot.first_pass.clone() {
            None => Ok(None),
            Some(FirstPass::Ahead { cut, note }) => {
                progress("Waiting for the first pass".to_owned());
                Ok(timeout_at(self.deadline, note).await.ok().and_then(Result::ok).map(|note| (note, cut)))
            }
            Some(FirstPass::Now { cut }) => {
                self.load(None, cut).await?;
                match self.note().await {
                    Err(Error::Failed { .. }) => Ok(None),
                    note => Ok(Some((note?, cut))),
                }
            }
        }
    }

    /// The history up to `cut`: NOTE1 or else the last summary, and the messages after that.
    async fn load(&mut self, note: Option<(String, usize)>, cut: usize) -> Result<()> {
        let snapshot = Arc::clone(&self.snapshot);
        self.history = blocking(move || {
            let (earlier, start) = match &note {
                Some((note, start)) => (Some(note.as_str()), *start),
                None => (snapshot.earlier_summary.as_deref(), snapshot.base.0),
            };
            let inherited = if earlier.is_none() { &snapshot.inherited[..] } else { &[] };
            Ok(History::new(earlier, &snapshot.shelf.get(&[inherited, &snapshot.ids[start..cut]].concat())?))
        })
        .await?;
        Ok(())
    }

    /// NOTE1. No facts are added to it, so it may fill the whole budget.
    pub async fn note(&mut self) -> Result<String> {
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
        let Snapshot { workflow, instructions, room, .. } = &*self.snapshot;
        let brief = Brief { workflow, instructions: instructions.as_deref(), tokens, room: *room };
        self.writer.summary(&self.history, brief, self.deadline).await
    }

    /// Takes at most a third of the time that is left, since the summary matters more.
    pub async fn memory_notes(&mut self, saved: &str, notes: &mut Vec<String>) -> Result<()> {
        let now = Instant::now();
        self.writer.notes(&self.history, saved, notes, now + self.deadline.saturating_duration_since(now) / 3).await
    }
}
