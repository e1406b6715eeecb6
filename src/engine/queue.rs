//! Runs the requests on one piece of state in the order of their admission, off the runtime's thread.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::error::{Error, Result};

/// What the queue asks of its state around each request.
pub trait QueuedState: Send + 'static {
    fn before_request(&mut self) -> Result<()>;
    /// Runs before the reply is sent.
    fn after_request(&mut self);
    /// The state may be half changed at this point.
    fn after_panic(&mut self);
}

type Task<S> = Box<dyn FnOnce(&mut S) + Send>;

pub struct RequestQueue<S> {
    runtime: tokio::runtime::Handle,
    pending: Mutex<PendingTasks<S>>,
    state: Mutex<S>,
}

struct PendingTasks<S> {
    tasks: VecDeque<Task<S>>,
    /// A thread is working through the tasks, and will also take those that are added.
    draining: bool,
}

impl<S: QueuedState> RequestQueue<S> {
    /// The state gets a reference to its queue, so that its background work can come back to it.
    pub fn new(runtime: tokio::runtime::Handle, state: impl FnOnce(Weak<Self>) -> S) -> Arc<Self> {
        Arc::new_cyclic(|queue| Self {
            runtime,
            pending: Mutex::new(PendingTasks { tasks: VecDeque::new(), draining: false }),
            state: Mutex::new(state(Weak::clone(queue))),
        })
    }

    /// Admits `request` at once, and not only when the future is first polled.
    pub fn call<T, F>(self: &Arc<Self>, request: F) -> impl Future<Output = Result<T>> + use<S, T, F>
    where
        T: Send + 'static,
        F: FnOnce(&mut S) -> Result<T> + Send + 'static,
    {
        self.call_unprepared(|state| state.before_request().and_then(|()| request(state)))
    }

    /// As [`Self::call`], but without [`QueuedState::before_request`], which can fail.
    pub fn call_unprepared<T, F>(self: &Arc<Self>, request: F) -> impl Future<Output = Result<T>> + use<S, T, F>
    where
        T: Send + 'static,
        F: FnOnce(&mut S) -> Result<T> + Send + 'static,
    {
        let (reply, replied) = oneshot::channel();
        self.post(move |state| {
            let result = request(state);
            state.after_request();
            let _ = reply.send(result);
        });
        async { replied.await.unwrap_or(Err(Error::Internal)) }
    }

    /// Admits a task that nobody waits for.
    pub fn post(self: &Arc<Self>, task: impl FnOnce(&mut S) + Send + 'static) {
        let mut pending = self.pending.lock();
        pending.tasks.push_back(Box::new(task));
        if !std::mem::replace(&mut pending.draining, true) {
            let queue = Arc::clone(self);
            self.runtime.spawn_blocking(move || queue.drain());
        }
    }

    fn drain(&self) {
        let mut state = self.state.lock();
        while let Some(task) = self.next_task() {
            if catch_unwind(AssertUnwindSafe(|| task(&mut state))).is_err() {
                state.after_panic();
            }
        }
    }

    fn next_task(&self) -> Option<Task<S>> {
        let mut pending = self.pending.lock();
        let task = pending.tasks.pop_front();
        pending.draining = task.is_some();
        task
    }
}
