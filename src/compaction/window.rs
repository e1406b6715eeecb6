//! The size of a model's window, where nobody has set it.

const DEFAULT: u64 = 200_000;
const EXTENDED: u64 = 1_000_000;

/// The first name that a model's begins with counts. Where a larger window is optional, this
/// is the standard one.
const BY_NAME: &[(&str, u64)] = &[
    ("claude", 200_000),
    ("gpt-5", 272_000),
    ("gpt-4.1", 1_047_576),
    ("gpt-4o", 128_000),
    ("gpt-4-turbo", 128_000),
    ("gpt-oss", 131_072),
    ("gpt-3.5-turbo", 16_385),
    ("o1", 200_000),
    ("o3", 200_000),
    ("o4", 200_000),
    ("gemini", 1_048_576),
    ("grok-4", 256_000),
    ("grok-code", 256_000),
    ("grok-3", 131_072),
    ("deepseek", 128_000),
    ("qwen3-coder", 262_144),
    ("kimi-k2", 262_144),
    ("llama-3", 128_000),
    ("llama3.", 128_000),
];

pub fn assumed(model: Option<&str>) -> u64 {
    let model = model.unwrap_or_default().to_ascii_lowercase();
    // Routers put the maker in front, as in `openai/gpt-4o`.
    let name = model.rsplit('/').next().unwrap_or_default();
    if name.ends_with("[1m]") {
        return EXTENDED;
    }
    BY_NAME.iter().find(|(start, _)| name.starts_with(start)).map_or(DEFAULT, |(_, window)| *window)
}

/// A prompt that a provider accepted proves a window at least that large.
pub fn proven(assumed: u64, largest_prompt: u64) -> u64 {
    if largest_prompt > assumed { largest_prompt.next_multiple_of(EXTENDED) } else { assumed }
}
