//! How full the context is: the last report, plus a calibrated count of what has changed since.

use serde::Serialize;

use super::calibration::TokenCalibration;
use super::size::{RawSize, TokensByRole};
use crate::catalogue::ClaudeVersion;
use crate::format::UsageReport;

/// Below this a wrong output count does no harm.
const SHORT_REPLY_TOKENS: u64 = 16;
const HIGH_RESOLUTION_SINCE: ClaudeVersion = ClaudeVersion(4, 7);

#[derive(Debug, Clone, Default)]
pub struct Meter {
    calibration: TokenCalibration,
    last_report: Option<Measurement>,
    /// The first prompt since the last full compaction. It holds the least text, so it shows the
    /// fixed part best: the tool definitions, and a system prompt that we do not see.
    first_prompt: Option<Measurement>,
    /// A full compaction has followed `first_prompt`, so the next report replaces it.
    first_prompt_is_old: bool,
    /// The context has only grown since the last report.
    only_grown: bool,
    /// How much larger the context was before the rewrites that no report has seen yet.
    freed: f64,
    /// An agent adds text that its file does not show, and a compaction removes that text too.
    pub(super) has_unlogged_text: bool,
    /// The largest prompt that the provider accepted for the present model.
    pub largest_prompt: u64,
}

/// A provider's figure, and our own count of what it covers.
#[derive(Debug, Clone, Copy)]
struct Measurement {
    reported: u64,
    size: RawSize,
}

/// The messages that a usage report covers.
#[derive(Debug, Clone, Copy)]
pub(super) struct ReportedMessages {
    pub all: RawSize,
    /// The model's answer, which is the last part of `all`.
    pub reply: RawSize,
    /// The reply holds its thinking, readable or not, so the next request sends that again.
    pub reply_holds_thinking: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct TokenBreakdown {
    pub system: u64,
    pub summary: u64,
    pub user: u64,
    pub assistant: u64,
    pub tool_calls: u64,
    pub tool_results: u64,
    pub unseen: u64,
}

impl Meter {
    /// The calibrated size of a part of the context.
    pub fn tokens(&self, size: RawSize) -> u64 {
        self.calibration.apply(size).round() as u64
    }

    /// What a provider would report for a whole context of this size.
    pub fn used(&self, size: RawSize) -> u64 {
        let visible = self.calibration.apply(size);
        let Some(last) = self.last_report else { return visible.round() as u64 };
        let (covered, fixed) = (self.calibration.apply(last.size), self.fixed_unseen());
        // The rest of the difference built up with the messages, so it goes as they go.
        let drift = self.unseen_in(last) - fixed;
        let share_left = if visible < covered { visible / covered } else { 1.0 };
        (visible + fixed + drift * share_left).round() as u64
    }

    /// The unseen tokens that stay, whatever becomes of the messages.
    fn fixed_unseen(&self) -> f64 {
        let (Some(first), Some(last)) = (self.first_prompt, self.last_report) else { return 0.0 };
        // A host shows us every message, so an unseen part that has grown means more tools.
        let latest = if self.has_unlogged_text { 0.0 } else { self.unseen_in(last) };
        self.unseen_in(first).max(latest).clamp(0.0, last.reported as f64)
    }

    fn unseen_in(&self, measurement: Measurement) -> f64 {
        measurement.reported as f64 - self.calibration.apply(measurement.size)
    }

    pub fn is_reported(&self, size: RawSize) -> bool {
        self.only_grown && self.last_report.is_some_and(|last| last.size == size)
    }

    pub fn breakdown(&self, by_role: &TokensByRole) -> TokenBreakdown {
        let (used, visible) = (self.used(by_role.total()), self.calibration.apply(by_role.total()));
        let scale = ((used as f64 - self.fixed_unseen()) / visible).clamp(0.0, 1.0);
        // Rounding the running sum makes the parts add up exactly.
        let (mut sum, mut given) = (0.0, 0);
        let [system, summary, user, assistant, tool_calls, tool_results] = by_role.parts().map(|size| {
            sum += self.calibration.apply(size) * scale;
            let part = (sum.round() as u64).min(used) - given;
            given += part;
            part
        });
        TokenBreakdown { system, summary, user, assistant, tool_calls, tool_results, unseen: used - given }
    }

