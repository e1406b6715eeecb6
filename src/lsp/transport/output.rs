//! Writes frames to standard output, on a thread of its own.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use serde::Serialize;

/// Past this, no more input is taken until the client reads.
const MOST_UNREAD_BYTES: usize = 32 << 20;
/// How long the end waits for a client that does not read.
const UNREAD_OUTPUT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub struct FrameWriter(Arc<SharedBuffer>);

#[derive(Default)]
struct SharedBuffer {
    state: Mutex<OutputBuffer>,
    filled: Condvar,
    drained: Condvar,
}

#[derive(Default)]
struct OutputBuffer {
    waiting: Vec<u8>,
    unwritten: usize,
    closed: bool,
}

#[derive(Serialize)]
struct Notification<'a, P> {
    jsonrpc: &'a str,
    method: &'a str,
    params: P,
}

impl FrameWriter {
    pub fn start(mut sink: impl Write + Send + 'static) -> Self {
        let output = Self::default();
        let shared = Arc::clone(&output.0);
        std::thread::spawn(move || {
            let mut state = shared.state.lock();
            while !state.closed {
                shared.filled.wait_while(&mut state, |state| state.waiting.is_empty());
                for chunk in std::mem::take(&mut state.waiting).chunks(1 << 20) {
                    let written = parking_lot::MutexGuard::unlocked(&mut state, || {
                        sink.write_all(chunk).and_then(|()| sink.flush())
                    });
                    state.closed |= written.is_err();
                    state.unwritten -= chunk.len();
                    shared.drained.notify_all();
                }
            }
        });
        output
    }

    pub fn send(&self, message: &impl Serialize) {
        let mut body = serde_json::to_vec(message).unwrap_or_default();
        // Standard output holds back what follows the last line end, for a second write.
        body.push(b'\n');
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        let mut state = self.0.state.lock();
        if !state.closed {
            state.waiting.extend_from_slice(header.as_bytes());
            state.waiting.extend_from_slice(&body);
            state.unwritten += header.len() + body.len();
            self.0.filled.notify_one();
        }
    }

    pub fn notify(&self, method: &str, params: &impl Serialize) {
        self.send(&Notification { jsonrpc: "2.0", method, params });
    }

    pub fn is_congested(&self) -> bool {
        let state = self.0.state.lock();
        state.unwritten > MOST_UNREAD_BYTES && !state.closed
    }

    /// True once the client has closed its end.
    pub fn is_closed(&self) -> bool {
        self.0.state.lock().closed
    }

    /// Blocks until all is written, for as long as the client goes on reading.
    pub fn flush(&self) {
        let mut state = self.0.state.lock();
        while state.unwritten > 0
            && !state.closed
            && !self.0.drained.wait_for(&mut state, UNREAD_OUTPUT_TIMEOUT).timed_out()
        {}
    }
}
