//! Learns how a provider's count relates to ours: a ratio, and a cost for each frame.

use super::size::RawSize;

const USUAL_FRAME_COST: f64 = 4.0;
/// The starting values weigh as much as one sample of this many tokens, and of one frame.
const PRIOR_TOKENS: f64 = 500.0;
const PRIOR_FRAMES: f64 = 0.005;
/// Tokenizers differ from ours by less than this. Beyond it something else has changed.
const RATIOS: (f64, f64) = (0.6, 2.2);
const MOST_FRAME_COST: f64 = 80.0;

/// A least-squares fit. A sample's noise grows with its size, so it is weighted by the inverse.
#[derive(Debug, Clone, Copy)]
pub struct TokenCalibration {
    /// The model reads pictures in high resolution.
    pub high_resolution: bool,
    ratio: f64,
    frame_cost: f64,
    tokens_squared: f64,
    tokens_by_frames: f64,
    frames_squared: f64,
    tokens_by_reported: f64,
    frames_by_reported: f64,
}

impl Default for TokenCalibration {
    fn default() -> Self {
        Self {
            high_resolution: false,
            ratio: 1.0,
            frame_cost: USUAL_FRAME_COST,
            tokens_squared: PRIOR_TOKENS,
            tokens_by_frames: 0.0,
            frames_squared: PRIOR_FRAMES,
            tokens_by_reported: PRIOR_TOKENS,
            frames_by_reported: PRIOR_FRAMES * USUAL_FRAME_COST,
        }
    }
}

impl TokenCalibration {
    pub fn apply(&self, size: RawSize) -> f64 {
        self.ratio * size.tokens as f64 + self.frame_cost * size.frames as f64 + self.exact_part(size)
    }

    fn exact_part(&self, size: RawSize) -> f64 {
        let extra = if self.high_resolution { size.high_resolution_extra } else { 0 };
        (size.exact + extra) as f64
    }

    /// Takes in that adding `size` made the provider's figure grow by `reported`.
    pub fn learn(&mut self, size: RawSize, reported: f64) {
        let (tokens, frames) = (size.tokens as f64, size.frames as f64);
        let reported = reported - self.exact_part(size);
        let plausible = RATIOS.0 * tokens..=RATIOS.1 * tokens + MOST_FRAME_COST * frames;
        if size.frames == 0 || !plausible.contains(&reported) {
            return;
        }
        let weight = 1.0 / (tokens + 100.0);
        self.tokens_squared += weight * tokens * tokens;
        self.tokens_by_frames += weight * tokens * frames;
        self.frames_squared += weight * frames * frames;
        self.tokens_by_reported += weight * tokens * reported;
        self.frames_by_reported += weight * frames * reported;

        let determinant = self.tokens_squared * self.frames_squared - self.tokens_by_frames.powi(2);
        let frame_cost =
            self.tokens_squared * self.frames_by_reported - self.tokens_by_frames * self.tokens_by_reported;
        self.frame_cost = (frame_cost / determinant).clamp(0.0, MOST_FRAME_COST);
        let ratio = (self.tokens_by_reported - self.frame_cost * self.tokens_by_frames) / self.tokens_squared;
        self.ratio = ratio.clamp(RATIOS.0, RATIOS.1);
    }
}
