//! A conversation's queue. Requests run in the order of their admission, off the runtime's thread.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{ConversationKey, Engine, OpenConversation};
use crate::error::{Error, Result};

type Task = Box<dyn FnOnce(&mut OpenConversation) + Send>;

pub struct ConversationQueue {
    pub key: ConversationKey,
    runtime: tokio::runtime::Handle,
    queue: Mutex<Queue>,
    live: Mutex<OpenConversation>,
}

#[derive(Default)]
struct Queue {
    tasks: VecDeque<Task>,
    draining: bool,
}

impl ConversationQueue {
    pub(super) fn new(engine: &Arc<Engine>, key: ConversationKey) -> Arc<Self> {
        Arc::new_cyclic(|handle| Self {
            runtime: engine.runtime.clone(),
            queue: Mutex::default(),
            live: Mutex::new(OpenConversation::new(engine, key.clone(), handle.clone())),
            key,
        })
    }

    /// Admits `request` at once, not when the future is first polled. It first sees what other
    /// processes wrote.
    pub fn call<T, F>(self: &Arc<Self>, request: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&mut OpenConversation) -> Result<T> + Send + 'static,
    {
        self.call_as_is(|live| live.catch_up().and_then(|()| request(live)))
    }

    /// As [`Self::call`], for work that must happen also when the store cannot be read.
    pub(super) fn call_as_is<T, F>(self: &Arc<Self>, request: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&mut OpenConversation) -> Result<T> + Send + 'static,
    {
        let (reply, replied) = oneshot::channel();
        self.post(move |live| {
            let result = request(live);
            live.publish();
            let _ = reply.send(result);
        });
        async { replied.await.unwrap_or(Err(Error::Internal)) }
    }

    pub(super) fn post(self: &Arc<Self>, task: impl FnOnce(&mut OpenConversation) + Send + 'static) {
        let mut queue = self.queue.lock();
        queue.tasks.push_back(Box::new(task));
        if !std::mem::replace(&mut queue.draining, true) {
            let handle = Arc::clone(self);
            self.runtime.spawn_blocking(move || handle.drain());
        }
    }

    fn drain(&self) {
        let mut live = self.live.lock();
        while let Some(task) = self.next_task() {
            if catch_unwind(AssertUnwindSafe(|| task(&mut live))).is_err() {
                live.recover();
            }
        }
    }

    fn next_task(&self) -> Option<Task> {
        let mut queue = self.queue.lock();
        let task = queue.tasks.pop_front();
        queue.draining = task.is_some();
        task
    }
}
