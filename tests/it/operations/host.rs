//! A host that sends operations to the server, applies them to the model, and compares the two.

use std::collections::{BTreeMap, HashMap, HashSet};

use fastrand::Rng;
use serde_json::{Value, json};

use super::model::{Effect, Entry, Model, Rewrite, thinks};
use super::script::{Line, Script};
use crate::support::exchanges::changes_tools;
use crate::support::messages::Format;
use crate::support::stress::Trace;
use crate::support::validity::assert_valid;
use crate::support::{Client, number};

/// A context that came back, with its cut and the ids of the history at that time.
type Returned = (Vec<(String, Value)>, usize, Vec<String>);

pub struct Host<'a> {
    /// Two editor windows on one store. Requests go to the first.
    pub servers: &'a mut [Client; 2],
    pub name: String,
    pub random: Rng,
    pub script: Script,
    pub model: Model,
    pub trace: Trace,
    pub previews: Vec<Value>,
    pub returned: Vec<Returned>,
    /// How often each kind of operation has had an effect.
    pub effects: &'a mut BTreeMap<&'static str, usize>,
    /// Every message that ever had an id.
    messages: BTreeMap<String, Line>,
    compaction_ids: HashSet<String>,
    /// What the model had been sent when it wrote a message.
    prompts: HashMap<String, Vec<Value>>,
}

impl<'a> Host<'a> {
    pub fn new(
        servers: &'a mut [Client; 2],
        effects: &'a mut BTreeMap<&'static str, usize>,
        format: Format,
        keep_thinking: bool,
        seed: u64,
    ) -> Self {
        let mut random = Rng::with_seed(seed * 4 + format as u64);
        Self {
            servers,
            name: format!("seed {seed}"),
            script: Script::new(format, random.fork()),
            random,
            model: Model { format, keep_thinking, system: None, history: Vec::new(), rewrites: Vec::new() },
            trace: Trace(vec![format!("seed {seed}")]),
            previews: Vec::new(),
            returned: Vec::new(),
            effects,
            messages: BTreeMap::new(),
            compaction_ids: HashSet::new(),
            prompts: HashMap::new(),
        }
    }

    pub fn response(&mut self, method: &str, mut params: Value) -> Value {
        params["conversation"] = self.name.as_str().into();
        let id = self.servers[0].send(method, params);
        self.servers[0].response(id)
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.response(method, params);
        assert!(response.get("error").is_none(), "{method}: {response}");
        response["result"].take()
    }

    pub fn count(&mut self, effect: &'static str) {
        *self.effects.entry(effect).or_default() += 1;
    }

    /// Takes the id that the server gave a new message.
    pub fn entry(&mut self, id: &Value, line: Line) -> Entry {
        let id = id.as_str().unwrap().to_owned();
        assert!(self.messages.insert(id.clone(), line.clone()).is_none(), "{id} is given out again");
        Entry { id, line, orphaned: false }
    }

    pub fn extend(&mut self, ids: &[Value], lines: Vec<Line>) {
        assert_eq!(ids.len(), lines.len());
        for (id, line) in ids.iter().zip(lines) {
            let entry = self.entry(id, line);
            if thinks(&entry.line.value) {
                self.prompts
                    .insert(entry.id.clone(), self.model.context().into_iter().map(|(_, value)| value).collect());
            }
            self.model.history.push(entry);
        }
    }

    /// Returns the context, which is checked against the model and against the providers' rules.
    pub fn check(&mut self) -> Value {
        let context = self.request("conversation/context", json!({}));
        let messages = context["messages"].as_array().unwrap();
        let ids = context["ids"].as_array().unwrap().iter().map(|id| id.as_str().unwrap().to_owned());
        let mut actual: Vec<(String, Value)> = ids.zip(messages.iter().cloned()).collect();
        assert_valid(self.model.format, messages);
        if let Some(system) = &self.model.system {
            assert_eq!(actual.remove(0), (system.id.clone(), system.line.value.clone()));
        }
        self.adopt_compactions(&actual);
        let expected = self.model.context();
        let names = |list: &[(String, Value)]| list.iter().map(|(id, _)| id.clone()).collect::<Vec<_>>();
        assert_eq!(names(&actual), names(&expected));
        for (index, ((id, message), (_, wanted))) in actual.iter().zip(&expected).enumerate() {
            assert_eq!(message.to_string(), wanted.to_string(), "{id}");
            if thinks(message) && !self.model.keep_thinking {
                let before = actual[..index].iter().map(|(_, value)| value);
                assert!(before.eq(&self.prompts[id]), "{id} keeps its thinking, but what precedes it has changed");
            }
        }
        let parts = context["usage"]["breakdown"].as_object().unwrap().values().map(number).sum::<u64>();
        assert_eq!(parts, context["usage"]["usedTokens"]);
        let history = self.model.history.iter().map(|entry| entry.id.clone()).collect();
        self.returned.push((actual, self.model.opening().0, history));
        context
    }

