//! Makes conversation text safe to show. Secrets are masked before any cut inside a line, since a
//! cut could hide their shape.

use std::borrow::Cow;

use crate::secrets::{self, MARGIN_BYTES};
use crate::text;

/// Stands before every further line of a quotation, so that none can pass for a line of ours.
pub const QUOTED_LINE_BREAK: &str = "\n  > ";

/// `text` without secrets, and with control characters written out, line breaks among them.
pub fn safe(text: &str) -> Cow<'_, str> {
    let masked = secrets::mask(text);
    if !masked.contains(is_hidden) {
        return masked;
    }
    let mut shown = String::new();
    for character in masked.chars() {
        if is_hidden(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

/// Characters that a terminal obeys, that end a line, or that reorder the text around them.
fn is_hidden(character: char) -> bool {
    (character.is_control() && character != '\t')
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The start of a line, made safe.
pub fn start(line: &str, bytes: usize) -> String {
    text::clip(&safe(text::head(line, bytes.saturating_add(MARGIN_BYTES))), bytes).into_owned()
}

/// The start of `text` on one line, made safe.
pub fn one_line(text: &str, bytes: usize) -> String {
    let text = ready_to_split(text::head(text, bytes.saturating_add(MARGIN_BYTES)));
    let mut joined = String::new();
    for line in lines(&text) {
        if !joined.is_empty() {
            joined.push_str(" ⏎ ");
        }
        joined.push_str(&safe(line.trim_start()));
        if joined.len() > bytes {
            break;
        }
    }
    text::clip(&joined, bytes).into_owned()
}

/// All of `text`, with its indentation.
pub fn block(text: &str) -> String {
    lines(&ready_to_split(text)).map(safe).collect::<Vec<_>>().join(QUOTED_LINE_BREAK)
}

/// The lines that are not blank.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim_end).filter(|line| !line.is_empty())
}

/// A secret that spans lines, such as a private key, must be masked before a text is split.
/// All others are masked later, and only in the lines that are shown.
pub fn ready_to_split(text: &str) -> Cow<'_, str> {
    if secrets::may_span_lines(text) { secrets::mask(text) } else { text.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_a_terminal_obeys_or_that_ends_a_line_is_left() {
        assert_eq!(block("a\x1b[2J\rb\u{2028}## c\r\n\n  d"), "a\\u{1b}[2J\\rb\\u{2028}## c\n  >   d");
    }

    #[test]
    fn a_cut_does_not_hide_a_secret_from_the_mask() {
        let line = ["use ", "ghp_", "q7Zr2LmX9vTb4KpW8nYc3HdF now"].concat();
        assert!((0..line.len()).all(|bytes| !(one_line(&line, bytes) + &start(&line, bytes)).contains("q7")));
    }
}
