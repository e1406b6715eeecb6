//! Sends the engine's events as notifications.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedReceiver;

use super::editor::Watcher;
use super::transport::output::FrameWriter;
use crate::api::events::Event;

const LONGEST_BURST: usize = 256;

/// `run` and `flush` keep the events' order because the runtime has one thread.
#[derive(Clone)]
pub struct Notifier {
    events: Arc<Mutex<UnboundedReceiver<Event>>>,
    output: FrameWriter,
    /// It is set by the first `editor/watch`, and then gets the events too.
    pub watcher: Arc<OnceLock<Arc<Watcher>>>,
}

impl Notifier {
    pub fn new(events: UnboundedReceiver<Event>, output: FrameWriter) -> Self {
        Self { events: Arc::new(Mutex::new(events)), output, watcher: Arc::default() }
    }

    /// Sends events as they happen.
    pub async fn run(self) {
        let mut burst = Vec::new();
        while std::future::poll_fn(|context| self.events.lock().poll_recv_many(context, &mut burst, LONGEST_BURST))
            .await
            > 0
        {
            self.send(std::mem::take(&mut burst));
        }
    }

    /// Sends the events that have happened so far.
    pub fn flush(&self) {
        let mut events = self.events.lock();
        self.send(std::iter::from_fn(|| events.try_recv().ok()).collect());
    }

    /// Of two usages of one conversation in a row, only the later is sent.
    fn send(&self, events: Vec<Event>) {
        for (index, event) in events.iter().enumerate() {
            match (event, events.get(index + 1)) {
                (Event::Usage(usage), Some(Event::Usage(later))) if usage.key == later.key => continue,
                (Event::Usage(usage), _) => self.output.notify("context/usage", usage),
                (Event::Status(status), _) => self.output.notify("compaction/status", status),
                (Event::Removed(key), _) => self.output.notify("conversation/removed", key),
                (Event::RequestEnded(ended), _) => self.output.notify("agent/requestEnded", ended),
            }
            if let Some(watcher) = self.watcher.get() {
                watcher.on_event(event);
            }
        }
    }
}