    /// Where a summary's tail begins is the server's choice, and so are automatic compactions.
    fn adopt_compactions(&mut self, context: &[(String, Value)]) {
        let records = self.request("compaction/history", json!({}))["compactions"].take();
        let records = records.as_array().unwrap();
        for (index, record) in records.iter().enumerate() {
            let id = record["id"].as_str().unwrap();
            if self.model.rewrites.get(index).is_none() {
                assert_eq!(record["kind"], "full", "{record}");
                let cut_before = self.model.opening().0;
                self.adopt_summary(id, &record["summary"], context);
                if record["trigger"] == "auto" {
                    self.assert_unread_results_stay(cut_before);
                }
                if context.iter().any(|(id, _)| self.model.shortened(id, 0).is_some()) {
                    self.count("shortening");
                }
                self.count(if record["trigger"] == "auto" { "automatic" } else { "full" });
            }
            assert_eq!(self.model.rewrites[index].id, id);
        }
        assert_eq!(records.len(), self.model.rewrites.len());
    }

    fn adopt_summary(&mut self, id: &str, text: &Value, context: &[(String, Value)]) {
        self.claim(id);
        let at = context.iter().position(|(shown, _)| shown == id).expect("the summary is in the context");
        let (history, summary) = (&self.model.history, &context[at].1);
        assert!(summary["role"] == "user" && [&summary["content"], &summary["content"][0]["text"]].contains(&text));
        let position = |id: &String| history.iter().position(|entry| entry.id == *id).unwrap();
        // The summary's introduction names the last message that it covers.
        let mut words = text.as_str().unwrap().split(|letter: char| !letter.is_alphanumeric());
        let covered = words.find_map(|word| history.iter().position(|entry| entry.id == word));
        let from = covered.expect("the summary says what it covers") + 1;
        let is_instruction = |message: &Value| message["role"] == "system" || changes_tools(message);
        assert!(from >= self.model.opening().0, "a summary gave messages back");
        let mut opening: Vec<_> =
            context.iter().filter(|(shown, _)| shown != id && position(shown) < from).cloned().collect();
        for (id, message) in &opening {
            assert!(is_instruction(message) && message["clear_at"].is_null());
            assert_eq!(history[position(id)].line.value, *message);
        }
        for entry in history[..from].iter().filter(|entry| changes_tools(&entry.line.value)) {
            assert!(opening.iter().any(|(id, _)| *id == entry.id), "the change of tools in {} is lost", entry.id);
        }
        opening.push(context[at].clone());
        let effect = Effect::Summary { opening, shortened: self.shortened_results(context) };
        self.model.rewrites.push(Rewrite { id: id.to_owned(), from, end: history.len(), effect });
    }

    /// How much of a result stays is the server's choice. It may shorten only what the model has not read.
    fn shortened_results(&self, context: &[(String, Value)]) -> HashMap<(String, usize), String> {
        let mut shortened = HashMap::new();
        for (position, entry) in self.model.history.iter().enumerate() {
            let Some((id, message)) = context.iter().find(|(id, _)| *id == entry.id) else { continue };
            for (index, call) in entry.line.results.iter().enumerate() {
                let text = message.pointer(&self.model.result_pointer(index)).unwrap().as_str().unwrap();
                let earlier = self.model.shortened(id, index);
                if let [start, note, end] = text.split('\n').collect::<Vec<_>>()[..] {
                    assert!(
                        call.output.starts_with(start)
                            && call.output.ends_with(end)
                            && note.contains(&format!("recall {id}"))
                    );
                    assert!(position >= self.model.first_unread() || earlier.is_some_and(|earlier| earlier == text));
                    shortened.insert((id.clone(), index), text.to_owned());
                } else if let Some(earlier) = earlier.filter(|_| text != call.output) {
                    // It is cleared now, and is shortened again if that is undone.
                    shortened.insert((id.clone(), index), earlier.clone());
                }
            }
        }
        shortened
    }

    /// `cut_before` is where the tail began before the last compaction.
    pub fn assert_unread_results_stay(&self, cut_before: usize) {
        let summarised =
            self.model.history[..self.model.opening().0].iter().skip(self.model.first_unread().max(cut_before));
        for entry in summarised {
            assert!(entry.line.results.is_empty(), "the unread result {} is summarised", entry.id);
        }
    }

    pub fn claim(&mut self, compaction_id: &str) {
        assert!(self.compaction_ids.insert(compaction_id.to_owned()), "{compaction_id} is given out again");
    }

    pub fn recall_everything(&mut self) {
        for (id, line) in self.messages.clone() {
            let hit = self.request("conversation/recall", json!({"id": id}))["hits"][0].take();
            let text = hit["text"].as_str().unwrap();
            let outputs = line.results.iter().map(|call| &call.output);
            assert!(line.words.iter().chain(outputs).all(|words| text.contains(words.trim())), "{id}: {text}");
        }
    }
}
