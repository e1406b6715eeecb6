//! Reads a value out of text, and tells what it looks like.

use crate::text::{self, is_one_of};

/// A value is judged by this much of its start, so that a text full of keywords takes no quadratic time.
pub const JUDGED_BYTES: usize = 256;

/// What stands in settings and sentences where a password could.
const ORDINARY_WORDS: &str = "true false null none undefined string text bytes boolean number required optional empty \
    unset missing invalid incorrect wrong hidden masked redacted enabled disabled default include omit inherit write read";

#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
    /// All that follows the value and its closing quote.
    pub after: &'a str,
}

impl<'a> Value<'a> {
    /// The value that `text` begins with, as far as it takes to judge it.
    pub fn start_of(text: &'a str) -> Self {
        Self::read(text, JUDGED_BYTES)
    }

    /// The value that `text` begins with, however long it is.
    pub fn whole(text: &'a str) -> Self {
        Self::read(text, usize::MAX)
    }

    fn read(text: &'a str, limit: usize) -> Self {
        let Some(quote) = opening_quote(text) else { return Self::unquoted(text, limit) };
        let inside = &text[quote.len()..];
        let mut is_escaped = false;
        for (at, character) in text::head(inside, limit).char_indices().take_while(|(_, c)| *c != '\n') {
            if !is_escaped && inside[at..].starts_with(quote) {
                return Self { text: &inside[..at], is_quoted: true, after: &inside[at + quote.len()..] };
            }
            is_escaped = !is_escaped && character == '\\';
        }
        Self::unquoted(inside, limit)
    }

    fn unquoted(text: &'a str, limit: usize) -> Self {
        let head = text::head(text, limit);
        let ends_value = |&(at, character): &(usize, char)| match character {
            '"' | '\'' | '`' | '\\' => true,
            ';' | '&' | ',' => starts_next_field(&text[at + 1..]),
            '<' => text[at..].starts_with("</"),
            // Chinese, Japanese and Korean go on after a value without a space.
            _ => !(character.is_ascii_graphic() || (character.is_alphabetic() && character < '\u{2e80}')),
        };
        let end = head.char_indices().find(ends_value).map_or(head.len(), |(at, _)| at);
        let value = head[..end].trim_end_matches(['.', ',', ';', ':', ')', ']', '}']);
        Self { text: value, is_quoted: false, after: &text[value.len()..] }
    }

    pub fn ends_line(&self) -> bool {
        let after = text::head(self.after, JUDGED_BYTES).trim_start_matches([' ', '\t']);
        after.is_empty() || after.starts_with(['\r', '\n', '#']) || after.starts_with("\\n")
    }
}

pub fn opening_quote(text: &str) -> Option<&'static str> {
    ["\"", "'", "`", "\\\""].into_iter().find(|quote| text.starts_with(quote))
}

/// Whether the `;`, `&` or `,` before `text` parts two fields, as in `Password=x;Encrypt=true`, and is no part of a value.
fn starts_next_field(text: &str) -> bool {
    let name = run(text::head(text, 40), "_-.");
    (name.is_empty() && text.starts_with('&')) || (!name.is_empty() && text[name.len()..].starts_with(['=', ':']))
}

/// The letters, digits and `others` that `text` begins with.
pub fn run<'a>(text: &'a str, others: &str) -> &'a str {
    &text[..text.bytes().take_while(|byte| belongs(*byte, others)).count()]
}

/// The letters, digits and `others` that `text` ends with, without the end of an escape such as `\n` or `%3D`.
pub fn run_before<'a>(text: &'a str, others: &str) -> &'a str {
    let length = text.bytes().rev().take(JUDGED_BYTES).take_while(|byte| belongs(*byte, others)).count();
    let (before, run) = text.split_at(text.len() - length);
    match (before.as_bytes(), run.as_bytes()) {
        ([.., b'\\'], [b'n' | b'r' | b't', ..]) => &run[1..],
        ([.., b'%'], [b'0'..=b'7', second, ..]) if second.is_ascii_hexdigit() => &run[2..],
        _ => run,
    }
}

fn belongs(byte: u8, others: &str) -> bool {
    byte.is_ascii_alphanumeric() || others.bytes().any(|other| other == byte)
}

