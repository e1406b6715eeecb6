//! A file that is followed line by line gives what reading it whole gives.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::transcripts::{SAMPLES, append, sample};
use crate::support::{Client, Sandbox, corpus, stress};

/// Two servers on one store and one file. Only the first keeps its state from one line to the next.
struct Readers {
    _sandbox: Sandbox,
    path: String,
    following: Client,
    rereading: Client,
}

impl Readers {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let path = sandbox.write("elsewhere/growing.jsonl", "");
        Self { following: sandbox.server(), rereading: sandbox.server(), path, _sandbox: sandbox }
    }

    /// Returns false while the file holds no conversation.
    fn import(server: &mut Client, path: &str) -> bool {
        let request =
            server.send("conversation/import", json!({"conversation": "default", "path": path, "follow": true}));
        server.response(request).get("result").is_some()
    }

    /// Calls `between` after each line, and compares the two servers after every `stride` lines.
    fn read(mut self, lines: &[String], stride: usize, mut between: impl FnMut(&mut Client)) {
        let mut is_followed = false;
        for (number, line) in lines.iter().enumerate() {
            append(&self.path, &format!("{line}\n"));
            is_followed = is_followed || Self::import(&mut self.following, &self.path);
            if !is_followed {
                continue;
            }
            let usage = self.following.usage();
            if number % stride == 0 && Self::import(&mut self.rereading, &self.path) {
                assert_eq!(usage, self.rereading.usage(), "line {}", number + 1);
                let (followed, reread) = (self.following.context(), self.rereading.context());
                assert_eq!(followed["ids"], reread["ids"], "line {}", number + 1);
                assert!(followed["messages"] == reread["messages"], "line {}", number + 1);
            }
            between(&mut self.following);
        }
        assert!(is_followed);
    }
}

/// What a user does now and then while the agent writes.
fn sometimes_rewrite(server: &mut Client, random: &mut Rng, rarity: u32) {
    let (method, params) = match random.u32(..rarity) {
        0 | 1 => ("compaction/run", json!({"keepRecentTokens": random.u32(..2) * 300, "maxSummaryTokens": 200})),
        2 => ("compaction/microcompact", json!({"ageSecs": 0})),
        3 => ("compaction/undo", json!({"force": true})),
        4 => ("conversation/pin", json!({"text": "Spare the walnut."})),
        5 => ("conversation/update", json!({"model": "claude-opus-4-7"})),
        _ => return,
    };
    let request = server.send(method, params);
    assert_ne!(server.response(request)["error"]["code"], -32603);
}

/// Invents records. Most follow the one before, and the rest refer to any that is near, or yet to come.
struct Inventor {
    random: Rng,
    number: usize,
}

impl Inventor {
    fn near(&mut self) -> usize {
        match self.random.u8(..20) {
            0 => self.number + 1,
            1..=4 => self.number.saturating_sub(self.random.usize(1..6)),
            _ => self.number - 1,
        }
    }

    fn text(&mut self) -> String {
        format!("Row {} is fine. ", self.number).repeat(self.random.usize(1..60))
    }

    fn prompt_tokens(&mut self) -> usize {
        5_000 + self.number * 200 + self.random.usize(..100)
    }

    fn claude_code(&mut self) -> Value {
        let (number, text, near) = (self.number, self.text(), self.near());
        let usage = json!({"input_tokens": self.prompt_tokens(), "output_tokens": 900});
        let reply = |block: Value| {
            let message = json!({"id": format!("r{}", number / 4), "model": "claude-sonnet-4-5", "content": [block], "usage": usage});
            json!({"type": "assistant", "message": message})
        };
        let user = |content: Value| json!({"type": "user", "message": {"content": content}});
        let mut record = match self.random.u8(..40) {
            0..=3 => user(json!(text)),
            4..=7 => reply(json!({"type": "thinking", "thinking": text, "signature": "c2ln"})),
            8..=10 => reply(json!({"type": "text", "text": text})),
            11..=18 => reply(json!({"type": "tool_use", "id": format!("c{number}"), "name": "Read", "input": {}})),
            19..=28 => user(json!([{"type": "tool_result", "tool_use_id": format!("c{near}"), "content": text}])),
            29..=32 => json!({"type": "progress"}),
            33 => json!({"type": "attachment", "attachment": {"type": "date"}, "rendered": [{"content": text}]}),
            34 => return json!({"type": "queue-operation", "operation": "enqueue", "content": text}),
            35 => return json!({"type": "queue-operation", "operation": "remove"}),
            36 => user(json!("<command-name>/review</command-name>")),
            37 => json!({"type": "user", "isMeta": true, "message": {"content": text}}),
            38 if self.random.bool() => json!({"type": "system", "subtype": "compact_boundary"}),
            38 => json!({"type": "user", "isCompactSummary": true, "message": {"content": text}}),
            _ => json!({"type": "user", "copyOf": format!("n{near}"), "message": {"content": text}}),
        };
        (record["uuid"], record["parentUuid"]) = (json!(format!("n{number}")), json!(format!("n{}", self.near())));
        record
    }

