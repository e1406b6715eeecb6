//! Counts the tokens of a file's messages on another thread, while the rest of the file is still being read.
//!
//! A message counts itself on first use, so this only saves time, and nothing waits for it.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, LazyLock, Weak};

use crate::format::Message;

/// Waking the thread for each message would cost about as much as it saves.
const BATCH_MESSAGES: usize = 64;

/// The references are weak, so that a message which a reader has replaced meanwhile is skipped.
type Batch = Vec<Weak<Message>>;

static COUNTING_THREAD: LazyLock<Sender<Batch>> = LazyLock::new(|| {
    let (sender, batches) = mpsc::channel::<Batch>();
    let _ = std::thread::Builder::new().name("token counts".into()).spawn(move || {
        for message in batches.into_iter().flatten().filter_map(|message| message.upgrade()) {
            message.cost();
            message.fingerprint();
        }
    });
    sender
});

#[derive(Default)]
pub struct BackgroundTokenCounter(Batch);

impl BackgroundTokenCounter {
    pub fn add(&mut self, message: Message) -> Arc<Message> {
        let message = Arc::new(message);
        self.0.push(Arc::downgrade(&message));
        if self.0.len() == BATCH_MESSAGES {
            let _ = COUNTING_THREAD.send(std::mem::take(&mut self.0));
        }
        message
    }
}
