//! Secrets that are part of an address.

use std::ops::Range;

use super::values::{JUDGED_BYTES, is_placeholder, looks_generated, run, run_before};
use crate::text;

/// Whoever knows the rest of such an address can post to it.
pub const WEBHOOKS: [&str; 4] =
    ["hooks.slack.com/", "/api/webhooks/", ".office.com/webhookb2/", "hooks.zapier.com/hooks/"];

/// The password in `scheme://user:password@host`, or a token in the user's place.
pub fn in_user_info(text: &str, keyword: Range<usize>) -> Vec<&str> {
    let rest = text::head(&text[keyword.end..], 4 * JUDGED_BYTES);
    let address = rest.split(|c: char| c.is_whitespace() || "\"'`\\".contains(c)).next().unwrap_or_default();
    let user = run(address, "_-.%+~@${}");
    let secret = match address[user.len()..].strip_prefix(':') {
        Some(rest) if rest.contains('@') && !starts_with_port(rest) => password_before_host(rest),
        _ => user.split_once('@').map(|(token, _)| token).filter(|token| looks_generated(token, 20)),
    };
    Vec::from_iter(secret.filter(|secret| !is_placeholder(secret)))
}

fn starts_with_port(text: &str) -> bool {
    let port = run(text, "");
    (port.parse::<u16>().is_ok() || port.is_empty()) && text[port.len()..].starts_with(['/', '?', ','])
}

/// People leave `@` and `/` in a password as they are, so it ends at the last `@` before the host's path.
fn password_before_host(text: &str) -> Option<&str> {
    let first = text.find('@')?;
    let host_end = text[first..].find(['/', ',']).map_or(text.len(), |at| first + at);
    text[..host_end].rsplit_once('@').map(|(password, _)| password)
}

/// `user:password@tcp(host)` of Go's MySQL driver, and `jdbc:oracle:thin:user/password@host`.
pub fn in_database_address(text: &str, keyword: Range<usize>) -> Vec<&str> {
    const SYMBOLS: &str = "_-.:!#$%^&*+~{}";
    let password = if text[keyword.start..].starts_with('@') {
        run_before(&text[..keyword.start], "_-.:!#$%^&*+~{}@").split_once(':').map(|(_, password)| password)
    } else {
        let rest = text::head(&text[keyword.end..], JUDGED_BYTES);
        let after_user = rest[run(rest, SYMBOLS).len()..].strip_prefix('/');
        after_user.and_then(|rest| password_before_host(rest.split(char::is_whitespace).next()?))
    };
    Vec::from_iter(password.filter(|password| !is_placeholder(password)))
}

pub fn in_webhook(text: &str, keyword: Range<usize>) -> Vec<&str> {
    let path = run(text::head(&text[keyword.end..], 2 * JUDGED_BYTES), "_-/@");
    let has_token = path.split('/').any(|part| looks_generated(part, 16));
    Vec::from_iter(has_token.then_some(path))
}
