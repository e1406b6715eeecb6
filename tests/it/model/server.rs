//! A scripted model server on loopback. The request's path chooses the wire format.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Received {
    /// Counts from 0.
    pub number: usize,
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    pub prompt: String,
    pub time: Instant,
}

#[derive(Clone)]
pub enum Answer {
    Text(String),
    /// Sends the start of the text, and the rest after `release`.
    Held(String),
    /// Ends the text with the format's word for the output limit.
    CutOff(String),
    /// Closes the connection where the stream's end should be.
    Broken(String),
    /// An error inside a stream that began well.
    ErrorEvent(String),
    /// Ollama's answer when it has read only this many tokens.
    Truncated(String, u64),
    /// Status, extra header lines, body.
    Status(u16, String, String),
    Silence,
}

#[derive(Default)]
struct State {
    requests: Vec<Received>,
    released: bool,
    hang_ups: usize,
}

#[derive(Clone)]
pub struct ModelServer {
    pub origin: String,
    state: Arc<(Mutex<State>, Condvar)>,
}

impl ModelServer {
    pub fn start(script: impl Fn(&Received) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { origin: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let (accepting, script) = (server.clone(), Arc::new(script));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (server, script) = (accepting.clone(), script.clone());
                thread::spawn(move || {
                    let Ok(request) = server.read(&stream) else { return };
                    if server.answer(stream, &request.path, script(&request)).is_err() {
                        server.change(|state| state.hang_ups += 1);
                    }
                });
            }
        });
        server
    }

    /// Gives the answers in turn, and the last one from then on.
    pub fn answering(answers: impl Into<Vec<Answer>>) -> Self {
        let answers = answers.into();
        Self::start(move |request| answers[request.number.min(answers.len() - 1)].clone())
    }

    pub fn provider(&self, api: &str) -> Value {
        let version = match api {
            "gemini" => "/v1beta",
            "ollama" => "",
            _ => "/v1",
        };
        json!({"api": api, "baseUrl": format!("{}{version}", self.origin)})
    }

    pub fn requests(&self) -> Vec<Received> {
        self.state.0.lock().unwrap().requests.clone()
    }

    pub fn prompts(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.prompt).collect()
    }

    pub fn release(&self) {
        self.change(|state| state.released = true);
    }

    pub fn wait_for_requests(&self, count: usize) {
        self.wait("requests", |state| state.requests.len() >= count);
    }

    /// Waits until the client has closed a connection on which an answer was outstanding.
    pub fn wait_for_hang_up(&self) {
        self.wait("a hang-up", |state| state.hang_ups > 0);
    }

    fn wait(&self, what: &str, done: impl Fn(&State) -> bool) {
        let state = self.state.0.lock().unwrap();
        let (_state, wait) = self.state.1.wait_timeout_while(state, Duration::from_secs(30), |s| !done(s)).unwrap();
        assert!(!wait.timed_out(), "the model server waited in vain for {what}");
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.0.lock().unwrap());
        self.state.1.notify_all();
        result
    }

    fn read(&self, stream: &TcpStream) -> io::Result<Received> {
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let path = head.first().ok_or(ErrorKind::UnexpectedEof)?.split(' ').nth(1).unwrap().to_owned();
        let fields = head.iter().filter_map(|line| line.split_once(": "));
        let headers: HashMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body = vec![0; headers["content-length"].parse().unwrap()];
        reader.read_exact(&mut body)?;
        let body: Value = serde_json::from_slice(&body).unwrap();
        let places = ["/messages/0/content", "/messages/0/content/0/text", "/contents/0/parts/0/text"];
        let prompt = places.iter().find_map(|place| body.pointer(place)?.as_str()).unwrap().to_owned();
        Ok(self.change(|state| {
            let request = Received { number: state.requests.len(), path, headers, body, prompt, time: Instant::now() };
            state.requests.push(request.clone());
            request
        }))
    }

    fn answer(&self, mut stream: TcpStream, path: &str, answer: Answer) -> io::Result<()> {
        let wire = Wire::of(path);
        let (text, ending) = match &answer {
            Answer::Silence => return self.hold(&mut stream),
            Answer::Status(status, headers, body) => {
                return write!(stream, "HTTP/1.1 {status} Scripted\r\nconnection: close\r\n{headers}\r\n{body}");
            }
            Answer::Text(text) | Answer::Held(text) => (text.as_str(), wire.ending(false, 0)),
            Answer::Truncated(text, read) => (text.as_str(), wire.ending(false, *read)),
            Answer::CutOff(text) => (text.as_str(), wire.ending(true, 0)),
            Answer::Broken(text) => (text.as_str(), String::new()),
            Answer::ErrorEvent(message) => ("<analysis>", wire.error(message)),
        };
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")?;
        stream.write_all(wire.opening().as_bytes())?;
        for (index, chunk) in text.chars().collect::<Vec<_>>().chunks(40).enumerate() {
            stream.write_all(wire.chunk(&chunk.iter().collect::<String>()).as_bytes())?;
            if index == 0 && matches!(answer, Answer::Held(_)) {
                self.hold(&mut stream)?;
            }
        }
        stream.write_all(ending.as_bytes())
    }

    fn hold(&self, stream: &mut TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(Duration::from_millis(5)))?;
        while !self.state.0.lock().unwrap().released {
            let waiting = |error: io::Error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut);
            if !stream.read(&mut [0]).is_err_and(waiting) {
                return Err(ErrorKind::ConnectionAborted.into());
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Wire {
    Openai,
    Anthropic,
    Gemini,
    Ollama,
}

impl Wire {
    fn of(path: &str) -> Self {
        match path {
            "/api/chat" => Self::Ollama,
            "/v1/messages" => Self::Anthropic,
            _ if path.contains(":streamGenerateContent") => Self::Gemini,
            _ => Self::Openai,
        }
    }

    fn frame(self, data: Value) -> String {
        match self {
            Self::Openai => format!("data: {data}\n\n"),
            Self::Anthropic => format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap()),
            Self::Gemini => format!("data: {data}\r\n\r\n"),
            Self::Ollama => format!("{data}\n"),
        }
    }

    fn opening(self) -> String {
        match self {
            Self::Anthropic => [
                json!({"type": "message_start", "message": {"role": "assistant", "usage": {"input_tokens": 9}}}),
                json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
                json!({"type": "ping"}),
            ]
            .map(|data| self.frame(data))
            .concat(),
            Self::Openai => self.frame(json!({"choices": [{"index": 0, "delta": {"role": "assistant"}}]})),
            Self::Gemini | Self::Ollama => String::new(),
        }
    }

    fn chunk(self, text: &str) -> String {
        self.frame(match self {
            Self::Openai => json!({"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": null}]}),
            Self::Anthropic => {
                json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}})
            }
            Self::Gemini => json!({"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]}),
            Self::Ollama => json!({"message": {"role": "assistant", "content": text}, "done": false}),
        })
    }

    fn ending(self, cut_off: bool, read: u64) -> String {
        let reason = |complete, at_limit| if cut_off { at_limit } else { complete };
        match self {
            Self::Openai => {
                let choice = json!({"index": 0, "delta": {}, "finish_reason": reason("stop", "length")});
                self.frame(json!({"choices": [choice]})) + "data: [DONE]\n\n"
            }
            Self::Anthropic => [
                json!({"type": "content_block_stop", "index": 0}),
                json!({"type": "message_delta", "delta": {"stop_reason": reason("end_turn", "max_tokens")}}),
                json!({"type": "message_stop"}),
            ]
            .map(|data| self.frame(data))
            .concat(),
            Self::Gemini => self.frame(json!({"candidates": [{"finishReason": reason("STOP", "MAX_TOKENS")}]})),
            Self::Ollama => {
                self.frame(json!({"done": true, "done_reason": reason("stop", "length"), "prompt_eval_count": read}))
            }
        }
    }

    fn error(self, message: &str) -> String {
        self.frame(match self {
            Self::Openai | Self::Gemini => json!({"error": {"code": 503, "message": message}}),
            Self::Anthropic => json!({"type": "error", "error": {"type": "overloaded_error", "message": message}}),
            Self::Ollama => json!({"error": message}),
        })
    }
}
