//! Gets a usable answer out of a model: in pieces where the history is long, and with retries.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::history::labelled;
use super::interface::{Model, ModelFailure, ModelRequest, rejection};
use super::{History, SummaryTask, fit, prompt, reply};
use crate::error::{Error, ErrorKind, Result};
use crate::progress::Progress;
use crate::summary::sections::Sections;
use crate::{text, tokens};

const ATTEMPTS: u32 = 3;
/// Doubles with each attempt.
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// Below this, the task alone nearly fills the window.
const SMALLEST_WINDOW: u64 = 2_048;
/// Reasoning models spend output on thinking before they write. It doubles when a reply is cut off.
const THINKING_TOKENS: u64 = 4_096;
const NOTES_TOKENS: u64 = 1_000;
/// About a second of a model's writing.
const REPORT_BYTES: usize = 250;

/// Keeps what it learns of the model's limits from one task to the next.
pub struct ModelCaller {
    model: Box<dyn Model>,
    window: u64,
    output_limit: u64,
    thinking_tokens: u64,
    progress: Progress,
}

/// One request's worth of a task.
struct PieceRequest {
    prompt: String,
    prompt_tokens: u64,
    max_tokens: u64,
    /// Such as `Summarising, piece 2 of 3`.
    activity: String,
    /// Where the next piece starts.
    next: Option<usize>,
}

/// How far through a history a task is.
#[derive(Clone, Copy, Default)]
struct HistoryPosition {
    part: usize,
    pieces_read: u64,
}

impl ModelCaller {
    pub fn new(model: Box<dyn Model>, window: u64, progress: Progress) -> Self {
        Self { model, window, output_limit: u64::MAX, thinking_tokens: THINKING_TOKENS, progress }
    }

    /// Each piece is read together with the summary of those before it.
    pub async fn summary(&mut self, history: &History, brief: SummaryTask<'_>, deadline: Instant) -> Result<Sections> {
        let read = |reply: &str| {
            let sections = reply::summary(reply)?;
            let frees = tokens::count(&sections.0.concat()) < brief.room;
            if frees { Ok(sections) } else { Err(ModelFailure::rejected("was no shorter than the history")) }
        };
        let mut sections = None::<Sections>;
        let mut position = Some(HistoryPosition::default());
        while let Some(at) = position {
            let next_piece = |caller: &Self| {
                let length = caller.length(brief.tokens);
                let so_far = sections.clone().map_or_else(String::new, |mut sections| {
                    fit(&mut sections, caller.window / 6);
                    labelled("earlier summary", &sections.render())
                });
                let task = prompt::summary(&brief, length, caller.window / 10);
                caller.piece_request("Summarising", &task, &so_far, history, at, length)
            };
            let (written, next) = self.ask(next_piece, read, deadline).await?;
            (sections, position) = (Some(written), at.advanced(next));
        }
        Ok(sections.unwrap_or_default())
    }

    /// Adds to `notes` piece by piece, so that a failure keeps what was found before it.
    pub async fn notes(
        &mut self,
        history: &History,
        saved: &str,
        notes: &mut Vec<String>,
        deadline: Instant,
    ) -> Result<()> {
        let mut position = Some(HistoryPosition::default());
        while let Some(at) = position {
            let known: String =
                [saved.to_owned()].into_iter().chain(notes.iter().map(|note| format!("\n- {note}"))).collect();
            let next_piece = |caller: &Self| {
                let length = caller.length(NOTES_TOKENS);
                // A token takes about four bytes, so the newest notes get a sixteenth of the window.
                let task = prompt::memory(text::tail(&known, caller.window as usize / 4), length);
                caller.piece_request("Saving memory notes", &task, "", history, at, length)
            };
            let (found, next) = self.ask(next_piece, reply::notes, deadline).await?;
            notes.extend(found);
            position = at.advanced(next);
        }
        Ok(())
    }

    /// The length to ask for, which leaves as much again for the analysis.
    fn length(&self, wanted: u64) -> u64 {
        wanted.min(self.window / 8).min(self.output_limit / 2)
    }

