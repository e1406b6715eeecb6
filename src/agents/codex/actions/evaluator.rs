//! The values of the expressions in a script that need no running. Null stands for what is unknown.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::javascript::Token::{Symbol, Word};
use super::javascript::{TemplatePart, Token};

/// A few lines can double a string again and again, so the work is bounded by a multiple of the script's length.
const WORK_PER_BYTE: usize = 32;
const DEEPEST_VALUE: usize = 16;

/// In tokens, as for `[name, command]`.
pub const LONGEST_PATTERN: usize = 16;

#[derive(Default)]
pub struct Loop<'t, 'a> {
    /// The tokens from the loop's variable on.
    pub pattern: &'t [Token<'a>],
    pub items: Value,
}

pub struct Evaluator<'a> {
    pub constants: FxHashMap<&'a str, Value>,
    work_left: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(source: &str) -> Self {
        Self { constants: FxHashMap::default(), work_left: source.len() * WORK_PER_BYTE }
    }

    /// The argument of a call, once for each round of the latest loop if it depends on that.
    pub fn arguments(&mut self, tokens: &[Token<'a>], current_loop: &Loop<'_, 'a>) -> Vec<Value> {
        let outside = self.expression(&mut &*tokens, 0);
        let mut rounds = Vec::new();
        for item in current_loop.items.as_array().into_iter().flatten() {
            if !self.spend(item) {
                break;
            }
            let bindings = bindings(current_loop.pattern, item);
            let hidden: Vec<_> =
                bindings.into_iter().map(|(name, value)| (name, self.constants.insert(name, value))).collect();
            rounds.push(self.expression(&mut &*tokens, 0));
            for (name, value) in hidden {
                self.constants.insert(name, value.unwrap_or_default());
            }
        }
        if rounds.iter().all(|round| *round == outside) { vec![outside] } else { rounds }
    }

    /// Reads one expression, up to the comma or the bracket that ends it.
    pub fn expression(&mut self, tokens: &mut &[Token<'a>], depth: usize) -> Value {
        let mut value = self.operand(tokens, depth);
        while let [Symbol('+'), rest @ ..] = *tokens {
            *tokens = rest;
            value = match (value, self.operand(tokens, depth)) {
                (Value::String(left), Value::String(right)) => Value::String(left + &right),
                _ => Value::Null,
            };
        }
        // A word here begins the next statement, in a script without semicolons.
        if !matches!(*tokens, [] | [Word(_) | Symbol(',' | ';' | ')' | ']' | '}'), ..]) {
            self.skip_expression(tokens);
            return Value::Null;
        }
        value
    }

    fn operand(&mut self, tokens: &mut &[Token<'a>], depth: usize) -> Value {
        let mut value = self.literal(tokens, depth);
        loop {
            (value, *tokens) = match *tokens {
                [Symbol('.'), Word("join"), Symbol('('), Token::String(separator), Symbol(')'), rest @ ..] => {
                    let parts =
                        value.as_array().and_then(|items| items.iter().map(Value::as_str).collect::<Option<Vec<_>>>());
                    let parts = parts.filter(|parts| parts.len() * separator.len() <= self.work_left);
                    (parts.map(|parts| parts.join(separator)).into(), rest)
                }
                [Symbol('.'), Word("trim"), Symbol('('), Symbol(')'), rest @ ..] => {
                    (value.as_str().map(str::trim).into(), rest)
                }
                [Symbol('.'), Word(field), rest @ ..] => (value[field].clone(), rest),
                [Symbol('['), Word(index), Symbol(']'), rest @ ..] => {
                    (index.parse::<usize>().map_or(Value::Null, |index| value[index].clone()), rest)
                }
                _ => return value,
            };
        }
    }

    pub fn literal(&mut self, tokens: &mut &[Token<'a>], depth: usize) -> Value {
        let Some((first, rest)) = tokens.split_first() else { return Value::Null };
        if depth > DEEPEST_VALUE || self.work_left == 0 || matches!(first, Symbol(symbol) if !"[{".contains(*symbol)) {
            return Value::Null;
        }
        *tokens = rest;
        let value = match first {
            Token::String(text) => text.as_str().into(),
            Token::Template(parts) => self.template(parts, depth).into(),
            Word("true") => true.into(),
            Word("false") => false.into(),
            Word(word) => word.parse::<u64>().map_or_else(|_| self.constant(word), Value::from),
            Symbol('[') => {
                let mut items = Vec::new();
                self.read_members(tokens, |this, tokens| items.push(this.expression(tokens, depth + 1)));
                items.into()
            }
            Symbol(_) => {
                let mut fields = Map::new();
                self.read_members(tokens, |this, tokens| fields.extend(this.field(tokens, depth + 1)));
                fields.into()
            }
        };
        if self.spend(&value) { value } else { Value::Null }
    }

    /// Reads what stands between commas, and then the closing bracket.
    fn read_members(&mut self, tokens: &mut &[Token<'a>], mut read: impl FnMut(&mut Self, &mut &[Token<'a>])) {
        while !matches!(*tokens, [] | [Symbol(']' | '}' | ')' | ';'), ..]) {
            read(self, tokens);
            self.skip_expression(tokens);
            *tokens = tokens.strip_prefix(&[Symbol(',')]).unwrap_or(tokens);
        }
        *tokens = tokens.get(1..).unwrap_or_default();
    }

    fn field(&mut self, tokens: &mut &[Token<'a>], depth: usize) -> Option<(String, Value)> {
        let name = match tokens.first()? {
            Word(name) => (*name).to_owned(),
            Token::String(name) => name.clone(),
            _ => return None,
        };
        // Without a colon, as in `{cmd}`, the name is also the value.
        if let [_, Symbol(':'), rest @ ..] = *tokens {
            *tokens = rest;
        }
        Some((name, self.expression(tokens, depth)))
    }

    fn template(&mut self, parts: &[TemplatePart<'a>], depth: usize) -> Option<String> {
        let mut text = String::new();
        for part in parts {
            match part {
                TemplatePart::Text(plain) => text.push_str(plain),
                TemplatePart::Expression(tokens) => match self.expression(&mut tokens.as_slice(), depth + 1) {
                    Value::String(inserted) => text.push_str(&inserted),
                    Value::Number(number) => text.push_str(&number.to_string()),
                    _ => return None,
                },
            }
        }
        Some(text)
    }

    pub fn constant(&mut self, name: &str) -> Value {
        if self.work_left == 0 {
            return Value::Null;
        }
        let value = self.constants.get(name).cloned().unwrap_or_default();
        if self.spend(&value) { value } else { Value::Null }
    }

    fn skip_expression(&mut self, tokens: &mut &[Token<'a>]) {
        let mut open_brackets = 0_usize;
        while let Some((first, rest)) = tokens.split_first() {
            match first {
                Symbol(',' | ';' | ')' | ']' | '}') if open_brackets == 0 => return,
                Symbol('(' | '[' | '{') => open_brackets += 1,
                Symbol(')' | ']' | '}') => open_brackets -= 1,
                _ => {}
            }
            self.work_left = self.work_left.saturating_sub(1);
            *tokens = if self.work_left == 0 { &[] } else { rest };
        }
    }

    /// Charges for a value. Gives false if the value is too much work, or nested too deeply to copy.
    fn spend(&mut self, value: &Value) -> bool {
        self.work_left = self.work_left.saturating_sub(size(value, 0));
        self.work_left > 0
    }
}

fn size(value: &Value, depth: usize) -> usize {
    let sum = |total: usize, inner| total.saturating_add(size(inner, depth + 1));
    match value {
        _ if depth > DEEPEST_VALUE => usize::MAX,
        Value::String(text) => text.len() + 1,
        Value::Array(items) => items.iter().fold(1, sum),
        Value::Object(fields) => fields.values().fold(1, sum),
        _ => 1,
    }
}

/// The variables that a pattern such as `command`, `[name, command]` or `{command}` takes from an item.
fn bindings<'a>(pattern: &[Token<'a>], item: &Value) -> Vec<(&'a str, Value)> {
    let members = pattern.iter().skip(1).take(LONGEST_PATTERN).take_while(|token| !matches!(token, Symbol(']' | '}')));
    let names = members.filter_map(|token| if let Word(name) = token { Some(*name) } else { None });
    match pattern.first() {
        Some(Word(name)) => vec![(name, item.clone())],
        Some(Symbol('[')) => names.enumerate().map(|(index, name)| (name, item[index].clone())).collect(),
        Some(Symbol('{')) => names.map(|name| (name, item[name].clone())).collect(),
        _ => Vec::new(),
    }
}