    /// Returns the tokens of hidden thinking: what the reply cost beyond its text. The caller adds them to it.
    pub(super) fn take_report(&mut self, report: UsageReport, messages: ReportedMessages, current: bool) -> u64 {
        let ReportedMessages { all, reply, reply_holds_thinking } = messages;
        if report.is_estimate {
            self.assume(report.prompt, all);
            // The agent's estimate is given where our count fails, so the next report cannot show the fixed part.
            self.first_prompt_is_old = false;
            return 0;
        }
        let prompt = if report.output.is_some() { all - reply } else { all };
        if report.prompt == 0 || (!current && self.fits_old_context(report.prompt, prompt)) {
            return 0;
        }
        let measured_prompt = Measurement { reported: report.prompt, size: prompt };
        if let Some(last) = self.last_report
            && self.only_grown
        {
            self.calibration.learn(prompt - last.size, report.prompt as f64 - last.reported as f64);
        }
        if std::mem::take(&mut self.first_prompt_is_old) || self.first_prompt.is_none() {
            self.first_prompt = Some(measured_prompt);
        }
        (self.only_grown, self.freed) = (true, 0.0);
        self.largest_prompt = self.largest_prompt.max(report.prompt);

        let not_sent_again = if reply_holds_thinking { 0 } else { report.reasoning };
        match report.output.map(|output| output.saturating_sub(not_sent_again)) {
            // Some hosts record the output count from the start of the stream, which is far too low.
            Some(output) if reply.tokens < SHORT_REPLY_TOKENS || output * 2 >= reply.tokens => {
                let hidden = if reply_holds_thinking { output.saturating_sub(self.tokens(reply)) } else { 0 };
                let mut size = all;
                size.exact += hidden;
                self.last_report = Some(Measurement { reported: report.prompt + output, size });
                hidden
            }
            _ => {
                self.last_report = Some(measured_prompt);
                0
            }
        }
    }

    /// A figure far beyond both sizes fits neither. Taking it keeps a small rewrite from
    /// making the meter ignore every later report.
    fn fits_old_context(&self, reported: u64, size: RawSize) -> bool {
        let excess = reported as f64 - self.used(size) as f64;
        self.freed != 0.0 && (0.5..2.0).contains(&(excess / self.freed))
    }

    pub(super) fn set_model(&mut self, model: Option<&str>) {
        self.largest_prompt = 0;
        self.calibration.high_resolution = model.and_then(ClaudeVersion::of) >= Some(HIGH_RESOLUTION_SINCE);
    }

    pub(super) fn rewritten(&mut self, before: RawSize, after: RawSize) {
        self.freed += self.used(before) as f64 - self.used(after) as f64;
        self.edited();
    }

    /// The next prompt holds little text, so it is the time to measure the fixed part again.
    pub(super) fn summarised(&mut self) {
        self.first_prompt_is_old = true;
    }

    /// The agent has built a new context of this size, so nothing of the last report holds but the fixed part.
    pub(super) fn agent_compacted(&mut self, size: RawSize) {
        self.assume(self.tokens(size), size);
        self.summarised();
    }

    /// Goes on as if a provider had counted `tokens` for the messages, and the fixed part on top.
    fn assume(&mut self, tokens: u64, size: RawSize) {
        if self.last_report.is_some() {
            self.last_report = Some(Measurement { reported: tokens + self.fixed_unseen().round() as u64, size });
            self.edited();
        }
    }

    /// Something before the end of the context has changed.
    pub(super) fn edited(&mut self) {
        self.only_grown = false;
    }

    /// An agent that compacts for itself reports on its new context from then on.
    pub(super) fn expect_current_reports(&mut self) {
        self.freed = 0.0;
    }
}
