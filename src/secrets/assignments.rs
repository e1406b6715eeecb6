//! Secrets that are given to a name: in settings, source code, headers, flags and sentences.

use std::ops::Range;

use super::names::{Name, SecretKind, secret_kind};
use super::syntax::{Syntax, value_start, without_any, without_spaces};
use super::values::{
    Value, has_both_cases, has_digit, is_expression, is_placeholder, is_reference, looks_generated, run, run_before,
    words,
};
use crate::text::{self, is_one_of};

/// A name is read this far to each side of its keyword.
const NAME_BYTES: usize = 40;
/// How far a sentence is followed from the name to the secret, as in "the key for the staging server is …".
const WORDS_TO_THE_VALUE: usize = 7;

pub fn after_name(text: &str, keyword: Range<usize>) -> Vec<&str> {
    let start = keyword.start - run_before(text::tail(&text[..keyword.start], NAME_BYTES), "_-").len();
    let end = keyword.end + run(text::head(&text[keyword.end..], NAME_BYTES), "_-").len();
    if end - keyword.start > NAME_BYTES {
        return Vec::new();
    }
    let Some(kind) = secret_kind(&text[start..end]) else { return Vec::new() };
    secret_of(&Name { text: &text[start..end], kind, before: &text[..start], after: &text[end..] })
}

pub fn after_phrase(text: &str, keyword: Range<usize>) -> Vec<&str> {
    let (before, after) = (&text[..keyword.start], &text[keyword.end..]);
    secret_of(&Name { text: &text[keyword], kind: SecretKind::Password, before, after })
}

fn secret_of<'a>(name: &Name<'a>) -> Vec<&'a str> {
    let assigned = value_start(name).filter(|(syntax, rest)| holds(name, *syntax, Value::start_of(rest)));
    let rest = assigned.map(|(_, rest)| rest).or_else(|| later_in_sentence(name));
    Vec::from_iter(rest.map(|rest| Value::whole(rest).text))
}

/// Whether `value` is the secret that `name` announces. The surer the name and the syntax, the less the value must show.
fn holds(name: &Name, syntax: Syntax, value: Value) -> bool {
    let text = value.text;
    let is_data = syntax == Syntax::Data || (syntax == Syntax::Assignment && value.is_quoted);
    if text.len() < 4 || is_between_strings(value) || is_reference(text) || (!is_data && is_expression(text)) {
        return false;
    }
    let is_path = text.contains("://")
        || is_file(text)
        || (syntax == Syntax::Sentence && text.contains('/') && !has_both_cases(text));
    if !is_path
        && !text.contains(' ')
        && (looks_generated(text, 16) || (is_long_with_digit(text) && !is_in_code(value)))
    {
        let may_be_commit = syntax == Syntax::Sentence && !has_both_cases(text) && text.len() != 32;
        return !(may_be_commit && name.kind == SecretKind::Possible);
    }
    if is_placeholder(text) || is_repeated_by(name, text) {
        return false;
    }
    let is_variable = syntax == Syntax::Data && name.is_in_capitals();
    match name.kind {
        SecretKind::Possible if is_one_of(name.text, "auth") => {
            is_data && text.len() >= 8 && is_no_word(text) && !text.contains(' ')
        }
        SecretKind::Possible => is_variable && looks_generated(text, 8),
        SecretKind::Token if text.contains(' ') || text.parse::<f64>().is_ok() => false,
        // Base64 can do without digits.
        SecretKind::Token if is_data => text.len() >= 6 && (has_digit(text) || is_variable || text.ends_with('=')),
        SecretKind::Token => syntax == Syntax::Assignment && text.len() >= 12 && has_digit(text) && !is_in_code(value),
        SecretKind::Password | SecretKind::AmbiguousPassword if is_data => !is_message(text),
        SecretKind::Password | SecretKind::AmbiguousPassword => is_unquoted_password(name, syntax, value),
    }
}

fn is_unquoted_password(name: &Name, syntax: Syntax, value: Value) -> bool {
    let text = value.text;
    if syntax == Syntax::Sentence {
        let may_be_verb = name.kind == SecretKind::AmbiguousPassword && words(name.text).count() == 1;
        return !may_be_verb && text.len() >= 6 && is_no_word(text) && !text.contains(['/', '(', '=', ' ']);
    }
    // Test runners print `PASS: TestName1`.
    name.text != "PASS" && !is_in_code(value) && (is_no_word(text) || is_setting(name, value))
}

