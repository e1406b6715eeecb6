//! Masks secrets by their shape, or by the name, address or command line that they stand in.
//!
//! One search finds the places that are worth a look, and plain code then reads around each. The scanner crates
//! compile hundreds of patterns when a process starts, which takes longer than a whole compaction.

mod assignments;
mod commands;
mod headers;
mod keys;
mod keywords;
mod names;
#[cfg(test)]
mod samples;
mod syntax;
#[cfg(test)]
mod tests;
mod urls;
mod values;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use self::keywords::{Keyword, Keywords};
use crate::text;

pub const MASK: &str = "[redacted]";
/// Longer than any secret, so that one which begins before a cut is seen whole.
pub const MARGIN_BYTES: usize = 4_096;

/// Given a text and the place of a keyword in it, returns the secrets that belong to that keyword, as parts of the text.
type Rule = for<'a> fn(&'a str, Range<usize>) -> Vec<&'a str>;

static KEYWORDS: LazyLock<Keywords<Rule>> = LazyLock::new(|| {
    let exact: [(Vec<&str>, Rule); 8] = [
        (keys::prefixes().collect(), keys::after_prefix),
        (keys::MARKS.into(), keys::around_mark),
        (vec!["-----BEGIN "], keys::pem_body),
        (vec!["Private-Lines: "], keys::putty_body),
        (vec!["://"], urls::in_user_info),
        (vec!["@tcp(", "jdbc:oracle:"], urls::in_database_address),
        (urls::WEBHOOKS.into(), urls::in_webhook),
        (commands::keywords().collect(), commands::in_arguments),
    ];
    let in_any_case: [(Vec<&str>, Rule); 4] = [
        (names::KEYWORDS.into(), assignments::after_name),
        (names::PASSWORD_PHRASES.into(), assignments::after_phrase),
        (vec!["bearer "], headers::after_bearer),
        (vec!["cookie: "], headers::in_cookies),
    ];
    let mut keywords = Vec::new();
    for (groups, ignores_case) in [(&exact[..], false), (&in_any_case[..], true)] {
        for (texts, rule) in groups {
            keywords.extend(texts.iter().map(|text| Keyword { text, ignores_case, meaning: *rule }));
        }
    }
    Keywords::new(keywords)
});

/// `text` with every secret replaced by [`MASK`].
pub fn mask(text: &str) -> Cow<'_, str> {
    let secrets = find(text);
    if secrets.is_empty() {
        return text.into();
    }
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        masked.extend([&text[copied..secret.start], MASK]);
        copied = secret.end;
    }
    (masked + &text[copied..]).into()
}

/// The start of `text` on one line. It is masked first, since a cut through a secret would hide its shape.
pub fn masked_line(text: &str, bytes: usize) -> String {
    text::one_line(&mask(text::head(text.trim_start(), bytes.saturating_add(MARGIN_BYTES))), bytes)
}

/// Whether a secret may be recognisable only by an earlier line, so that `text` must be masked before it is split.
pub fn may_span_lines(text: &str) -> bool {
    text.contains("PRIVATE KEY")
        || text.contains("Private-Lines: ")
        || (text.contains("- name: ") && text.contains("value: "))
}

/// The places of the secrets, in order, with those that overlap joined.
fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets: Vec<Range<usize>> = Vec::new();
    let mut long_secret = 0..0;
    KEYWORDS.find_all(text, |keyword, rule| {
        // Skipping these keeps the time linear where a long secret is full of keywords.
        if long_secret.contains(&keyword.start) {
            return;
        }
        for secret in rule(text, keyword) {
            let start = secret.as_ptr().addr() - text.as_ptr().addr();
            secrets.push(start..start + secret.len());
            if secret.len() > MARGIN_BYTES {
                long_secret = start..start + secret.len();
            }
        }
    });
    secrets.sort_unstable_by_key(|secret| secret.start);
    secrets.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    secrets
}
