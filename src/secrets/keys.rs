//! Keys that show what they are by their own shape.

use std::ops::Range;

use super::values::{JUDGED_BYTES, has_both_cases, has_digit, looks_generated, run, run_before};
use crate::text;

/// What stands inside the keys of many issuers, as in `acme_live_…` and `github_pat_…`.
pub const MARKS: [&str; 12] =
    ["-us", "_secret_", "_live_", "_test_", "_pat_", "_api_", "_key_", "_sk_", "_tok_", "8Q~", ".atlasv1.", ":AA"];

/// How the keys of well-known issuers begin.
pub fn prefixes() -> impl Iterator<Item = &'static str> {
    include_str!("prefixes.txt").split_ascii_whitespace()
}

pub fn after_prefix(text: &str, keyword: Range<usize>) -> Vec<&str> {
    let (prefix, start) = (&text[keyword.clone()], text::head(&text[keyword.start..], JUDGED_BYTES));
    if !run_before(&text[..keyword.start], "").is_empty() {
        return Vec::new();
    }
    let others = match prefix {
        "eyJ" | "SG." | "ya29." => "_-.",
        "sntrys_" | "glc_" | "fm2_" | "ABSK" => "_-+/=",
        _ => "_-",
    };
    let body = run(&start[prefix.len()..], others);
    let is_key = match prefix {
        // Without a dot this is any JSON object in base64, and no signed token.
        "eyJ" | "SG." => body.len() >= 17 && body.trim_end_matches('.').contains('.'),
        // These also begin ordinary names, which may end in a hash.
        "key-" | "key_" | "secret_" | "ops_" | "dapi" => run(body, "").len() >= 32 && has_digit(body),
        _ => body.len() >= 16 && (is_no_name(body) || looks_generated(body, 14)),
    };
    if !is_key {
        return Vec::new();
    }
    let end = keyword.end + run(&text[keyword.end..], others).trim_end_matches('.').len();
    // An AWS key's id and its secret stand side by side in the file that the console hands out.
    let next = text[end..].strip_prefix([',', ':', ' ', '\t']).map(|rest| run(text::head(rest, JUDGED_BYTES), "+/"));
    let partner = next.filter(|next| prefix == "AKIA" && next.len() == 40 && has_both_cases(next));
    [&text[keyword.start..end]].into_iter().chain(partner).collect()
}

/// Unlike the names that begin as keys do, such as `npm_config_cache_folder` and `sk-learn-pipeline-demo`.
fn is_no_name(body: &str) -> bool {
    body.split(['_', '-', '.']).any(|part| part.len() >= 16)
        || (has_digit(body) && has_both_cases(body))
        || body.bytes().filter(u8::is_ascii_digit).count() >= 8
}

pub fn around_mark(text: &str, keyword: Range<usize>) -> Vec<&str> {
    let (before, mark, after) = (&text[..keyword.start], &text[keyword.clone()], &text[keyword.end..]);
    let (issuer, others) = match mark {
        "8Q~" => (run_before(before, "_-.~"), "_-.~"),
        _ => (run_before(before, ""), "_-"),
    };
    let body = run(text::head(after, JUDGED_BYTES), others);
    let is_key = match mark {
        // Mailchimp's keys, Microsoft Entra's client secrets and Telegram's bot tokens.
        "-us" => issuer.len() == 32 && body.parse::<u8>().is_ok(),
        "8Q~" => body.len() >= 30,
        ":AA" => issuer.trim_start_matches("bot").parse::<u64>().is_ok() && body.len() >= 30,
        // A publishable key is meant to be seen.
        _ => {
            !matches!(issuer, "" | "pk")
                && looks_generated(body, 20)
                && (has_both_cases(body) || run(body, "").len() >= 32)
        }
    };
    Vec::from_iter(is_key.then(|| &text[keyword.start - issuer.len()..keyword.end + run(after, others).len()]))
}

/// A key whose end was cut off is still a key, so the closing line is optional.
pub fn pem_body(text: &str, keyword: Range<usize>) -> Vec<&str> {
    let label = run(text::head(&text[keyword.end..], 40), " ");
    let rest = text[keyword.end + label.len()..].strip_prefix("-----").filter(|_| label.contains("PRIVATE KEY"));
    let Some(rest) = rest else { return Vec::new() };
    // Between the lines there may be line numbers, the signs of a diff or a quotation, and the quotes of source code.
    let ends_body = |&(at, character): &(usize, char)| match character {
        '-' => rest[at..].starts_with("--"),
        _ => {
            !(character.is_ascii_alphanumeric() || character.is_whitespace() || "+/=\\:,.|_>#\"'→".contains(character))
        }
    };
    let end = rest.char_indices().find(ends_body).map_or(rest.len(), |(at, _)| at);
    let body = rest[..end].trim_end_matches(|c: char| c.is_whitespace() || "\"',".contains(c));
    let has_data = body.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| part.len() >= 16);
    Vec::from_iter(has_data.then_some(body))
}

/// A PuTTY key says how many private lines follow. The line after them holds a hash of those.
pub fn putty_body(text: &str, keyword: Range<usize>) -> Vec<&str> {
    let mut lines = text::head(&text[keyword.end..], 64 * JUDGED_BYTES).lines();
    let count = lines.next().and_then(|count| count.trim().parse::<u8>().ok());
    lines
        .take(count.map_or(0, |count| usize::from(count) + 1))
        .map(|line| line.trim_start_matches("Private-MAC: "))
        .filter(|line| !line.is_empty())
        .collect()
}
