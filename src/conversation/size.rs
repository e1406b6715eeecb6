//! Counted sizes, before calibration.

use std::iter::Sum;
use std::ops::{AddAssign, Sub, SubAssign};

use crate::format::MediaCost;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RawSize {
    pub tokens: u64,
    /// Messages and results, each of which the provider wraps in tokens of its own.
    pub frames: u64,
    /// What is known in the provider's own tokens and needs no calibration: hidden thinking, pictures and files.
    pub exact: u64,
    /// What pictures cost on top for a model that reads them in high resolution.
    pub high_resolution_extra: u64,
}

impl RawSize {
    pub fn of_text(tokens: u64, frames: u64) -> Self {
        Self { tokens, frames, ..Self::default() }
    }

    /// Takes a picture or file that `tokens` includes out of the calibrated part.
    pub(super) fn set_apart(&mut self, media: &MediaCost) {
        self.tokens = self.tokens.saturating_sub(media.tokens);
        self.exact += media.tokens;
        self.high_resolution_extra += media.high_resolution_extra;
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct TokensByRole {
    pub system: RawSize,
    pub summary: RawSize,
    pub user: RawSize,
    pub assistant: RawSize,
    pub tool_calls: RawSize,
    pub tool_results: RawSize,
}

impl TokensByRole {
    pub fn parts(&self) -> [RawSize; 6] {
        [self.system, self.summary, self.user, self.assistant, self.tool_calls, self.tool_results]
    }

    pub fn total(&self) -> RawSize {
        self.parts().into_iter().sum()
    }
}

impl AddAssign for TokensByRole {
    fn add_assign(&mut self, other: Self) {
        self.system += other.system;
        self.summary += other.summary;
        self.user += other.user;
        self.assistant += other.assistant;
        self.tool_calls += other.tool_calls;
        self.tool_results += other.tool_results;
    }
}

impl SubAssign for TokensByRole {
    fn sub_assign(&mut self, other: Self) {
        self.system = self.system - other.system;
        self.summary = self.summary - other.summary;
        self.user = self.user - other.user;
        self.assistant = self.assistant - other.assistant;
        self.tool_calls = self.tool_calls - other.tool_calls;
        self.tool_results = self.tool_results - other.tool_results;
    }
}

impl AddAssign for RawSize {
    fn add_assign(&mut self, other: Self) {
        self.tokens += other.tokens;
        self.frames += other.frames;
        self.exact += other.exact;
        self.high_resolution_extra += other.high_resolution_extra;
    }
}

impl Sub for RawSize {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.saturating_sub(other.tokens),
            frames: self.frames.saturating_sub(other.frames),
            exact: self.exact.saturating_sub(other.exact),
            high_resolution_extra: self.high_resolution_extra.saturating_sub(other.high_resolution_extra),
        }
    }
}

impl Sum for RawSize {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |mut total, size| {
            total += size;
            total
        })
    }
}
