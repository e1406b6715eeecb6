//! Who made a model, as far as its name tells. Makers differ in what must happen to thinking.

const CLAUDE_NAMES: &[&str] = &["claude", "opus", "sonnet", "haiku", "fable", "mythos"];
const OTHER_NAMES: &[&str] = &[
    "deepseek",
    "doubao",
    "ernie",
    "gemini",
    "gemma",
    "glm",
    "gpt",
    "grok",
    "hunyuan",
    "kimi",
    "llama",
    "longcat",
    "magistral",
    "mimo",
    "minimax",
    "mistral",
    "moonshot",
    "nemotron",
    "qwen",
    "qwq",
    "stepfun",
    "xiaomi",
    "zai",
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ModelMaker {
    Anthropic,
    Other,
    /// The name is missing, or is an alias such as that of a deployment.
    #[default]
    Unknown,
}

impl ModelMaker {
    pub fn of(model: &str) -> Self {
        let name = model.to_ascii_lowercase();
        // Other makers come first, since models are distilled from Claude and named after it.
        if OTHER_NAMES.iter().any(|other| name.contains(other)) {
            Self::Other
        } else if CLAUDE_NAMES.iter().any(|claude| name.contains(claude)) {
            Self::Anthropic
        } else {
            Self::Unknown
        }
    }
}

/// True for Claude up to version 5.0. Later versions refuse thinking once what precedes it has changed.
pub fn accepts_thinking_after_rewrite(model: &str) -> bool {
    let name = model.to_ascii_lowercase();
    let Some((_, rest)) = name.rsplit_once("claude") else { return false };
    // A longer number is a date, and a word such as `v1` or `1m` is no version either.
    let words = rest.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut version = words.filter(|word| word.len() <= 2).map(|word| word.parse::<u8>().ok());
    match version.find_map(|number| number) {
        Some(major) => (major, version.next().flatten().unwrap_or(0)) <= (5, 0),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::accepts_thinking_after_rewrite;

    #[test]
    fn the_version_is_read_from_every_spelling() {
        for (model, accepts) in [
            ("claude-3-7-sonnet-20250219", true),
            ("us.anthropic.claude-opus-4-1-20250805-v1:0", true),
            ("anthropic/claude-sonnet-4.5", true),
            ("claude-opus-5[1m]", true),
            ("claude-opus-5-20260301-v1:0", true),
            ("claude-fable-5-1", false),
            ("Claude-Opus-5.5", false),
            ("claude-mythos-preview", false),
            ("production-4", false),
        ] {
            assert_eq!(accepts_thinking_after_rewrite(model), accepts, "{model}");
        }
    }
}
