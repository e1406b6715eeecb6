//! When compaction is due, and how large its parts may be.

use serde::Serialize;

/// The warning, and the first of two passes, come this many points below the threshold.
const WARNING_POINTS: u64 = 10;
/// Our threshold lies at least this many points below the one at which an agent compacts by itself.
const POINTS_BEFORE_AGENT: u64 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CompactionPolicy {
    pub window: u64,
    pub threshold_percent: u64,
    pub max_output_tokens: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum UsageLevel {
    Ok,
    Warning,
    Critical,
}

impl CompactionPolicy {
    /// Lowers the threshold so that it comes before an agent's own, which is at `tokens`.
    pub fn before_agent_compacts_at(self, tokens: u64) -> Self {
        let before_agent = self.percent(tokens).saturating_sub(POINTS_BEFORE_AGENT).max(1);
        Self { threshold_percent: self.threshold_percent.min(before_agent), ..self }
    }

    pub fn percent(&self, used: u64) -> u64 {
        used.saturating_mul(100).checked_div(self.window).unwrap_or(0)
    }

    pub fn overflows(&self, used: u64) -> bool {
        self.window > 0 && used.saturating_add(self.max_output_tokens) > self.window
    }

    pub fn is_due(&self, used: u64) -> bool {
        self.reaches(used, self.threshold_percent) || self.overflows(used)
    }

    pub fn level(&self, used: u64) -> UsageLevel {
        if self.is_due(used) {
            UsageLevel::Critical
        } else if self.reaches(used, self.threshold_percent.saturating_sub(WARNING_POINTS)) {
            UsageLevel::Warning
        } else {
            UsageLevel::Ok
        }
    }

    pub fn tail_budget(&self, wanted: u64) -> u64 {
        wanted.min(self.percent_of_window(25))
    }

    pub fn summary_budget(&self, wanted: u64) -> u64 {
        wanted.min(self.percent_of_window(10))
    }

    pub fn pin_budget(&self) -> u64 {
        self.percent_of_window(10)
    }

    /// The least that automatic work must free. Each rewrite empties the provider's prompt cache.
    pub fn minimum_saving(&self) -> u64 {
        self.percent_of_window(5)
    }

    /// A window of 0 sets no limit.
    pub fn percent_of_window(&self, percent: u64) -> u64 {
        if self.window == 0 { u64::MAX } else { self.window.saturating_mul(percent) / 100 }
    }

    fn reaches(&self, used: u64, percent: u64) -> bool {
        self.window > 0 && used.saturating_mul(100) >= self.window.saturating_mul(percent)
    }
}