    fn pi(&mut self) -> Value {
        let (number, text, near) = (self.number, self.text(), self.near());
        let message = |message: Value| json!({"type": "message", "message": message});
        let mut record = match self.random.u8(..40) {
            0..=7 => message(json!({"role": "user", "content": text})),
            8..=21 => {
                let thinking = json!({"type": "thinking", "thinking": text, "thinkingSignature": "c2ln"});
                let call = json!({"type": "toolCall", "id": format!("c{number}"), "name": "read", "arguments": {}});
                let usage = json!({"input": self.prompt_tokens(), "output": 900});
                message(
                    json!({"role": "assistant", "model": "claude-sonnet-4-5", "content": [thinking, call], "usage": usage}),
                )
            }
            22..=35 => message(json!({"role": "toolResult", "toolCallId": format!("c{near}"), "content": text})),
            36 => json!({"type": "compaction", "summary": text, "firstKeptEntryId": format!("n{near}")}),
            37 => {
                json!({"type": "context_edit", "targetId": format!("n{near}"), "replacement": {"content": "Edited."}})
            }
            38 => json!({"type": "model_change", "modelId": "gpt-5.4"}),
            _ => json!({"type": "label"}),
        };
        let parent = if self.random.u8(..4) == 0 { self.near() } else { number - 1 };
        (record["id"], record["parentId"]) = (json!(format!("n{number}")), json!(format!("n{parent}")));
        record
    }

    fn codex(&mut self) -> Value {
        let (call, text, near) = (format!("c{}", self.number), self.text(), format!("c{}", self.near()));
        let usage = json!({"input_tokens": self.prompt_tokens(), "output_tokens": 900});
        let (kind, payload) = match self.random.u8(..40) {
            0..=3 => ("response_item", json!({"role": "user", "content": text})),
            4..=6 => ("response_item", json!({"role": "assistant", "content": text})),
            7..=10 => ("response_item", json!({"type": "reasoning", "summary": [{"text": text}]})),
            11..=18 => ("response_item", json!({"type": "function_call", "name": "exec_command", "call_id": call})),
            19..=26 => ("response_item", json!({"type": "function_call_output", "call_id": near, "output": text})),
            27..=33 => ("event_msg", json!({"type": "token_count", "info": {"last_token_usage": usage}})),
            34..=37 => (
                "event_msg",
                json!({"type": "exec_command_end", "call_id": format!("c{}", self.number.saturating_sub(2)), "exit_code": 1}),
            ),
            38 => ("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1})),
            _ => ("compacted", json!({"message": text})),
        };
        json!({"type": kind, "payload": payload})
    }
}

fn follow_invented(header: &str, invent: fn(&mut Inventor) -> Value) {
    for seed in stress::seeds(3) {
        println!("seed {seed}");
        let mut inventor = Inventor { random: Rng::with_seed(seed), number: 0 };
        let mut lines: Vec<String> = sample(header).lines().take(2).map(str::to_owned).collect();
        for number in 1..90 {
            inventor.number = number;
            let mut record = invent(&mut inventor);
            if seed % 2 == 0 {
                record["timestamp"] = json!("2026-03-02T09:00:00.000Z");
            }
            lines.push(record.to_string());
        }
        Readers::new().read(&lines, 1, |server| sometimes_rewrite(server, &mut inventor.random, 90));
    }
}

#[test]
fn for_invented_records_of_claude_code() {
    follow_invented("claude-parallel", Inventor::claude_code);
}

#[test]
fn for_invented_records_of_pi() {
    follow_invented("pi-tree", Inventor::pi);
}

#[test]
fn for_invented_records_of_codex() {
    follow_invented("codex-parallel", Inventor::codex);
}

#[test]
fn for_the_samples() {
    for (name, ..) in SAMPLES {
        println!("{name}");
        Readers::new().read(&Vec::from_iter(sample(name).lines().map(str::to_owned)), 1, |_| {});
    }
}

#[test]
#[ignore = "needs real transcripts in COMPACTION_LS_CORPUS"]
fn for_real_transcripts() {
    let mut random = Rng::with_seed(1);
    for name in ["claude-code-subagents", "codex-compacted", "pi-refactor"] {
        println!("{name}");
        let text = std::fs::read_to_string(corpus(&format!("{name}.jsonl"))).unwrap();
        let lines = Vec::from_iter(text.lines().take(250).map(str::to_owned));
        Readers::new().read(&lines, 83, |server| sometimes_rewrite(server, &mut random, 600));
    }
}
