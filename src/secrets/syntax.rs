//! What leads from a name to its value, in the languages and formats that conversations hold.

use super::names::{Name, SecretKind};
use super::values::{JUDGED_BYTES, Value, has_digit, opening_quote, run, words};
use crate::text::{self, is_one_of};

/// How sure the syntax makes it that what follows the name is its value, and is data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// `NAME=value`, `--name value` and `<name>value`, where even a bare word is data.
    Data,
    /// `name = value` and `name: value`, where a bare word may be code.
    Assignment,
    /// A space, a comma or a verb, after which anything may follow.
    Sentence,
}

/// The text from the value on, and the syntax that leads to it.
pub fn value_start<'a>(name: &Name<'a>) -> Option<(Syntax, &'a str)> {
    let closed = without_any(name.after, &["\\\"", "\"", "'", "`", "**"]);
    let is_quoted = closed.len() < name.after.len();
    let closed = without_any(closed, &["]"]);
    let rest = without_spaces(closed);
    let is_tight = rest.len() == name.after.len();

    if let Some(value) = value_field(closed) {
        return Some((Syntax::Data, value));
    }
    if let Some(value) = name.after.strip_prefix('>').filter(|_| name.before.ends_with('<')) {
        return Some((Syntax::Data, value));
    }
    if let Some(value) = name.after.strip_prefix('(') {
        let is_setter = words(name.text).next().is_some_and(|verb| is_one_of(verb, "set with"));
        return opening_quote(value).filter(|_| is_setter).map(|_| (Syntax::Assignment, value));
    }
    if rest.starts_with("==") || rest.starts_with("::") {
        return None;
    }
    if let Some(value) = [":=", "=>", "=", ":", "：", "%3D", "||", "??"].iter().find_map(|sign| rest.strip_prefix(sign))
    {
        let is_variable = name.is_in_capitals() || name.is_flag() || name.before.ends_with(['?', '&', ';']);
        // OpenSSL takes `-passin pass:word`.
        let is_openssl_argument =
            name.text == "pass" && is_tight && !value.starts_with(' ') && name.before.ends_with(' ');
        if (is_tight && rest.starts_with('=') && is_variable) || is_openssl_argument {
            return Some((Syntax::Data, value));
        }
        return Some(after_sign(name, without_spaces(without_any(value, &["** "]))));
    }
    if let Some(value) = rest.strip_prefix(',').map(without_spaces).filter(|_| is_quoted) {
        let is_argument =
            name.is_flag() || (name.is_in_capitals() && name.before.trim_end_matches(['"', '\'']).ends_with('('));
        return opening_quote(value).map(|_| (if is_argument { Syntax::Assignment } else { Syntax::Sentence }, value));
    }
    if let Some(value) =
        ["is ", "is: ", "ist ", "est ", "es ", "是", "は", "는"].iter().find_map(|verb| rest.strip_prefix(verb))
    {
        let value = without_spaces(value);
        return Some((if value.starts_with(['"', '\'']) { Syntax::Assignment } else { Syntax::Sentence }, value));
    }
    if is_tight || is_quoted {
        return None;
    }
    let rest = without_any(rest, &["--body ", "| "]);
    let is_statement = rest.starts_with(['"', '\''])
        && name.text.contains(|c: char| c.is_ascii_uppercase())
        && (name.kind == SecretKind::Password || words(name.text).count() > 1);
    // A line of a Dockerfile, of `redis.conf` or of `.netrc`.
    let is_directive = name.before.ends_with("ENV ")
        || (is_one_of(name.text, "requirepass masterauth") && Value::start_of(rest).ends_line())
        || text::tail(name.before, 80).split_whitespace().nth_back(1) == Some("login")
            && Value::start_of(rest).ends_line();
    // The help of a program names a flag's value in capitals.
    let is_argument = name.is_flag()
        && (opening_quote(rest).is_some() || run(rest, "_").contains(|c: char| !c.is_ascii_uppercase() && c != '_'));
    Some((if is_statement || is_directive || is_argument { Syntax::Data } else { Syntax::Sentence }, rest))
}

/// Passes over what may stand between the sign and the secret.
fn after_sign<'a>(name: &Name, rest: &'a str) -> (Syntax, &'a str) {
    let inside = opening_quote(rest).map_or(rest, |quote| &rest[quote.len()..]);
    let first = run(text::head(inside, 40), "_&'<>?");
    if words(name.text).any(|word| is_one_of(word, "authorization"))
        && inside[first.len()..].starts_with(' ')
        && !has_digit(first)
    {
        // The first word names the scheme, such as `Basic`.
        let syntax = if is_one_of(first, "basic token") { Syntax::Data } else { Syntax::Sentence };
        return (syntax, without_spaces(&inside[first.len()..]));
    }
    // The second of a pair, as in `auth=("user", "…")`.
    if let Some(user) = rest.strip_prefix('(').map(Value::start_of).filter(|user| user.is_quoted && name.text == "auth")
    {
        return (Syntax::Assignment, without_spaces(without_any(user.after, &[","])));
    }
    // A type, as in `password: str = "…"`.
    let after_type = rest.strip_prefix(first).and_then(|rest| rest.strip_prefix(" = "));
    (Syntax::Assignment, after_type.filter(|value| opening_quote(value).is_some()).unwrap_or(rest))
}

/// The value of a pair such as `name: DB_PASSWORD` and `value: …`, in YAML, JSON or XML. `text` follows the name.
fn value_field(text: &str) -> Option<&str> {
    let gap = text::head(text, 80);
    let gap = gap.len()
        - gap.trim_start_matches(|c: char| c.is_whitespace() || ",\"+-→".contains(c) || c.is_ascii_digit()).len();
    let rest = text[gap..]
        .strip_prefix("value")
        .filter(|_| text[..gap].contains(['\n', '"']) || text.starts_with(" value=\""))?;
    let value = without_spaces(without_any(rest, &["\""]).strip_prefix([':', '='])?);
    (opening_quote(value).is_some() || Value::start_of(value).ends_line()).then_some(value)
}

pub fn without_spaces(text: &str) -> &str {
    &text[text.bytes().take(JUDGED_BYTES).take_while(|byte| matches!(byte, b' ' | b'\t')).count()..]
}

/// `text` without the first of `starts` that it begins with.
pub fn without_any<'a>(text: &'a str, starts: &[&str]) -> &'a str {
    starts.iter().find_map(|start| text.strip_prefix(start)).unwrap_or(text)
}
