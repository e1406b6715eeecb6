//! An LSP client on the binary's pipes.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Client {
    child: Child,
    input: Option<ChildStdin>,
    messages: Receiver<Value>,
    /// Arrived, and not yet asked for.
    unread: VecDeque<Value>,
    log: std::fs::File,
    last_id: u64,
}

impl Client {
    pub fn spawn(mut command: Command) -> Self {
        let log = tempfile::tempfile().unwrap();
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone().unwrap()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(
            move || while read_frame(&mut output).is_some_and(|message| sender.send(message).is_ok()) {},
        );
        Self { input: child.stdin.take(), child, messages, unread: VecDeque::new(), log, last_id: 0 }
    }

    pub fn initialize(&mut self, folder: &Path, settings: Value) -> Value {
        let folders = json!([{"uri": super::uri(folder), "name": "project"}]);
        let result = self.request(
            "initialize",
            json!({"capabilities": {}, "workspaceFolders": folders, "initializationOptions": settings}),
        );
        self.notify("initialized", json!({}));
        result
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send_frame(&mut self, body: &[u8]) {
        self.send_bytes(&framed(body));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_frame(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string().as_bytes());
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send_frame(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string().as_bytes(),
        );
        self.last_id
    }

    /// Answers a request of the server.
    pub fn answer(&mut self, request: &Value, result: Value) {
        self.send_frame(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string().as_bytes());
    }

    /// Takes the first message that fits, waiting for it if need be.
    pub fn wait(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unread.iter().position(&fits) {
            return self.unread.remove(index).unwrap();
        }
        loop {
            match self.messages.recv_timeout(PATIENCE) {
                Ok(message) if fits(&message) => return message,
                Ok(message) => self.unread.push_back(message),
                Err(error) => panic!("{error}; log: {}; last unread: {:?}", self.log(), self.unread.back()),
            }
        }
    }

    /// The whole response, with `result` or `error`.
    pub fn response(&mut self, id: impl Into<Value>) -> Value {
        let id = id.into();
        self.wait(|message| message["id"] == id && message.get("method").is_none())
    }

    pub fn result(&mut self, id: u64) -> Value {
        let mut response = self.response(id);
        assert!(response.get("error").is_none(), "{response}");
        response["result"].take()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    /// The error of a request that must fail.
    pub fn error(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut response = self.response(id);
        assert!(response.get("error").is_some(), "{response}");
        response["error"].take()
    }

    /// The params of the first notification of `method` that fits.
    pub fn notification(&mut self, method: &str, fits: impl Fn(&Value) -> bool) -> Value {
        self.wait(|message| message["method"] == method && fits(&message["params"]))["params"].take()
    }

    /// Takes the params of the notifications of `method` that came before the last response.
    pub fn seen(&mut self, method: &str) -> Vec<Value> {
        let (seen, rest): (VecDeque<Value>, _) = self.unread.drain(..).partition(|message| message["method"] == method);
        self.unread = rest;
        seen.into_iter().map(|mut message| message["params"].take()).collect()
    }

    pub fn append(&mut self, messages: &[Value]) -> Value {
        self.request("conversation/append", json!({"messages": messages}))
    }

    pub fn context(&mut self) -> Value {
        self.request("conversation/context", json!({}))
    }

    pub fn messages(&mut self) -> Vec<Value> {
        serde_json::from_value(self.context()["messages"].take()).unwrap()
    }

    pub fn usage(&mut self) -> Value {
        self.request("conversation/usage", json!({}))
    }

    pub fn update(&mut self, fields: Value) -> Value {
        self.request("conversation/update", fields)
    }

    /// A compaction that keeps no tail and must take place.
    pub fn compact(&mut self) -> Value {
        let outcome = self.request("compaction/run", json!({"keepRecentTokens": 0}));
        assert_eq!(outcome["status"], "compacted", "{outcome}");
        outcome
    }

    /// What the server has written to standard error.
    pub fn log(&mut self) -> String {
        let mut text = String::new();
        self.log.rewind().and_then(|()| self.log.read_to_string(&mut text)).unwrap();
        text
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Waits until the server has ended by itself.
    pub fn ended(&mut self) -> ExitStatus {
        loop {
            match self.messages.recv_timeout(PATIENCE) {
                Ok(message) => self.unread.push_back(message),
                Err(mpsc::RecvTimeoutError::Disconnected) => return self.child.wait().unwrap(),
                Err(error) => panic!("the server does not end: {error}"),
            }
        }
    }

    /// Sends SIGKILL, and returns all that the server had written and nobody has taken.
    pub fn kill(mut self) -> Vec<Value> {
        self.child.kill().unwrap();
        self.ended();
        std::mem::take(&mut self.unread).into()
    }

    /// Ends the server in good order. Dropping the client kills it.
    pub fn stop(mut self) {
        self.close_input();
        assert!(self.ended().success());
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn framed(body: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

pub fn read_frame(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|read| *read > 0)?;
    }
    let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}
