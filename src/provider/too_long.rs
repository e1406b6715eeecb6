//! Recognises the many ways in which providers say that a prompt is too long.
//!
//! Both functions take a message in lower case. Rule out rate limits first, since some speak of tokens too.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// Wordings that do not say that something is exceeded.
const PHRASES: &[&str] = &[
    "configured context size",
    "input token count",
    "maximum context length",
    "maximum model length",
    "maximum prompt length",
    "range of input length",
    "reduce the length of the messages",
    "request_too_large",
    "too many tokens",
];

/// Most wordings name the prompt or its limit, and say close by that it is exceeded.
static EXCEEDED: LazyLock<Regex> = LazyLock::new(|| {
    let subject = "context|prompt|input (?:is|length|tokens)|token limit|(?:decoded|request) body";
    let excess = "exceed|too (?:long|large|big)|(?:longer|larger|greater) than";
    pattern(&format!("(?:{subject})[^.]{{0,60}}(?:{excess})|(?:{excess})[^.]{{0,60}}(?:{subject})"))
});

static STATED_WINDOW: LazyLock<Regex> = LazyLock::new(|| {
    let before = [
        r"(?:context|prompt|model) (?:length|size) (?:is |of |\()",
        r"tokens > ",
        r"tokens allowed \(?",
        r"allowed input length of ",
        r"the limit of ",
        r"token limit: ",
        r"should be \[1, ",
        r"for model with ",
    ];
    pattern(&format!("(?:{})([0-9]+(?:,[0-9]{{3}})*)", before.join("|")))
});

pub fn is_said_in(message: &str) -> bool {
    // These two mention the same words, and mean a timeout and the limit on the reply.
    let message = message.replace("context deadline", "").replace("output token limit", "");
    PHRASES.iter().any(|phrase| message.contains(phrase)) || EXCEEDED.is_match(&message)
}

pub fn stated_window(message: &str) -> Option<u64> {
    STATED_WINDOW.captures(message)?[1].replace(',', "").parse().ok()
}

/// Ollama cuts a long prompt down to its window, or to half of it, and says so only by its count of
/// what it has `read`. That count is then far below ours, or it fills a window of a usual size.
pub fn was_truncated(read: u64, sent: u64) -> bool {
    const SMALLEST_WINDOW: u64 = 1_000;
    const SLACK: u64 = 8;
    if !(SMALLEST_WINDOW..=u64::from(u32::MAX)).contains(&read) {
        return false;
    }
    let near_power_of_two = (read - SLACK).next_power_of_two() <= read + SLACK;
    let fills_round_window = [1_000, 1_024].iter().any(|unit| (unit - read % unit) % unit <= SLACK);
    read < sent / 4 * 3 || fills_round_window || near_power_of_two
}
