//! Small random changes to valid input: to its structure, its strings and its bytes.

use fastrand::Rng;
use serde_json::{Value, json};

/// What the parsers look for, and characters whose length changes with their case.
const PIECES: &[&str] = &[
    "\n",
    "\r\n",
    "\r\n\r\n",
    " ",
    "\t",
    "\"",
    "\\",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "\0",
    "\u{1b}[2J",
    "\u{feff}",
    "İ",
    "ß",
    "K",
    "한",
    "👩‍💻",
    "\\ud83d",
    "-1",
    "1e999",
    "18446744073709551616",
    "null",
    "```",
    "**",
    "# ",
    "## 6. All User Messages\n",
    "9. Optional Next Step",
    "<summary>",
    "</summary>",
    "<analysis>",
    "</analysis>",
    "<think>",
    "<notes>",
    "</notes>",
    "- [ ] ",
    "<system-reminder>",
    "</system-reminder>",
    "<command-name>",
    "# Summary of the conversation so far\n",
    "[Compacted] ",
    "data:image/png;base64,",
    "iVBORw0KGgoAAAANSUhEUg",
    "/9j/",
    "*** Update File: ",
    "error: ",
    "exit code ",
    "password=",
    "-----BEGIN PRIVATE KEY-----",
    "Content-Length: ",
    "Content-Length: 999999999999\r\n\r\n",
    "\"id\":",
    "m1",
    "c1",
    "../",
];

pub struct Mutator {
    pub random: Rng,
    /// Every part of the valid inputs, to put where it does not belong.
    parts: Vec<Value>,
}

impl Mutator {
    pub fn new(seed: u64, valid: &[Value]) -> Self {
        let parts =
            valid.iter().flat_map(|value| pointers(value).into_iter().map(|at| value.pointer(&at).unwrap().clone()));
        Self { random: Rng::with_seed(seed), parts: parts.collect() }
    }

    pub fn bytes(&mut self, valid: &[u8]) -> Vec<u8> {
        let mut bytes = valid.to_vec();
        for _ in 0..self.random.usize(1..4) {
            let start = self.random.usize(..=bytes.len());
            let reach = self.random.choice([1, 8, 200, usize::MAX]).unwrap();
            let end = start + self.random.usize(..=reach.min(bytes.len() - start));
            let (range, new) = match self.random.usize(..6) {
                0 => (start..end, Vec::new()),
                1 => (start..start, bytes[start..end].to_vec()),
                2 => (start..end.min(start + 1), vec![self.random.u8(..)]),
                3 => (start..end, self.piece().into()),
                4 => (start..start, self.piece().repeat(self.random.usize(..300)).into()),
                _ => (start..start, self.piece().into()),
            };
            bytes.splice(range, new);
        }
        bytes
    }

    pub fn text(&mut self, valid: &str) -> String {
        String::from_utf8_lossy(&self.bytes(valid.as_bytes())).into_owned()
    }

    /// Changes something below the top.
    pub fn value(&mut self, valid: &Value) -> Value {
        let mut value = valid.clone();
        for _ in 0..self.random.usize(1..4) {
            let Some(at) = self.random.choice(pointers(&value)) else { break };
            self.change(value.pointer_mut(&at).unwrap());
        }
        value
    }

    fn change(&mut self, value: &mut Value) {
        let odd =
            json!([null, true, 0, -1, 0.5, 1e300, u64::MAX, i64::MAX, i64::MIN, u32::MAX, "", [], {}, [null], [[]]]);
        match (self.random.usize(..4), &mut *value) {
            (0 | 1, Value::String(text)) => *text = self.text(text),
            (0, Value::Array(items)) if !items.is_empty() => drop(items.remove(self.random.usize(..items.len()))),
            (1, Value::Array(items)) if !items.is_empty() => {
                let copy = self.random.choice(&*items).unwrap().clone();
                items.insert(self.random.usize(..=items.len()), copy);
            }
            (0 | 1, Value::Object(fields)) => fields.retain(|_, _| self.random.usize(..4) > 0),
            (2, _) => {
                let alike =
                    self.parts.iter().filter(|part| std::mem::discriminant(*part) == std::mem::discriminant(value));
                *value = self.random.choice(alike.collect::<Vec<_>>()).cloned().unwrap_or_default();
            }
            _ => *value = self.random.choice(odd.as_array().unwrap()).unwrap().clone(),
        }
    }

    fn piece(&mut self) -> &'static str {
        self.random.choice(PIECES).unwrap()
    }
}

fn pointers(value: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, item)| (key.replace('~', "~0").replace('/', "~1"), item)).collect()
        }
        _ => Vec::new(),
    };
    let below = |(key, child): (String, &Value)| {
        pointers(child).into_iter().chain([String::new()]).map(|rest| format!("/{key}{rest}")).collect::<Vec<_>>()
    };
    children.into_iter().flat_map(below).collect()
}