/// What seemed to open a value closed the string that the name stands in, as in `"Password: " + typed + "!"`.
fn is_between_strings(value: Value) -> bool {
    let joins_strings = value.text.starts_with('+') && (value.text.ends_with('+') || value.after.starts_with(')'));
    joins_strings || value.text.starts_with([' ', ',', ')', ';'])
}

/// A text for the user, such as `"Enter a password"`, and no passphrase.
fn is_message(text: &str) -> bool {
    text.split(' ').count() > 4 || (text.contains(' ') && words(text).any(names_a_secret))
}

/// As in `"password": "Password"` and `apiKey: "OPENAI_API_KEY"`, where the value is a label or a variable's name.
fn is_repeated_by(name: &Name, value: &str) -> bool {
    let is_variable = value.contains('_') && value.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    is_variable || words(value).all(|word| words(name.text).any(|own| own.eq_ignore_ascii_case(word)))
}

/// A bare word is a password only on a line of its own, or in a list of fields such as `user=app password=word`.
fn is_setting(name: &Name, value: Value) -> bool {
    let line_start = text::tail(name.before, 80).rsplit('\n').next().unwrap_or_default();
    let starts_line =
        !line_start.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '.').contains(char::is_alphabetic);
    let is_field = name.after.starts_with('=') && !name.after.starts_with("= ") && !value.after.starts_with([',', ')']);
    let is_word = value.text.chars().all(|c| c.is_lowercase() || c.is_ascii_digit() || c == '-')
        || looks_generated(value.text, 12);
    let may_be_word = name.kind == SecretKind::Password || is_field || words(name.text).count() > 1;
    is_word && may_be_word && (is_field || (starts_line && value.ends_line())) && !words(value.text).any(names_a_secret)
}

/// The text from a secret on that stands some words after its name.
fn later_in_sentence<'a>(name: &Name<'a>) -> Option<&'a str> {
    if !name.after.starts_with([' ', ','])
        || name.text.contains(['_', '-'])
        || is_one_of(name.text, "pass sig signature auth")
    {
        return None;
    }
    let names_its_use = [" for ", " of ", " to ", " on "].iter().any(|word| name.after.starts_with(word));
    let mut rest = name.after;
    for _ in 0..WORDS_TO_THE_VALUE {
        let word = run(text::head(rest, 40), "_-.@");
        rest = &rest[word.len()..];
        let leads_to_value = names_its_use && (word == "is" || rest.starts_with(':'));
        rest = without_spaces(without_any(rest, &[",", ":"]));
        let value = Value::start_of(rest);
        let is_random =
            run(value.text, "+/=") == value.text && has_both_cases(value.text) && looks_generated(value.text, 24);
        if is_random || (leads_to_value && holds(name, Syntax::Sentence, value)) {
            return Some(rest);
        }
        if word.ends_with('.') {
            break;
        }
    }
    None
}

/// An identifier with the punctuation of code after it, such as the type in `secret: Base64String,`.
fn is_in_code(value: Value) -> bool {
    let is_identifier = run(value.text, "_&*") == value.text && value.text.starts_with(|c: char| !c.is_ascii_digit());
    let has_number_inside = !value.text.ends_with(|c: char| c.is_ascii_digit());
    let goes_on =
        value.after.starts_with([',', ';', ')']) || [" {", " |", " }"].iter().any(|code| value.after.starts_with(code));
    is_identifier && goes_on && (has_number_inside || words(value.text).any(names_a_secret))
}

/// What people type when they make a key up, such as `abcdefghij1234567890`, does not look random.
fn is_long_with_digit(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|part| part.len() >= 20 && has_digit(part) && part.contains(char::is_alphabetic))
}

/// Letters with a digit or a symbol among them, as a password has and a word of a sentence has not.
fn is_no_word(text: &str) -> bool {
    let has_symbol =
        text.trim_end_matches(['!', '?']).trim_matches('*').contains(['!', '@', '#', '$', '%', '^', '&', '*', '+']);
    text.contains(char::is_alphabetic) && (has_digit(text) || has_symbol)
}

fn is_file(text: &str) -> bool {
    text.contains('/') && text.rsplit_once('.').is_some_and(|(_, ending)| ending.len() <= 5)
}

fn names_a_secret(word: &str) -> bool {
    secret_kind(word).is_some()
}
