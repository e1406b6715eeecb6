//! Routers and clouds each spell a model's name in their own way.

/// The name without the path before it, in lower case, with one `-` between words. `table_key` in
/// refresh.py must give the same.
pub fn table_key(model: &str) -> String {
    let name = model.rsplit('/').next().unwrap_or_default();
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase()
}

/// The major and minor version of a Claude model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClaudeVersion(pub u8, pub u8);

impl ClaudeVersion {
    /// `None` for another maker's model.
    pub fn of(model: &str) -> Option<Self> {
        let key = table_key(model);
        let words = key.split('-').skip_while(|word| *word != "claude");
        // A date is too large to pass for a part of the version.
        let mut numbers = words.map(|word| word.parse().ok()).skip_while(Option::is_none);
        Some(Self(numbers.next()??, numbers.next().flatten().unwrap_or(0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claudes_version_is_found_in_every_spelling() {
        for (model, version) in [
            ("claude-opus-4-7", Some(ClaudeVersion(4, 7))),
            ("anthropic/claude-opus-4.7:batch", Some(ClaudeVersion(4, 7))),
            ("us.anthropic.claude-sonnet-4-20250514-v1:0", Some(ClaudeVersion(4, 0))),
            ("claude-3-5-haiku@20241022", Some(ClaudeVersion(3, 5))),
            ("Claude-Fable-5[1m]", Some(ClaudeVersion(5, 0))),
            ("gpt-5.4", None),
        ] {
            assert_eq!(ClaudeVersion::of(model), version, "{model}");
        }
    }
}
