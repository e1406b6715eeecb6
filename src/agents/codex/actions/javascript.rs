//! The tokens of a script. Strings are decoded, and comments are dropped.

/// Templates inside templates are followed this far.
const DEEPEST_TEMPLATE: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub enum Token<'a> {
    /// A name, a keyword or a number.
    Word(&'a str),
    String(String),
    Template(Vec<TemplatePart<'a>>),
    Symbol(char),
}

#[derive(Debug, Clone, PartialEq)]
pub enum TemplatePart<'a> {
    Text(String),
    Expression(Vec<Token<'a>>),
}

pub fn tokens(source: &str) -> Vec<Token<'_>> {
    Lexer { rest: source }.tokens(0)
}

struct Lexer<'a> {
    rest: &'a str,
}

impl<'a> Lexer<'a> {
    /// Inside a template, where `depth` is above zero, this reads to the brace that ends the expression.
    fn tokens(&mut self, depth: usize) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        let mut open_braces = 0_usize;
        while let Some(first) = self.rest.chars().next() {
            if is_word_character(first) {
                let (word, rest) =
                    self.rest.split_at(self.rest.find(|c| !is_word_character(c)).unwrap_or(self.rest.len()));
                self.rest = rest;
                tokens.push(Token::Word(word));
                continue;
            }
            self.next_character();
            match first {
                '/' if self.rest.starts_with('/') => self.skip_past("\n"),
                '/' if self.rest.starts_with('*') => self.skip_past("*/"),
                '/' if expects_value(tokens.last()) => self.skip_regular_expression(),
                '"' | '\'' => tokens.push(Token::String(self.string(first))),
                '`' if depth < DEEPEST_TEMPLATE => {
                    let raw_tag = [Token::Word("String"), Token::Symbol('.'), Token::Word("raw")];
                    let is_raw = tokens.ends_with(&raw_tag);
                    if is_raw {
                        tokens.truncate(tokens.len() - raw_tag.len());
                    }
                    tokens.push(Token::Template(self.template(is_raw, depth)));
                }
                '}' if depth > 0 && open_braces == 0 => break,
                _ if first.is_whitespace() => {}
                _ => {
                    open_braces = (open_braces + usize::from(first == '{')).saturating_sub(usize::from(first == '}'));
                    tokens.push(Token::Symbol(first));
                }
            }
        }
        tokens
    }

    fn next_character(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    fn skip_past(&mut self, end: &str) {
        self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
    }

    fn skip_regular_expression(&mut self) {
        let mut in_class = false;
        loop {
            match self.next_character() {
                Some('\\') => {
                    self.next_character();
                }
                Some('[') => in_class = true,
                Some(']') => in_class = false,
                Some('/') if !in_class => return,
                Some('\n') | None => return,
                Some(_) => {}
            }
        }
    }

    fn string(&mut self, quote: char) -> String {
        let mut text = String::new();
        loop {
            let plain = memchr::memchr2(b'\\', quote as u8, self.rest.as_bytes()).unwrap_or(self.rest.len());
            text.push_str(&self.rest[..plain]);
            self.rest = &self.rest[plain..];
            if self.next_character() != Some('\\') {
                return text;
            }
            text.extend(self.escaped());
        }
    }

    fn template(&mut self, is_raw: bool, depth: usize) -> Vec<TemplatePart<'a>> {
        let (mut parts, mut text) = (Vec::new(), String::new());
        loop {
            match self.next_character() {
                Some('`') | None => break,
                Some('\\') if is_raw => text.extend(['\\'].into_iter().chain(self.next_character())),
                Some('\\') => text.extend(self.escaped()),
                Some('$') if self.rest.starts_with('{') => {
                    self.next_character();
                    parts.push(TemplatePart::Text(std::mem::take(&mut text)));
                    parts.push(TemplatePart::Expression(self.tokens(depth + 1)));
                }
                Some(character) => text.push(character),
            }
        }
        parts.push(TemplatePart::Text(text));
        parts
    }

    /// The character that the text after a backslash stands for.
    fn escaped(&mut self) -> Option<char> {
        match self.next_character()? {
            '\n' => None,
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'x' => char::from_u32(self.hexadecimal(2)?),
            'u' if self.rest.starts_with('{') => {
                self.next_character();
                let code = self.hexadecimal(self.rest.bytes().take_while(u8::is_ascii_hexdigit).count());
                self.next_character();
                char::from_u32(code?)
            }
            'u' => {
                let first = self.hexadecimal(4)?;
                char::from_u32(first).or_else(|| {
                    self.rest = self.rest.strip_prefix("\\u")?;
                    char::decode_utf16([first as u16, self.hexadecimal(4)? as u16]).next()?.ok()
                })
            }
            other => Some(other),
        }
    }

    fn hexadecimal(&mut self, digits: usize) -> Option<u32> {
        let (number, rest) = self.rest.split_at_checked(digits)?;
        self.rest = rest;
        u32::from_str_radix(number, 16).ok()
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// Where a value is expected, a slash begins a regular expression and is no division.
fn expects_value(previous: Option<&Token>) -> bool {
    matches!(
        previous,
        None | Some(
            Token::Word("return")
                | Token::Symbol('(' | ',' | '=' | ':' | '[' | '!' | '&' | '|' | '?' | '>' | ';' | '{')
        )
    )
}
