//! How full the context is: the last report, plus a calibrated count of what has changed since.

use serde::Serialize;

use super::calibration::TokenCalibration;
use super::{RawSize, TokensByRole};
use crate::format::UsageReport;

/// Below this a wrong output count does no harm.
const SHORT_REPLY_TOKENS: u64 = 16;

#[derive(Debug, Clone, Default)]
pub struct Meter {
    calibration: TokenCalibration,
    anchor: Option<LastReport>,
    /// How much larger the context was before the rewrites that no report has seen yet.
    freed: f64,
    /// The largest prompt that a provider accepted.
    pub peak: u64,
}

/// The last report, and our own count of what it covers.
#[derive(Debug, Clone, Copy)]
struct LastReport {
    reported: u64,
    size: RawSize,
    /// The context has only grown since.
    intact: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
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
        let Some(anchor) = self.anchor else { return visible.round() as u64 };
        let covered = self.calibration.apply(anchor.size);
        let unseen = anchor.reported as f64 - covered;
        // What was never shown to us stays. An overcount of ours goes with the text that caused it.
        let share = if unseen < 0.0 { (visible / covered).min(1.0) } else { 1.0 };
        (visible + unseen * share).round() as u64
    }

    pub fn is_reported(&self, size: RawSize) -> bool {
        self.anchor.is_some_and(|anchor| anchor.intact && anchor.size == size)
    }

    pub fn breakdown(&self, by_role: &TokensByRole) -> TokenBreakdown {
        let (used, visible) = (self.used(by_role.total()), self.calibration.apply(by_role.total()));
        let scale = (used as f64 / visible).min(1.0);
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

    /// Takes a report that covers `covered`, of which `reply` is the model's answer.
    pub(super) fn report(&mut self, report: UsageReport, covered: RawSize, reply: RawSize, current: bool) {
        let prompt = if report.output.is_some() { covered - reply } else { covered };
        if report.prompt == 0 || (!current && self.fits_old_context(report.prompt, prompt)) {
            return;
        }
        if let Some(anchor) = self.anchor.filter(|anchor| anchor.intact) {
            self.calibration.learn(prompt - anchor.size, report.prompt as f64 - anchor.reported as f64);
        }
        // Some hosts record the output count from the start of the stream.
        let output = report.output.filter(|output| reply.tokens < SHORT_REPLY_TOKENS || output * 2 >= reply.tokens);
        let size = if output.is_some() { covered } else { prompt };
        self.anchor = Some(LastReport { reported: report.prompt + output.unwrap_or(0), size, intact: true });
        self.freed = 0.0;
        self.peak = self.peak.max(report.prompt);
    }

    /// A figure far beyond both sizes fits neither. Taking it keeps a small rewrite from
    /// blinding the meter for good.
    fn fits_old_context(&self, reported: u64, size: RawSize) -> bool {
        let excess = reported as f64 - self.used(size) as f64;
        self.freed != 0.0 && (0.5..2.0).contains(&(excess / self.freed))
    }

    pub(super) fn rewritten(&mut self, before: RawSize, after: RawSize) {
        self.freed += self.used(before) as f64 - self.used(after) as f64;
        self.edited();
    }

    /// Something before the end of the context has changed.
    pub(super) fn edited(&mut self) {
        if let Some(anchor) = &mut self.anchor {
            anchor.intact = false;
        }
    }

    /// An agent that compacts for itself reports on its new context from then on.
    pub(super) fn expect_current_reports(&mut self) {
        self.freed = 0.0;
    }
}
