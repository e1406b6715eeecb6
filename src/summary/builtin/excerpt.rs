//! The only ways in which conversation text enters a summary. Secrets are masked before any
//! cut, which could hide their shape, and no quoted line can pass for one of ours.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::summary::secrets;
use crate::summary::sections::HEADINGS;
use crate::text::{self, pattern};

/// Longer than any secret, so that one which begins in an excerpt is seen whole.
const MARGIN_BYTES: usize = 4_096;
const SHORT_LISTING_BYTES: usize = 90;

/// The start of `text` on one line.
pub fn line(text: &str, bytes: usize) -> String {
    text::one_line(&secrets::mask(text::head(text, bytes.saturating_mul(2).saturating_add(MARGIN_BYTES))), bytes)
}

pub fn quoted(text: &str, bytes: usize) -> String {
    format!("\"{}\"", line(text, bytes))
}

pub fn code(text: &str, bytes: usize) -> String {
    format!("`{}`", line(text, bytes).replace('`', "'"))
}

/// All of an already masked text, with each further line marked as quoted.
pub fn block(masked: &str) -> String {
    masked
        .split(text::LINE_BREAKS)
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n  > ")
}

/// The start and the end of a long output, masked and without colour codes.
pub fn edges(text: &str, bytes: usize) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;?]*[A-Za-z]"));
    let masked = secrets::mask(text);
    let kept = match masked.len() > 2 * bytes {
        true => Cow::Owned(format!("{}\n{}", text::head(&masked, bytes), text::tail(&masked, bytes))),
        false => masked,
    };
    COLOUR.replace_all(&kept, "").into_owned()
}

/// The lines of an output that say something, and do not imitate a summary.
pub fn data_lines(output: &str) -> impl DoubleEndedIterator<Item = &str> {
    let imitates = |line: &str| HEADINGS.iter().any(|heading| line.contains(heading));
    output.lines().map(str::trim).filter(move |line| line.contains(char::is_alphanumeric) && !imitates(line))
}

/// The lines of Markdown that are neither code nor empty.
pub fn prose_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut fenced = false;
    text.lines().map(str::trim).filter(move |line| {
        let is_fence = line.starts_with("```");
        fenced ^= is_fence;
        !fenced && !is_fence && line.contains(char::is_alphanumeric)
    })
}

/// A reply's prose on one line. Of a long one: its start, and its end, where conclusions stand.
pub fn gist(reply: &str, bytes: usize) -> String {
    let masked = secrets::mask(reply);
    let mut flat = String::new();
    let mut add = |piece: &str| {
        if !flat.is_empty() {
            flat.push_str(if flat.ends_with(['.', ':', '?', '!', '。', ',']) { " " } else { "; " });
        }
        flat.push_str(piece);
    };
    for (index, part) in masked.split("```").enumerate() {
        let listing = part.split_once('\n').map_or(part, |(_language, listing)| listing).trim();
        match index % 2 {
            0 => data_lines(part)
                .for_each(|line| add(&line.trim_start_matches(['#', ' ']).trim_start_matches("- ").replace("**", ""))),
            _ if listing.len() <= SHORT_LISTING_BYTES => add(&format!("`{listing}`")),
            _ => add("[code]"),
        }
    }
    let flat = text::one_line(&without_link_targets(&flat), usize::MAX);
    if flat.len() <= bytes || bytes < 300 {
        return text::clip(&flat, bytes).into_owned();
    }
    let end = text::tail(&flat, bytes / 3);
    let end = end
        .split_once(". ")
        .filter(|(cut, _)| cut.len() < end.len() / 2)
        .or_else(|| end.split_once(' '))
        .map_or(end, |(_, end)| end);
    format!("{} {end}", text::clip(&flat, bytes - end.len()))
}

fn without_link_targets(text: &str) -> Cow<'_, str> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[([^\[\]]+)\]\(/[^() ]*\)"));
    LINK.replace_all(text, "$1")
}

/// Splits after `.`, `!` and `?` where a space follows, and after their full-width forms.
pub fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let ends = |(at, c): &(usize, char)| match c {
            '.' | '!' | '?' => {
                rest[at + 1..].starts_with(' ')
                    && *at > 3
                    && !["e.g", "i.e", " vs", "etc"].iter().any(|short| rest[..*at].ends_with(short))
            }
            _ => matches!(c, '。' | '！' | '？'),
        };
        let end = rest.char_indices().find(ends).map_or(rest.len(), |(at, c)| at + c.len_utf8());
        let (sentence, after) = rest.split_at(end);
        rest = after.trim_start();
        (!sentence.is_empty()).then_some(sentence)
    })
}

/// A remark such as "Let me check the type", which the next step shows anyway.
pub fn only_announces(remark: &str) -> bool {
    sentences(remark.trim()).all(|sentence| {
        ["Let me check", "Let me look", "Let me see", "Let me read", "Let me verify"]
            .iter()
            .any(|opening| sentence.starts_with(opening))
    })
}

pub fn is_question(sentence: &str) -> bool {
    sentence.trim_end_matches(['*', ')', ' ']).ends_with(['?', '？'])
}

/// The questions near the end of a reply.
pub fn closing_questions(reply: &str) -> Vec<&str> {
    const CLOSING_LINES: usize = 10;
    let lines: Vec<&str> = prose_lines(reply).collect();
    let closing = lines.into_iter().rev().take(CLOSING_LINES).rev();
    closing.flat_map(sentences).filter(|sentence| is_question(sentence)).collect()
}
