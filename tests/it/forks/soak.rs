//! One conversation through many rounds of everything that can happen to it.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Scene, whole_results};
use crate::support::session::{ALL_AGENTS, Agent};
use crate::support::stress::{self, Trace};
use crate::support::validity::assert_valid;

#[test]
fn a_conversation_survives_many_rounds() {
    let rounds = std::env::var("COMPACTION_LS_ROUNDS").map_or(STEPS.len(), |rounds| rounds.parse().unwrap());
    for seed in stress::seeds(ALL_AGENTS.len() as u64) {
        let mut soak = Soak::new(seed);
        let mut trace = Trace(vec![format!("seed {seed}")]);
        let mut steps = Vec::new();
        for round in 0..rounds {
            // Each kind of step comes once before any comes again.
            if steps.is_empty() {
                steps = STEPS.to_vec();
                soak.random.shuffle(&mut steps);
            }
            let (name, step) = steps.pop().unwrap();
            trace.0.push(format!("round {round}: {name}"));
            soak.work();
            step(&mut soak);
            soak.check();
        }
        trace.0.push("back to the start".into());
        soak.go_back_to_the_start();
    }
}

type Step = (&'static str, fn(&mut Soak));

const STEPS: [Step; 12] = [
    ("compact by fork", |soak| soak.rewrite_by_fork("compaction/run")),
    ("microcompact by fork", |soak| soak.rewrite_by_fork("compaction/microcompact")),
    ("compact on the command line", Soak::compact_on_command_line),
    ("compact in the agent", |soak| soak.rewrite_in_agent("compact")),
    ("microcompact in the agent", |soak| soak.rewrite_in_agent("microcompact")),
    ("the agent compacts by itself", |soak| soak.scene.session.compact_by_itself("The agent's own summary.")),
    ("undo", Soak::undo),
    ("change the pins", Soak::change_pins),
    ("remove a call", Soak::remove_call),
    ("rewrite a message", Soak::rewrite_message),
    ("kill", Soak::kill),
    ("prune", Soak::prune),
];

struct Soak {
    scene: Scene,
    random: Rng,
    /// All topics that were worked on, in order.
    topics: Vec<String>,
    /// The topics whose call and result were removed from a file.
    removed: Vec<String>,
    /// The ids that the conversation has given, each with words that only its message holds.
    ids: BTreeMap<String, String>,
    pins: Vec<(Value, String)>,
    /// The files of the sessions that the conversation has left behind.
    earlier_files: Vec<String>,
}

impl Soak {
    fn new(seed: u64) -> Self {
        let mut soak = Self {
            scene: Scene::new(ALL_AGENTS[seed as usize % ALL_AGENTS.len()]),
            random: Rng::with_seed(seed),
            topics: ["north", "south", "east", "west"].map(String::from).into(),
            removed: Vec::new(),
            ids: BTreeMap::new(),
            pins: Vec::new(),
            earlier_files: Vec::new(),
        };
        soak.change_pins();
        soak
    }

    fn new_topic(&mut self) -> String {
        self.topics.push_mut(format!("t{}", self.topics.len())).clone()
    }

    fn work(&mut self) {
        let topic = self.new_topic();
        self.scene.session.work(&topic);
    }

    /// An id is promised to hold once anything has been stored for the conversation since its message came.
    fn learn_ids(&mut self, context: &Value) {
        for (id, message) in context["ids"].as_array().unwrap().iter().zip(context["messages"].as_array().unwrap()) {
            let text = message.to_string();
            let start = ["ask-", "call-", "result-", "reply-"].into_iter().find_map(|kind| text.find(kind));
            if let Some(start) = start.filter(|_| !text.contains("# Summary")) {
                let words = text[start..].split_inclusive('.').next().unwrap().to_owned();
                let earlier = self.ids.insert(id.as_str().unwrap().to_owned(), words.clone());
                assert!(earlier.is_none_or(|earlier| earlier == words), "{id} was given to another message");
            }
        }
    }

    fn context(&mut self) -> Value {
        self.scene.ask("conversation/context", json!({}))
    }

    fn resume(&mut self) {
        let topic = self.new_topic();
        self.earlier_files.push(self.scene.resume(&topic).path);
    }

    fn assert_has_each_pin_once(&self, text: &str) {
        for (_, pin) in &self.pins {
            assert_eq!(text.matches(pin).count(), 1, "{pin}");
        }
        assert_eq!(text.matches("Pin number").count(), self.pins.len());
    }

    fn rewrite_by_fork(&mut self, method: &str) {
        let before = self.context();
        if self.scene.ask(method, json!({}))["status"] != "compacted" {
            return;
        }
        self.learn_ids(&before);
        self.scene.fork();
        if self.random.bool() {
            self.change_pins();
            self.work();
        }
        if method == "compaction/run" {
            let context = self.scene.fork_context();
            self.assert_has_each_pin_once(&context);
        }
        self.resume();
    }

    fn compact_on_command_line(&mut self) {
        let before = self.context();
        let outcome = self.scene.sandbox.json(&["compact", "--fork"]);
        if outcome["status"] == "compacted" {
            self.learn_ids(&before);
            let fork = self.scene.session.fork(&outcome);
            self.earlier_files.push(std::mem::replace(&mut self.scene.session, fork).path);
            self.assert_has_each_pin_once(outcome["summary"].as_str().unwrap());
            self.work();
        }
    }

    /// Only pi's adapter is played here. The other agents get a fork.
    fn rewrite_in_agent(&mut self, event: &str) {
        if self.scene.session.agent != Agent::Pi {
            return self.rewrite_by_fork("compaction/run");
        }
        let before = self.context();
        if let Some(summary) = self.scene.session.rewrite_by_adapter(&self.scene.sandbox, event)["summary"].as_str() {
            self.assert_has_each_pin_once(summary);
            self.learn_ids(&before);
        }
    }

    fn undo(&mut self) {
        if self.scene.ask("compaction/undo", json!({"force": true}))["status"] == "undone" {
            self.resume();
        }
    }

    fn change_pins(&mut self) {
        let before = self.context();
        if self.pins.len() > 2 {
            let (id, _) = self.pins.remove(self.random.usize(..self.pins.len()));
            self.scene.ask("conversation/unpin", json!({"id": id}));
        }
        let text = format!("Pin number {}!", self.random.u64(..));
        self.pins.push((self.scene.ask("conversation/pin", json!({"text": text}))["id"].take(), text));
        self.learn_ids(&before);
    }

    fn remove_call(&mut self) {
        let text = self.scene.session.text();
        let is_in_file = |topic: &&String| text.contains(&format!("\"id_{topic}\""));
        let candidates: Vec<&String> = self.topics[..self.topics.len() - 1].iter().filter(is_in_file).collect();
        if let Some(topic) = self.random.choice(candidates).cloned() {
            self.scene.session.remove_call(&topic);
            self.removed.push(topic);
        }
    }

    fn rewrite_message(&mut self) {
        self.scene.session.replace(". Done.", ". Done at last.");
    }

    /// The server is killed while it compacts and writes a fork.
    fn kill(&mut self) {
        let params = json!({"conversation": self.scene.session.name});
        self.scene.ask("compaction/run", json!({}));
        self.scene.editor.send("conversation/resume", params);
        std::thread::sleep(Duration::from_micros(self.random.u64(..20_000)));
        self.scene.restart();
        match self.scene.usage()["pendingFork"].is_object() {
            true if self.random.bool() => self.resume(),
            _ => drop(self.scene.ask("conversation/discardFork", json!({}))),
        }
    }

    fn prune(&mut self) {
        self.earlier_files.drain(..).for_each(|path| std::fs::remove_file(path).unwrap());
        self.scene.sandbox.text(&["prune", "--older-than-days", "0"]);
    }

    fn check(&mut self) {
        for (id, words) in self.ids.clone() {
            let text = self.scene.recall(&id.as_str().into());
            let (kind, topic) = words.trim_end_matches('.').split_once('-').unwrap();
            let was_removed = ["call", "result"].contains(&kind) && self.removed.iter().any(|gone| gone == topic);
            assert!(text.contains(&words) || (was_removed && text.contains("is gone")), "{id} is not {words}: {text}");
        }
        let pins = self.scene.ask("conversation/update", json!({}))["pins"].take();
        assert_eq!(pins, self.pins.iter().map(|(id, text)| json!({"id": id, "text": text})).collect::<Value>());

        let (session, ours) = (self.scene.session.clone(), self.context());
        assert_valid(session.agent.format(), ours["messages"].as_array().unwrap());
        let (ours, agents) = (ours["messages"].to_string(), self.scene.context_of(&session));
        assert_eq!(whole_results(&ours), whole_results(&agents));
        for part in ["# Summary", "Pin number", "[Compacted] ", "Done at last", "own summary"] {
            assert_eq!(ours.matches(part).count(), agents.matches(part).count(), "{part}");
        }
        assert!(self.pins.iter().all(|(_, pin)| agents.matches(pin).count() <= 1));
        assert_eq!(self.scene.listed(json!({})), [session.name]);
    }

    fn go_back_to_the_start(&mut self) {
        let first = self.scene.ask("compaction/history", json!({}))["compactions"][0]["id"].take();
        self.scene.ask("compaction/undo", json!({"compactionId": first, "force": true}));
        let context = self.scene.fork_context();
        self.topics.retain(|topic| !self.removed.contains(topic));
        assert_eq!(whole_results(&context), self.topics);
    }
}