    fn piece_request(
        &self,
        verb: &str,
        task: &str,
        so_far: &str,
        history: &History,
        at: HistoryPosition,
        length: u64,
    ) -> Option<PieceRequest> {
        let max_tokens = (length * 2).saturating_add(self.thinking_tokens).min(self.window / 4).min(self.output_limit);
        let fixed = tokens::count(&prompt::whole(task, so_far));
        // The model's own tokenizer may count a fifth more than ours.
        let room = ((self.window - max_tokens) / 6 * 5).checked_sub(fixed).filter(|room| *room > 0)?;
        let piece = history.piece(at.part, room)?;
        let left = piece.next.map_or(0, |next| history.tokens_from(next).div_ceil(room));
        let activity = match (at.pieces_read + 1, left) {
            (1, 0) => verb.to_owned(),
            (number, _) => format!("{verb}, piece {number} of {}", number + left),
        };
        let prompt = prompt::whole(task, &format!("{so_far}{}", piece.text));
        Some(PieceRequest { prompt, prompt_tokens: fixed + piece.tokens, max_tokens, activity, next: piece.next })
    }

    /// The first usable answer, and where the next piece starts.
    async fn ask<T>(
        &mut self,
        next_piece: impl Fn(&Self) -> Option<PieceRequest>,
        read: impl Fn(&str) -> Result<T, ModelFailure>,
        deadline: Instant,
    ) -> Result<(T, Option<usize>)> {
        let mut attempt = 1;
        loop {
            let piece = next_piece(self).ok_or_else(too_small)?;
            let outcome = timeout_at(deadline, self.attempt(&piece)).await.map_err(|_| timed_out())?;
            let (cause, retry_after) = match outcome.and_then(|reply| read(&reply)) {
                Ok(answer) => return Ok((answer, piece.next)),
                Err(ModelFailure::TooLong { window }) => {
                    self.shrink(&piece, window)?;
                    continue;
                }
                Err(ModelFailure::OutputLimit { .. }) if piece.max_tokens > SMALLEST_WINDOW => {
                    // Output limits are powers of two, or a little less.
                    self.output_limit = piece.max_tokens.next_power_of_two() / 2;
                    continue;
                }
                Err(ModelFailure::Permanent { cause } | ModelFailure::OutputLimit { cause }) => {
                    return Err(failed(&cause));
                }
                Err(ModelFailure::CutOff) => {
                    self.thinking_tokens = self.thinking_tokens.saturating_mul(2);
                    (rejection("was cut off at its output limit"), Some(Duration::ZERO))
                }
                Err(ModelFailure::Transient { cause, retry_after }) => (cause, retry_after),
            };
            let wait = retry_after.unwrap_or(FIRST_WAIT * 2u32.pow(attempt - 1));
            if attempt == ATTEMPTS || wait >= deadline.saturating_duration_since(Instant::now()) {
                return Err(failed(&cause));
            }
            attempt += 1;
            (self.progress)(format!("Waiting for attempt {attempt} of {ATTEMPTS}. {cause}"));
            sleep(wait).await;
        }
    }

    async fn attempt(&self, piece: &PieceRequest) -> Result<String, ModelFailure> {
        let PieceRequest { prompt, prompt_tokens, max_tokens, activity, .. } = piece;
        (self.progress)(format!("{activity}: reading {} tokens", text::grouped(*prompt_tokens)));
        let reported = AtomicUsize::new(0);
        let received = |bytes: usize| {
            let steps = bytes.div_ceil(REPORT_BYTES);
            if reported.swap(steps, Ordering::Relaxed) != steps {
                (self.progress)(format!("{activity}: {} written", text::counted(bytes, "byte")));
            }
        };
        let request =
            ModelRequest { prompt, prompt_tokens: *prompt_tokens, max_tokens: *max_tokens, received: &received };
        self.model.complete(request).await
    }

    /// Ends below the refused size even where the stated window seems to hold it: tokenizers differ.
    fn shrink(&mut self, refused: &PieceRequest, stated: Option<u64>) -> Result<()> {
        if self.window <= SMALLEST_WINDOW {
            return Err(too_small());
        }
        let size = refused.prompt_tokens + refused.max_tokens;
        self.window = stated.map_or(size / 2, |stated| stated.min(size / 4 * 3)).max(SMALLEST_WINDOW);
        Ok(())
    }
}

impl HistoryPosition {
    fn advanced(self, next: Option<usize>) -> Option<Self> {
        next.map(|part| Self { part, pieces_read: self.pieces_read + 1 })
    }
}

fn failed(cause: &str) -> Error {
    ErrorKind::Provider.error(format!("{cause}."))
}

fn too_small() -> Error {
    failed("The model's window is too small for a summary; enlarge it, or name another model in compactModel")
}

fn timed_out() -> Error {
    ErrorKind::Timeout
        .error("The model did not finish in time; raise wallClockBudgetSecs, or name a faster compactModel.")
}