/// The words and numbers of an identifier in any style: `AWSSecret_key2` has `AWS`, `Secret`, `key` and `2`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let count = |from: usize, fits: fn(&u8) -> bool| bytes[from..].iter().take_while(|byte| fits(byte)).count();
        let length = match count(0, u8::is_ascii_uppercase) {
            _ if bytes.first()?.is_ascii_digit() => count(0, u8::is_ascii_digit),
            capitals @ (0 | 1) => capitals + count(capitals, u8::is_ascii_lowercase),
            capitals => capitals - usize::from(bytes.get(capitals).is_some_and(u8::is_ascii_lowercase)),
        };
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    })
}

/// Whether `text` has at least `least` letters and digits that a program drew at random. An identifier differs in that
/// its words are longer and can be pronounced.
pub fn looks_generated(text: &str, least: usize) -> bool {
    let text = text::head(text, JUDGED_BYTES);
    let longest_run = text.split(|c: char| !c.is_ascii_alphanumeric()).map(str::len).max().unwrap_or(0);
    if text.len() < least || longest_run < 8 {
        return false;
    }
    let (mut length, mut count, mut letters, mut pronounceable) = (0, 0, 0, 0);
    for word in words(text) {
        (length, count) = (length + word.len(), count + 1);
        letters += if word.starts_with(|c: char| c.is_ascii_digit()) { 0 } else { word.len() };
        pronounceable += if is_pronounceable(word) { word.len() } else { 0 };
    }
    let has_many_numbers = longest_run >= 16 && words(text).filter(|word| has_digit(word)).count() >= 3;
    let has_short_words = count * 3 > length && pronounceable * 4 < length * 3;
    length >= least && letters * 7 >= length && (has_many_numbers || has_short_words || pronounceable * 2 < length)
}

fn is_pronounceable(word: &str) -> bool {
    let consonants = word.split(|c: char| matches!(c.to_ascii_lowercase(), 'a' | 'e' | 'i' | 'o' | 'u' | 'y'));
    word.len() >= 3 && consonants.map(str::len).all(|length| length < word.len().min(5))
}

pub fn has_both_cases(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_lowercase()) && text.contains(|c: char| c.is_ascii_uppercase())
}

pub fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// A variable or a template's field, such as `$DB_PASS`, `${{ secrets.KEY }}`, `%s` and `<password>`, or our own mask.
pub fn is_reference(text: &str) -> bool {
    let is_variable = |name: &str| {
        let word = run(name, "_");
        let is_whole = word.len() == name.len() || name[word.len()..].starts_with(['.', ':', '-', '[', '%', '/', '$']);
        !word.is_empty()
            && is_whole
            && (word.contains('_') || !(has_digit(word) && has_both_cases(word)))
            && !word.split('_').any(|part| part.len() >= 24 && has_digit(part))
    };
    ["${", "$(", "#{", "%(", "{", "<", "["].iter().any(|start| text.starts_with(start))
        || text.strip_prefix(['$', '%']).is_some_and(is_variable)
}

/// What documents, logs and settings put where a secret would stand.
pub fn is_placeholder(text: &str) -> bool {
    is_reference(text)
        || text.chars().all(|c| !c.is_alphanumeric() || c.eq_ignore_ascii_case(&'x'))
        || ["/", "./", "../", "~/", "--"].iter().any(|start| text.starts_with(start))
        || ["...", "…", "***", "://"].iter().any(|part| text.contains(part))
        || is_one_of(text, ORDINARY_WORDS)
        || words(text).any(|word| is_one_of(word, "your placeholder"))
}

/// A call, an element, a member or a generic type, such as `read(file)`, `args[1]`, `self.key2` and `Option<Key>`.
pub fn is_expression(text: &str) -> bool {
    let text = text.trim_start_matches(['&', '*', '!', '(']);
    let name = run(text, "_");
    let rest = &text[name.len()..];
    let is_member = [".", "?.", "!.", "::", "->"].iter().any(|sign| {
        rest.strip_prefix(sign).is_some_and(|member| member.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'))
    });
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && (is_member || rest.starts_with(['(', '[', '<', '{']) || rest.starts_with("!("))
        && !looks_generated(run(text, "_.-"), 20)
}
