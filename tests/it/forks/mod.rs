//! The life of a fork: when it is written, refreshed and removed, going back, and what outside edits do.

mod chains;
mod command_line;
mod edits;
mod going_back;
mod pending;
mod removal;
mod soak;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::session::{Agent, Session};
use crate::support::transcripts::{context, follower};
use crate::support::validity::assert_valid;
use crate::support::{Client, Sandbox};

/// A session and an editor that follows it.
struct Scene {
    editor: Client,
    session: Session,
    /// A server that knows nothing of the other, and so reads a file as its agent would.
    reader: Option<(Client, Sandbox)>,
    sandbox: Sandbox,
}

impl Scene {
    /// Four rounds of work, of which the tail holds the last.
    fn new(agent: Agent) -> Self {
        println!("{agent:?}");
        let sandbox = Sandbox::new();
        sandbox.write("data/config.toml", "keepRecentTokens = 1200\nmicrocompactAgeSecs = 0");
        let session = Session::new(&sandbox, agent);
        for topic in ["north", "south", "east", "west"] {
            session.work(topic);
        }
        Self { editor: follower(&sandbox), session, reader: None, sandbox }
    }

    fn ask(&mut self, method: &str, mut params: Value) -> Value {
        params["conversation"] = self.session.name.as_str().into();
        self.editor.request(method, params)
    }

    fn error(&mut self, method: &str, mut params: Value) -> Value {
        params["conversation"] = self.session.name.as_str().into();
        self.editor.error(method, params)
    }

    fn usage(&mut self) -> Value {
        self.ask("conversation/usage", json!({}))
    }

    fn compact(&mut self) -> Value {
        let outcome = self.ask("compaction/run", json!({}));
        assert_eq!(outcome["status"], "compacted", "{outcome}");
        outcome
    }

    fn undo(&mut self) -> Value {
        self.ask("compaction/undo", json!({}))
    }

    /// What a click on Resume leads to.
    fn fork(&mut self) -> Session {
        let resumed = self.ask("conversation/resume", json!({}));
        let fork = self.session.fork(&resumed);
        assert_eq!(resumed["conversation"], fork.name);
        fork
    }

    /// Goes on in the pending fork, and returns the session that is left behind.
    fn resume(&mut self, topic: &str) -> Session {
        let fork = self.fork();
        fork.work(topic);
        std::mem::replace(&mut self.session, fork)
    }

    fn restart(&mut self) {
        self.editor = follower(&self.sandbox);
    }

    /// What the agent would send to its model, as one text. It must be valid for the provider.
    fn context_of(&mut self, session: &Session) -> String {
        let (reader, _) = self.reader.get_or_insert_with(|| {
            let sandbox = Sandbox::new();
            (sandbox.server(), sandbox)
        });
        let messages = context(reader, &session.path);
        assert_valid(session.agent.format(), &messages);
        json!(messages).to_string()
    }

    /// The context of the fork that a click on Resume leads to.
    fn fork_context(&mut self) -> String {
        let fork = self.fork();
        self.context_of(&fork)
    }

    /// The id of the message that holds `words`, other than a summary.
    fn id_of(&mut self, words: &str) -> Value {
        let hits = self.ask("conversation/recall", json!({"query": words}))["hits"].take();
        let holds = |hit: &&Value| hit["role"] != "summary" && hit["text"].as_str().unwrap().contains(words);
        hits.as_array().unwrap().iter().find(holds).unwrap_or_else(|| panic!("{words}: {hits}"))["id"].clone()
    }

    /// The message's text, or that of the error.
    fn recall(&mut self, id: &Value) -> String {
        let request = self.editor.send("conversation/recall", json!({"conversation": self.session.name, "id": id}));
        let response = self.editor.response(request);
        response["result"]["hits"][0]["text"].as_str().or(response["error"]["message"].as_str()).unwrap().to_owned()
    }

    fn listed(&mut self, params: Value) -> Vec<String> {
        names(&self.editor.request("conversation/list", params)["conversations"])
    }

    /// All files in the agents' folders.
    fn agent_files(&self) -> Vec<PathBuf> {
        files_below(&self.sandbox.home())
    }

    /// Whether any file of ours or of the agent has these words.
    fn is_on_disk(&self, words: &str) -> bool {
        let has_words = |path: &PathBuf| String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(words);
        files_below(&self.sandbox.path("")).iter().any(has_words)
    }

    fn stored_conversations(&self) -> i64 {
        let store = rusqlite::Connection::open(self.sandbox.path("data/store.sqlite3")).unwrap();
        store.query_row("SELECT count(*) FROM conversations", [], |row| row.get(0)).unwrap()
    }
}

fn names(rows: &Value) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|usage| usage["conversation"].as_str().unwrap().to_owned()).collect()
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let children = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    children.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// The topics whose results a context holds whole.
fn whole_results(context: &str) -> Vec<&str> {
    let rows: String = (0..70).map(|row| format!("\\ncrate {row} is sound")).collect();
    let parts = context.split("middle-").skip(1).filter_map(|rest| rest.split_once('.'));
    parts.filter(|(_, rest)| rest.starts_with(&rows)).map(|(topic, _)| topic).collect()
}
