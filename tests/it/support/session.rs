//! A session that the test writes as its agent would, and changes as pruning tools do.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::messages::Format;
use crate::support::transcripts::{append, lines, place, records};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    Pi,
    ClaudeCode,
    Codex,
}

pub const ALL_AGENTS: [Agent; 3] = [Agent::Pi, Agent::ClaudeCode, Agent::Codex];

impl Agent {
    pub fn format(self) -> Format {
        match self {
            Self::Pi => Format::Pi,
            Self::ClaudeCode => Format::Anthropic,
            Self::Codex => Format::Responses,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Session {
    pub agent: Agent,
    pub path: String,
    /// The name of its conversation.
    pub name: String,
}

/// Gives each record an id and a time of its own.
fn next_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

impl Session {
    pub fn new(sandbox: &Sandbox, agent: Agent) -> Self {
        let (id, cwd) = (format!("00000000-0000-4000-8000-{:012}", next_number()), sandbox.project());
        let (source, header) = match agent {
            Agent::Pi => ("pi", json!({"type": "session", "version": 3, "id": id, "cwd": cwd})),
            Agent::Codex => ("codex", json!({"type": "session_meta", "payload": {"id": id, "cwd": cwd}})),
            Agent::ClaudeCode => {
                ("claude-code", json!({"type": "system", "uuid": id, "parentUuid": null, "sessionId": id, "cwd": cwd}))
            }
        };
        let path = sandbox.write(&place(source, &cwd, &id), lines(&[header]));
        Self { agent, path, name: format!("{source}:{id}") }
    }

    /// The fork whose file a reply names.
    pub fn fork(&self, reply: &Value) -> Self {
        let path = reply["path"].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned();
        let id = &path.strip_suffix(".jsonl").unwrap()[path.len() - ".jsonl".len() - 36..];
        Self { agent: self.agent, name: format!("{}:{id}", self.name.split(':').next().unwrap()), path }
    }

    pub fn id(&self) -> &str {
        self.name.split_once(':').unwrap().1
    }

    pub fn text(&self) -> String {
        std::fs::read_to_string(&self.path).unwrap()
    }

    pub fn exists(&self) -> bool {
        std::path::Path::new(&self.path).exists()
    }

    /// The fields in which a record has its id and its parent's.
    fn link_fields(&self) -> (&'static str, &'static str) {
        if self.agent == Agent::Pi { ("id", "parentId") } else { ("uuid", "parentUuid") }
    }

    /// Appends records, each as the child of the one before.
    pub fn add(&self, mut added: Vec<Value>) {
        let (id, parent) = self.link_fields();
        let last = records(&self.text()).into_iter().rfind(|record| record.get(parent).is_some());
        let mut last_id = last.map_or(Value::Null, |record| record[id].clone());
        for record in &mut added {
            let number = next_number();
            record["timestamp"] =
                jiff::Timestamp::from_second(1_700_000_000 + number as i64).unwrap().to_string().into();
            if self.agent != Agent::Codex {
                record[id] = format!("r{number}").into();
                record[parent] = std::mem::replace(&mut last_id, record[id].clone());
            }
        }
        append(&self.path, &lines(&added));
    }

    /// Four messages, which hold `ask-TOPIC.`, `call-TOPIC.`, `result-TOPIC.` and `reply-TOPIC.`. Only the result is
    /// long, and only the result holds `middle-TOPIC.`.
    pub fn work(&self, topic: &str) {
        let (ask, reply) = (format!("Please ask-{topic}. Thanks."), format!("Here is reply-{topic}. Done."));
        let (call, command) = (format!("id_{topic}"), format!("weigh call-{topic}. now"));
        let filler: String = (0..70).map(|row| format!("crate {row} is sound\n")).collect();
        let result = format!("result-{topic}.\n{filler}middle-{topic}.\n{filler}");
        let text = |text: &str| json!([{"type": "text", "text": text}]);
        self.add(match self.agent {
            Agent::Pi => [
                json!({"role": "user", "content": ask}),
                json!({"role": "assistant", "content": [
                    {"type": "toolCall", "id": call, "name": "bash", "arguments": {"command": command}}]}),
                json!({"role": "toolResult", "toolCallId": call, "toolName": "bash", "content": text(&result)}),
                json!({"role": "assistant", "content": text(&reply)}),
            ]
            .map(|message| json!({"type": "message", "message": message}))
            .into(),
            Agent::ClaudeCode => [
                ("user", json!(ask)),
                ("assistant", json!([{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}])),
                ("user", json!([{"type": "tool_result", "tool_use_id": call, "content": result}])),
                ("assistant", text(&reply)),
            ]
            .map(|(role, content)| {
                json!({"type": role, "message": {"id": format!("msg{}", next_number()), "role": role, "content": content}})
            })
            .into(),
            Agent::Codex => [
                json!({"type": "message", "role": "user", "content": ask}),
                json!({"type": "function_call", "call_id": call, "name": "exec_command",
                    "arguments": json!({"cmd": command}).to_string()}),
                json!({"type": "function_call_output", "call_id": call, "output": result}),
                json!({"type": "message", "role": "assistant", "content": reply}),
            ]
            .map(|item| json!({"type": "response_item", "payload": item}))
            .into(),
        });
    }

    /// The agent's own compaction, which keeps no tail.
    pub fn compact_by_itself(&self, summary: &str) {
        self.add(match self.agent {
            Agent::Pi => vec![json!({"type": "compaction", "summary": summary})],
            Agent::ClaudeCode => vec![
                json!({"type": "system", "subtype": "compact_boundary"}),
                json!({"type": "user", "isCompactSummary": true, "message": {"role": "user", "content": summary}}),
            ],
            Agent::Codex => vec![json!({"type": "compacted", "payload": {"message": summary}})],
        });
    }

    /// Asks our binary as pi's adapter does, and writes the answer as pi would. Returns the answer.
    pub fn rewrite_by_adapter(&self, sandbox: &Sandbox, event: &str) -> Value {
        let input =
            json!({"sessionId": self.id(), "transcriptPath": self.path, "cwd": sandbox.project(), "trigger": "manual"});
        let output = sandbox.run_with_input(&["hook", "pi", event], input.to_string().as_bytes());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
        if reply["status"] == "compacted" {
            let first_kept = &reply["keptRecordIds"][0];
            self.add(vec![json!({"type": "compaction", "summary": reply["summary"], "firstKeptEntryId": first_kept})]);
        }
        let edit = |result: &Value| json!({"type": "context_edit", "targetId": result["recordId"], "replacement": {"content": result["placeholder"]}});
        self.add(reply["results"].as_array().into_iter().flatten().map(edit).collect());
        reply
    }

    /// Removes the call of a topic and its result, and closes the gap in the chain of records.
    pub fn remove_call(&self, topic: &str) {
        let (id, parent) = self.link_fields();
        let call = format!("\"id_{topic}\"");
        let (removed, mut kept): (Vec<Value>, Vec<Value>) =
            records(&self.text()).into_iter().partition(|record| record.to_string().contains(&call));
        for gone in removed.iter().rev().filter(|gone| gone.get(id).is_some()) {
            for record in kept.iter_mut().filter(|record| record.get(parent) == Some(&gone[id])) {
                record[parent] = gone[parent].clone();
            }
        }
        self.save(&lines(&kept));
    }

    pub fn replace(&self, old: &str, new: &str) {
        assert!(self.text().contains(old), "{old}");
        self.save(&self.text().replace(old, new));
    }

    pub fn save(&self, text: &str) {
        let draft = format!("{}.draft", self.path);
        std::fs::write(&draft, text).unwrap();
        std::fs::rename(draft, &self.path).unwrap();
    }
}
