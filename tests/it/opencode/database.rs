//! Stands in for opencode: it writes sessions into a database, and exports them.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::support::Sandbox;

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, revert TEXT, time_updated INT);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INT, time_updated INT, data TEXT);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_updated INT, data TEXT);
    CREATE TABLE event_sequence (aggregate_id TEXT PRIMARY KEY, seq INT);";

pub struct Database {
    pub path: PathBuf,
    pub connection: Connection,
    clock_ms: Cell<i64>,
}

pub struct Session<'a> {
    database: &'a Database,
    pub id: &'a str,
    pub path: String,
}

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn tool(name: &str, id: &str, input: Value, mut state: Value) -> Value {
    state["input"] = input;
    json!({"type": "tool", "tool": name, "callID": id, "state": state})
}

pub fn command(line: &str, output: &str, exit_code: i64) -> Value {
    let state = json!({"status": "completed", "output": output, "metadata": {"exit": exit_code}, "time": {}});
    tool("bash", line, json!({"command": line}), state)
}

impl Database {
    pub fn new(sandbox: &Sandbox) -> Self {
        let path = PathBuf::from(sandbox.write("home/.local/share/opencode/opencode.db", ""));
        let connection = Connection::open(&path).unwrap();
        connection.execute_batch(SCHEMA).unwrap();
        let an_hour_ago = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64 - 3_600_000;
        Self { path, connection, clock_ms: Cell::new(an_hour_ago) }
    }

    pub fn session<'a>(&'a self, id: &'a str, folder: &Path) -> Session<'a> {
        let values = params![id, folder.to_str(), self.tick()];
        self.connection.execute("INSERT INTO session VALUES (?, NULL, ?, 'Pears', NULL, ?)", values).unwrap();
        Session { database: self, id, path: self.path.join(id).to_str().unwrap().to_owned() }
    }

    /// Does what `opencode import` does with the messages of an export.
    pub fn import<'a>(&'a self, export: &'a Value, folder: &Path) -> Session<'a> {
        let session = self.session(export["info"]["id"].as_str().unwrap(), folder);
        for message in export["messages"].as_array().unwrap() {
            let (info, id) = (&message["info"], message["info"]["id"].as_str().unwrap());
            let values = params![id, session.id, info["time"]["created"].as_i64(), info.to_string()];
            self.connection.execute("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", values).unwrap();
            for (index, part) in message["parts"].as_array().unwrap().iter().enumerate() {
                session.set_part(id, index, part);
            }
        }
        session
    }

    pub fn tick(&self) -> i64 {
        self.clock_ms.set(self.clock_ms.get() + 1);
        self.clock_ms.get()
    }
}

impl Session<'_> {
    /// Runs a statement, in which `?1` is the session's id, and counts it as one of opencode's events.
    pub fn change(&self, statement: &str) {
        self.database.connection.execute(statement, [self.id]).unwrap();
        self.count_event();
    }

    fn count_event(&self) {
        let statement = "INSERT INTO event_sequence VALUES (?, 0) ON CONFLICT DO UPDATE SET seq = seq + 1";
        // Older versions lack the table.
        self.database.connection.execute(statement, [self.id]).ok();
    }

    /// Returns the message's id.
    pub fn add(&self, mut info: Value, parts: &[Value]) -> String {
        let time = self.database.tick();
        let id = format!("msg_{time}");
        info["time"]["created"] = time.into();
        let transaction = self.database.connection.unchecked_transaction().unwrap();
        let values = params![id, self.id, time, info.to_string()];
        transaction.execute("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", values).unwrap();
        parts.iter().enumerate().for_each(|(index, part)| self.set_part(&id, index, part));
        transaction.commit().unwrap();
        id
    }

    pub fn set_part(&self, message: &str, index: usize, part: &Value) {
        let values = params![format!("{message}_{index}"), message, self.id, self.database.tick(), part.to_string()];
        self.database.connection.execute("INSERT OR REPLACE INTO part VALUES (?, ?, ?, ?, ?)", values).unwrap();
        self.count_event();
    }

    pub fn prompt(&self, words: &str) -> String {
        self.add(json!({"role": "user"}), &[text(words)])
    }

    /// `size` is that of the prompt and the reply together.
    pub fn reply(&self, parts: &[Value], size: u64) -> String {
        let tokens = json!({"input": 10, "output": 30, "reasoning": 20, "cache": {"read": size - 160, "write": 100}});
        let mut info = json!({"role": "assistant", "providerID": "farm", "modelID": "pear-1", "tokens": tokens});
        (info["finish"], info["time"]) = ("stop".into(), json!({"completed": 1}));
        self.add(info, parts)
    }

    pub fn compact(&self, summary: &str, tail_start: Option<&str>) {
        let request = self.add(json!({"role": "user"}), &[json!({"type": "compaction", "tail_start_id": tail_start})]);
        self.add(
            json!({"role": "assistant", "summary": true, "finish": "stop", "parentID": request}),
            &[text(summary)],
        );
    }

    pub fn export(&self) -> Value {
        let query = "SELECT json_set(data, '$.id', id),
                (SELECT json_group_array(json(data) ORDER BY id) FROM part WHERE message_id = message.id)
            FROM message WHERE session_id = ? ORDER BY time_created";
        let parsed = |text: String| serde_json::from_str::<Value>(&text).unwrap();
        let mut statement = self.database.connection.prepare(query).unwrap();
        let rows = statement
            .query_map([self.id], |row| Ok(json!({"info": parsed(row.get(0)?), "parts": parsed(row.get(1)?)})));
        json!({"info": {"id": self.id, "directory": "/farm"}, "messages": Value::from_iter(rows.unwrap().flatten())})
    }
}
