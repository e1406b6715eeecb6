//! Invents what a user, a model and its tools say, one message at a time.

use std::collections::VecDeque;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::exchanges::{exchanges, instructed_turns};
use crate::support::messages::{Call, Format, PICTURE, call, filler, system};

/// A message, and what its author knows about it.
#[derive(Clone)]
pub struct Line {
    pub value: Value,
    /// Words that a recall of it must show.
    pub words: Vec<String>,
    pub results: Vec<Call>,
    /// No call is open before it.
    pub opens_turn: bool,
}

pub struct Script {
    format: Format,
    random: Rng,
    count: usize,
    user_is_next: bool,
    pub coming: VecDeque<Line>,
}

impl Script {
    pub fn new(format: Format, random: Rng) -> Self {
        Self { format, random, count: 0, user_is_next: true, coming: VecDeque::new() }
    }

    pub fn next(&mut self) -> Line {
        if self.coming.is_empty() {
            let (values, calls) = self.turn();
            let lines: Vec<Line> = values.into_iter().map(|value| self.line(value, &calls)).collect();
            self.coming.extend(lines);
            self.coming[0].opens_turn = true;
        }
        self.coming.pop_front().unwrap()
    }

    pub fn system_prompt(&mut self) -> Line {
        let text = self.text(20);
        self.line(system(&text), &[])
    }

    fn turn(&mut self) -> (Vec<Value>, Vec<Call>) {
        let (format, blocks) = (self.format, matches!(self.format, Format::Anthropic | Format::Pi));
        let thought = self.random.bool().then(|| format!("thought-{}", self.random.u32(..)));
        let text = self.text(80);
        let kind = if std::mem::take(&mut self.user_is_next) { 0 } else { self.random.usize(..18) };
        let values = match kind {
            0 | 1 => vec![format.user(&text)],
            2 => vec![self.with_picture(format.user(&text))],
            3 if format != Format::Anthropic => vec![system(&text)],
            4 if blocks => {
                self.user_is_next = true;
                format.reply(Some("Nothing but a thought."), "", &[])
            }
            5 if format == Format::Pi => {
                self.user_is_next = true;
                let mut aborted = format.reply(thought.as_deref(), &text, &[self.call()]);
                aborted[0]["stopReason"] = "aborted".into();
                aborted
            }
            14.. if matches!(format, Format::Anthropic | Format::Responses) => {
                let call = self.call();
                let runs = [exchanges(format, &text, &call), instructed_turns(format, &text)].concat();
                return (self.random.choice(runs).unwrap(), vec![call]);
            }
            3..=6 => format.reply(thought.as_deref(), &text, &[]),
            _ => {
                let mut calls: Vec<Call> = (0..self.random.usize(1..4)).map(|_| self.call()).collect();
                let reply = format.reply(thought.as_deref(), if self.random.bool() { &text } else { "" }, &calls);
                self.random.shuffle(&mut calls);
                let mut results = format.results(&calls);
                if format == Format::Anthropic && self.random.usize(..4) == 0 {
                    results[0]["content"].as_array_mut().unwrap().push(json!({"type": "text", "text": self.text(10)}));
                }
                return ([reply, results].concat(), calls);
            }
        };
        (values, Vec::new())
    }

    fn line(&mut self, mut value: Value, calls: &[Call]) -> Line {
        if self.random.usize(..3) == 0 {
            value["x-host"] = json!({"weight": self.random.f64(), "tags": [null, {}, "é\u{0}👩‍💻"], "n": u64::MAX});
        }
        let text = value.to_string();
        let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| word.starts_with("word"));
        let results = calls.iter().filter(|call| text.contains(&call.output));
        Line {
            words: words.map(str::to_owned).collect(),
            results: results.cloned().collect(),
            opens_turn: false,
            value,
        }
    }

    fn text(&mut self, most_tokens: usize) -> String {
        self.count += 1;
        format!("word{}. {}", self.count, filler(self.random.usize(..most_tokens)))
    }

    /// Its output is either shorter than a placeholder or far longer.
    fn call(&mut self) -> Call {
        let output = match self.random.usize(..25) {
            0..5 => self.text(1),
            // The small window cannot hold this one.
            5 => self.text(1) + &filler(3_500),
            _ => self.text(400) + &filler(60),
        };
        let tool = self.random.choice(["read", "Read", "bash", "deploy"]).unwrap();
        let call =
            call(format!("call-{}", self.count), tool, json!({"path": format!("src/{}.rs", self.count)}), &output);
        if self.random.usize(..6) == 0 { call.failing() } else { call }
    }

    fn with_picture(&self, mut message: Value) -> Value {
        let url = format!("data:image/png;base64,{PICTURE}");
        message["content"].as_array_mut().unwrap().push(match self.format {
            Format::Openai => json!({"type": "image_url", "image_url": {"url": url}}),
            Format::Anthropic => {
                json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PICTURE}})
            }
            Format::Responses => json!({"type": "input_image", "image_url": url}),
            Format::Pi => json!({"type": "image", "mimeType": "image/png", "data": PICTURE}),
        });
        message
    }
}
