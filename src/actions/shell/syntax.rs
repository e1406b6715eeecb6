//! Splits a command line into simple commands.
//!
//! The log rarely says which shell ran a line, so one reading serves POSIX shells and PowerShell.
//! They differ most in the backslash, which is taken for an escape only where no path would have it.

use crate::actions::action::Text;

#[derive(Debug, Default)]
pub struct SimpleCommand<'a> {
    /// The program and its arguments, without quotes.
    pub words: Vec<Text<'a>>,
    pub redirections: Vec<Redirection<'a>>,
    /// The text of its here-document or here-string.
    pub document: Option<&'a str>,
    pub separator: Separator,
}

/// Standard output, sent to a file.
#[derive(Debug)]
pub struct Redirection<'a> {
    pub path: Text<'a>,
    pub appends: bool,
}

/// What follows a simple command.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Separator {
    /// `;`, `&`, a parenthesis or the end of a line.
    #[default]
    Sequence,
    And,
    Or,
    Pipe,
}

pub fn parse(line: &str) -> Vec<SimpleCommand<'_>> {
    let mut parser =
        Parser { rest: line, commands: Vec::new(), current: SimpleCommand::default(), awaited: Vec::new() };
    while !parser.rest.is_empty() {
        parser.step();
    }
    parser.end_command(Separator::Sequence);
    parser.commands
}

struct Parser<'a> {
    rest: &'a str,
    commands: Vec<SimpleCommand<'a>>,
    current: SimpleCommand<'a>,
    /// The here-documents that begin on the next line: each one's command, and the word that ends it.
    awaited: Vec<(usize, Text<'a>)>,
}

impl<'a> Parser<'a> {
    fn step(&mut self) {
        if self.take_any(&[" ", "\t", "\r", "\\\n", "\\\r\n", "`\n", "`\r\n"]) {
            return;
        }
        match self.rest.as_bytes() {
            [b'\n', ..] => {
                self.end_command_at(1, Separator::Sequence);
                self.read_documents();
            }
            [b'#', ..] => self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..],
            [b'&', b'&', ..] => self.end_command_at(2, Separator::And),
            [b'|', b'|', ..] => self.end_command_at(2, Separator::Or),
            [b'|', ..] => self.end_command_at(1, Separator::Pipe),
            // Inside `[[ ]]` these compare.
            [b'>' | b'<', ..] if self.current.words.iter().take(2).any(|word| word == "[[") => {
                self.rest = &self.rest[1..]
            }
            [b'>' | b'<', ..] | [b'0'..=b'9' | b'&' | b'*', b'>', ..] => self.read_redirection(),
            [b';' | b'&' | b'(' | b')', ..] => self.end_command_at(1, Separator::Sequence),
            [b'@', b'\'', b'\r' | b'\n', ..] => self.read_here_string("\n'@"),
            [b'@', b'"', b'\r' | b'\n', ..] => self.read_here_string("\n\"@"),
            _ => {
                let word = self.read_word();
                // The arguments of a call to .NET, as in `[IO.File]::Delete('a')`, stay with it.
                if word.contains("]::") {
                    self.take_any(&["("]);
                }
                self.current.words.push(word);
            }
        }
    }

    fn take_any(&mut self, tokens: &[&str]) -> bool {
        let rest = tokens.iter().find_map(|token| self.rest.strip_prefix(token));
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn end_command_at(&mut self, separator_bytes: usize, separator: Separator) {
        self.rest = &self.rest[separator_bytes..];
        self.end_command(separator);
    }

    fn end_command(&mut self, separator: Separator) {
        let command = std::mem::take(&mut self.current);
        if !command.words.is_empty() || command.document.is_some() || !command.redirections.is_empty() {
            self.commands.push(SimpleCommand { separator, ..command });
        } else if let Some(last) = self.commands.last_mut()
            && separator != Separator::Sequence
        {
            // The operator follows a closing parenthesis.
            last.separator = separator;
        }
    }

    fn read_redirection(&mut self) {
        let is_errors = self.take_any(&["2"]);
        self.rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '&' || c == '*');
        let operators = ["<<<", "<<-", "<<", "<", ">>", ">&", ">|", ">"];
        let operator = operators.into_iter().find(|operator| self.take_any(&[operator]));
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        let target = self.read_word();
        match operator {
            Some("<<" | "<<-") => self.awaited.push((self.commands.len(), target)),
            Some(operator @ (">" | ">>" | ">|")) if !is_errors => {
                self.current.redirections.push(Redirection { path: target, appends: operator == ">>" });
            }
            _ => {}
        }
    }

    fn read_documents(&mut self) {
        for (index, end_word) in std::mem::take(&mut self.awaited) {
            let lines = self.rest.split_inclusive('\n').take_while(|line| line.trim() != end_word);
            let (document, rest) = self.rest.split_at(lines.map(str::len).sum());
            self.rest = rest.split_once('\n').map_or("", |(_, rest)| rest);
            if let Some(command) = self.commands.get_mut(index) {
                command.document = Some(document);
            }
        }
    }

    fn read_here_string(&mut self, closer: &str) {
        let start = self.rest.find('\n').unwrap_or(self.rest.len());
        let (document, rest) = self.rest[start..].split_once(closer).unwrap_or((&self.rest[start..], ""));
        self.current.document = Some(document.strip_prefix('\n').unwrap_or(document));
        self.rest = rest;
    }

    fn read_word(&mut self) -> Text<'a> {
        let mut word = Text::Borrowed("");
        loop {
            let (piece, length) = match self.rest.as_bytes() {
                [] | [b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>', ..] => {
                    return word;
                }
                [b'\\' | b'`', b'\r' | b'\n', ..] => return word,
                [b'\'' | b'"', ..] => quoted(self.rest),
                [b'$', b'(', ..] => {
                    let length = substitution_length(self.rest);
                    (&self.rest[..length], length)
                }
                [b'\\', escaped, ..] if b" '\"();&|<>$`".contains(escaped) => (&self.rest[1..2], 2),
                [_, others @ ..] => {
                    let plain = others.iter().take_while(|byte| !b" \t\r\n;&|()<>'\"$\\`".contains(byte)).count();
                    (&self.rest[..=plain], plain + 1)
                }
            };
            word += piece;
            self.rest = &self.rest[length..];
        }
    }
}

/// The text inside the quotes that `text` begins with, and its length with them.
fn quoted(text: &str) -> (&str, usize) {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += match (bytes[0], &bytes[at..]) {
            (b'"', [b'\\', ..]) => 2,
            (b'"', [b'$', b'(', ..]) => substitution_length(&text[at..]),
            _ => 1,
        };
    }
    let end = at.min(text.len());
    (&text[1..end], (end + 1).min(text.len()))
}

/// The length of the `$(...)` that `text` begins with. A here-document inside it, as around a
/// commit message, can hold a parenthesis without its partner.
fn substitution_length(text: &str) -> usize {
    let mut start = 0;
    if let Some(after) = text.strip_prefix("$(cat <<")
        && let Some((end_word, _)) = after.split_once('\n')
    {
        start = text.find(&format!("\n{}\n", end_word.trim_matches(['\'', '"', '-', ' ']))).unwrap_or(text.len());
    }
    let mut depth = usize::from(start > 0);
    for (at, byte) in text.bytes().enumerate().skip(start) {
        match byte {
            b'(' => depth += 1,
            b')' if depth <= 1 => return at + 1,
            b')' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}
