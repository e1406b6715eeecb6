//! The size of a model's window, where the user has not set it.

use crate::catalogue;
use crate::conversation::AgentWindow;

const DEFAULT: u64 = 200_000;
const MILLION: u64 = 1_000_000;
/// The sizes in which windows usually come.
const USUAL_SIZES: &[u64] =
    &[16_384, 32_768, 65_536, 131_072, 200_000, 262_144, 272_000, 400_000, 524_288, MILLION, 1_048_576];

pub fn assumed(model: Option<&str>) -> u64 {
    match model {
        Some(model) if model.to_ascii_lowercase().ends_with("[1m]") => MILLION,
        Some(model) => catalogue::window(None, model).unwrap_or(DEFAULT),
        None => DEFAULT,
    }
}

/// Chooses among the windows that an agent may have. A prompt that the provider accepted refutes every guess below its
/// size. The smallest size that is left holds, since a warning that comes early does the least harm.
pub fn smallest_that_fits(candidates: &[AgentWindow], model: Option<&str>, largest_prompt: u64) -> AgentWindow {
    if let Some(window) = candidates.iter().find(|window| window.stated || window.tokens >= largest_prompt) {
        return *window;
    }
    let of_model = assumed(model);
    let tokens = if candidates.is_empty() && of_model >= largest_prompt {
        of_model
    } else {
        let fitting = USUAL_SIZES.iter().copied().chain([of_model]).filter(|size| *size >= largest_prompt);
        fitting.min().unwrap_or_else(|| largest_prompt.next_multiple_of(MILLION))
    };
    AgentWindow { tokens, stated: false, compacts_at: None }
}
