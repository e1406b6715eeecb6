//! Passwords among the arguments of programs whose flags do not name them, such as `mysql -p…`.

use std::ops::Range;

use super::values::{Value, is_placeholder, looks_generated, run, run_before};
use crate::text;

/// A password further from its program than this is not looked for.
const COMMAND_BYTES: usize = 1_000;

#[derive(Clone, Copy)]
enum PasswordPosition {
    /// The argument after one of these flags, or the rest of the flag's own.
    After(&'static [&'static str]),
    /// Only the rest of the flag's own argument. By itself the flag makes the program ask.
    JoinedTo(&'static str),
    /// As `After`, where the argument is a user's name, this sign and the password.
    AfterUser(&'static [&'static str], char),
    /// The last argument, if this flag is given.
    LastWith(&'static str),
    First,
    /// What `echo` or `printf` pipes into the command.
    Piped,
}

/// A name also stands for the programs that begin with it, such as `mysqldump`.
const PROGRAMS: [(&str, PasswordPosition); 23] = [
    ("curl", PasswordPosition::AfterUser(&["--user", "--proxy-user", "-u", "-U"], ':')),
    ("smbclient", PasswordPosition::AfterUser(&["--user", "-U"], '%')),
    ("mysql", PasswordPosition::JoinedTo("-p")),
    ("mariadb", PasswordPosition::JoinedTo("-p")),
    ("7z a", PasswordPosition::JoinedTo("-p")),
    ("7z x", PasswordPosition::JoinedTo("-p")),
    ("sshpass", PasswordPosition::After(&["-p"])),
    (" login", PasswordPosition::After(&["-p"])),
    ("mongo", PasswordPosition::After(&["-p"])),
    ("redis-cli", PasswordPosition::After(&["-a"])),
    ("sqlcmd", PasswordPosition::After(&["-P"])),
    ("mosquitto_", PasswordPosition::After(&["-P"])),
    ("ldap", PasswordPosition::After(&["-w"])),
    ("zip", PasswordPosition::After(&["-P"])),
    ("unzip", PasswordPosition::After(&["-P"])),
    ("ssh-keygen", PasswordPosition::After(&["-N", "-P"])),
    ("openssl enc", PasswordPosition::After(&["-k"])),
    ("htpasswd", PasswordPosition::LastWith("b")),
    ("ConvertTo-SecureString", PasswordPosition::First),
    ("--password-stdin", PasswordPosition::Piped),
    ("--with-token", PasswordPosition::Piped),
    ("sudo -S", PasswordPosition::Piped),
    ("chpasswd", PasswordPosition::Piped),
];

pub fn keywords() -> impl Iterator<Item = &'static str> {
    PROGRAMS.iter().map(|(name, _)| *name)
}

pub fn in_arguments(text: &str, keyword: Range<usize>) -> Vec<&str> {
    let (before, name) = (&text[..keyword.start], &text[keyword.clone()]);
    let Some((_, place)) = PROGRAMS.iter().find(|(program, _)| *program == name) else { return Vec::new() };
    let rest = text::head(&text[keyword.end..], COMMAND_BYTES);
    let rest = &rest[run(rest, "-.").len()..];
    let is_program = name.starts_with(' ') || run_before(before, "").is_empty();
    let mut arguments = arguments(rest);
    let secret = match *place {
        _ if !is_program => None,
        PasswordPosition::Piped => piped_text(before),
        _ if !rest.starts_with(' ') => None,
        // `docker run mongo -p 27017:27017` publishes a port.
        PasswordPosition::After(flags) => {
            after_flag(arguments, flags).filter(|value| !is_port_mapping(value) && !value.starts_with('-'))
        }
        PasswordPosition::JoinedTo(flag) => arguments
            .find_map(|argument| argument.strip_prefix(flag))
            .map(unquoted)
            .filter(|value| !is_port_mapping(value)),
        PasswordPosition::AfterUser(flags, sign) => {
            match after_flag(arguments, flags).and_then(|pair| pair.split_once(sign)) {
                Some((token, "")) => looks_generated(token, 16).then_some(token),
                pair => pair.map(|(_, password)| unquoted(password)),
            }
        }
        PasswordPosition::LastWith(letter) => {
            let has_flag = arguments.any(|argument| argument.starts_with('-') && argument.contains(letter));
            arguments.last().filter(|_| has_flag).map(unquoted)
        }
        PasswordPosition::First => arguments.find(|argument| !argument.starts_with('-')).map(unquoted),
    };
    Vec::from_iter(secret.filter(|secret| !is_placeholder(secret)))
}

/// The arguments with their quotes, up to the end of the command.
fn arguments(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches([' ', '\t']);
        while let Some(next_line) = rest.strip_prefix("\\\n").or_else(|| rest.strip_prefix("\\\r\n")) {
            rest = next_line.trim_start_matches([' ', '\t']);
        }
        let mut quote = None;
        let end = rest.find(|character: char| {
            match quote {
                None if matches!(character, '"' | '\'') => quote = Some(character),
                Some(open) if open == character => quote = None,
                _ => {}
            }
            matches!(character, '\n' | '\r') || (quote.is_none() && (character.is_whitespace() || character == '`'))
        });
        let argument;
        (argument, rest) = rest.split_at(end.unwrap_or(rest.len()));
        (!matches!(argument, "" | "|" | "||" | "&&" | ";" | ">" | "<")).then_some(argument)
    })
}

fn after_flag<'a>(mut arguments: impl Iterator<Item = &'a str>, flags: &[&str]) -> Option<&'a str> {
    let joined = arguments.find_map(|argument| {
        let (flag, rest) = flags.iter().find_map(|flag| Some((flag, argument.strip_prefix(flag)?)))?;
        if flag.starts_with("--") && !rest.is_empty() { rest.strip_prefix('=') } else { Some(rest) }
    })?;
    if joined.is_empty() { arguments.next().map(unquoted) } else { Some(unquoted(joined)) }
}

/// Without its own quotes, or without the end of the string that the whole command stands in.
fn unquoted(argument: &str) -> &str {
    if argument.starts_with(['"', '\'', '\\']) {
        Value::whole(argument).text
    } else {
        argument.split(['"', '\'', '\\']).next().unwrap_or_default().trim_end_matches(';')
    }
}

fn is_port_mapping(value: &str) -> bool {
    value.contains(':') && value.chars().all(|c| c.is_ascii_digit() || ":.".contains(c))
}

fn piped_text(before: &str) -> Option<&str> {
    let line = text::tail(before, COMMAND_BYTES).rsplit('\n').next()?;
    let (source, _) = line.rsplit_once('|')?;
    let (_, echoed) = source.rsplit_once("echo ").or_else(|| source.rsplit_once("printf "))?;
    arguments(echoed).last().map(unquoted)
}
