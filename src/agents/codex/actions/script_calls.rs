//! The calls of tools that a script spells out. The script is never run: only literals, constants
//! and loops over literal lists are followed, and whatever else an argument holds is unknown.

use serde_json::Value;

use super::evaluator::{Evaluator, LONGEST_PATTERN, Loop};
use super::javascript::Token::{Symbol, Word};
use super::javascript::{self, Token};
use super::names::{COMMAND_TOOL, PATCH_TOOL};
use crate::conversation::NestedCall;

pub struct ScriptCall {
    pub tool: String,
    /// Null stands for what is unknown.
    pub arguments: Value,
    /// A condition or an error handler comes before it, so it may not have run, or may have failed unseen.
    pub is_uncertain: bool,
}

impl ScriptCall {
    pub fn is_same_as(&self, logged: &NestedCall) -> bool {
        match (&self.arguments, &logged.arguments) {
            _ if self.tool != logged.tool => false,
            // The event has whole paths, and its own order of files.
            (Value::String(patch), Value::String(logged_patch)) => {
                let headers = logged_patch.lines().filter(|line| line.starts_with("*** ") && line.contains(" File: "));
                headers.filter_map(|header| header.rsplit(['/', '\\', ' ']).next()).all(|name| patch.contains(name))
            }
            (written, logged) => written["cmd"].is_string() && written["cmd"] == logged["cmd"],
        }
    }

    pub fn is_spelled_out(&self) -> bool {
        match self.tool.as_str() {
            COMMAND_TOOL => self.arguments["cmd"].is_string(),
            PATCH_TOOL => !self.arguments.is_null(),
            _ => true,
        }
    }
}

pub fn calls(source: &str) -> Vec<ScriptCall> {
    let tokens = javascript::tokens(source);
    let mut evaluator = Evaluator::new(source);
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
