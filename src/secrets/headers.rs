//! Secrets in the HTTP headers that do not name them.

use std::ops::Range;

use super::values::{JUDGED_BYTES, has_digit, is_placeholder, looks_generated, run};
use crate::text;

pub fn after_bearer(text: &str, keyword: Range<usize>) -> Vec<&str> {
    let token = |text| run(text, "_-.~+/=|").trim_end_matches('.');
    let start = token(text::head(&text[keyword.end..], JUDGED_BYTES));
    let is_token = looks_generated(start, 12) || (start.len() >= 12 && has_digit(start) && !is_placeholder(start));
    Vec::from_iter(is_token.then(|| token(&text[keyword.end..])))
}

/// Any random value of a `Cookie` or `Set-Cookie` header may be what signs its user in.
pub fn in_cookies(text: &str, keyword: Range<usize>) -> Vec<&str> {
    let mut secrets = Vec::new();
    let mut rest = &text[keyword.end..];
    while let Some(value) = rest[run(rest, "_-.").len()..].strip_prefix('=') {
        let value = run(value, "_-.~+/=%|");
        secrets.extend(looks_generated(value, 12).then_some(value));
        let Some(next) = rest[run(rest, "_-.").len() + 1 + value.len()..].strip_prefix(';') else { break };
        rest = next.trim_start_matches(' ');
    }
    secrets
}
