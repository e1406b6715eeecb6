//! The calls of tools that a script spells out. The script is never run: only literals, constants
//! and loops over literal lists are followed, and whatever else an argument holds is unknown.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::javascript::Token::{Symbol, Word};
use super::javascript::{self, TemplatePart, Token};

/// A few lines can double a string again and again, so the work is bounded by a multiple of the script's length.
const WORK_PER_BYTE: usize = 32;
const DEEPEST_VALUE: usize = 16;

pub struct ScriptCall {
    pub tool: String,
    /// Null stands for what is unknown.
    pub arguments: Value,
    /// A condition or an error handler comes before it, so it may not have run, or may have failed unseen.
    pub is_uncertain: bool,
}

pub fn calls(source: &str) -> Vec<ScriptCall> {
    let tokens = javascript::tokens(source);
    let mut evaluator = Evaluator { constants: FxHashMap::default(), work_left: source.len() * WORK_PER_BYTE };
    let mut calls = Vec::new();
    let mut current_loop = Loop::default();
    let mut is_uncertain = source.contains(".catch(");
    // The value that ends at this index, for a `.map` that follows it.
    let mut last_list = (0, Value::Null);
    for index in 0..tokens.len() {
        match &tokens[index..] {
            [Word("const" | "let" | "var"), Word(name), Symbol('='), rest @ ..] => {
                let value = evaluator.expression(&mut &*rest, 0);
                evaluator.constants.insert(name, value);
            }
            // A variable that is changed later no longer has its first value.
            [before, Word(name), Symbol('+'), Symbol('='), ..]
            | [before, Word(name), Symbol('='), Word(_) | Token::String(_) | Token::Template(_), ..]
                if !matches!(before, Word("const" | "let" | "var")) =>
            {
                evaluator.constants.remove(name);
            }
            [Word("for"), Symbol('('), Word("const" | "let" | "var"), rest @ ..] => {
                if let Some(end) = rest.iter().take(LONGEST_PATTERN).position(|token| *token == Word("of")) {
                    current_loop =
                        Loop { pattern: &rest[..end], items: evaluator.expression(&mut &rest[end + 1..], 0) };
                }
            }
            [Symbol('['), ..] if index >= last_list.0 => {
                let mut rest = &tokens[index..];
                let list = evaluator.literal(&mut rest, 0);
                last_list = (tokens.len() - rest.len(), list);
            }
            [before, Symbol('.'), Word("map" | "forEach"), Symbol('('), rest @ ..] => {
                let items = match before {
                    Word(name) => evaluator.constant(name),
                    _ if last_list.0 == index + 1 => last_list.1.take(),
                    _ => Value::Null,
                };
                let start = rest.iter().take_while(|token| matches!(token, Word("async") | Symbol('('))).count();
                current_loop = Loop { pattern: &rest[start..], items };
            }
            [Word("if" | "try" | "switch" | "allSettled" | "function"), ..] => is_uncertain = true,
            [Word("tools"), Symbol('.'), Word(tool), Symbol('('), rest @ ..] => {
                // Tools of Codex's own come with a namespace that direct calls do not have.
                let tool = ["message_user__", "collaboration__", "multi_agent_v1__"]
                    .iter()
                    .find_map(|namespace| tool.strip_prefix(namespace))
                    .unwrap_or(tool);
                for arguments in evaluator.arguments(rest, &current_loop) {
                    calls.push(ScriptCall { tool: tool.to_owned(), arguments, is_uncertain });
                }
            }
            _ => {}
        }
    }
    calls
}

/// In tokens, as for `[name, command]`.
const LONGEST_PATTERN: usize = 16;

#[derive(Default)]
struct Loop<'t, 'a> {
    /// The tokens from the loop's variable on.
    pattern: &'t [Token<'a>],
    items: Value,
}

struct Evaluator<'a> {
    constants: FxHashMap<&'a str, Value>,
    work_left: usize,
}

impl<'a> Evaluator<'a> {
    /// The argument of a call, once for each round of the latest loop if it depends on that.
    fn arguments(&mut self, tokens: &[Token<'a>], current_loop: &Loop<'_, 'a>) -> Vec<Value> {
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
    fn expression(&mut self, tokens: &mut &[Token<'a>], depth: usize) -> Value {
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

    fn literal(&mut self, tokens: &mut &[Token<'a>], depth: usize) -> Value {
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

    fn constant(&mut self, name: &str) -> Value {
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
