//! A runtime for a model's connections. The HTTP client runs each as a task of its own, which can
//! outlive an abandoned request; ending their runtime closes them for certain.

use std::io;
use std::pin::pin;

use tokio::runtime::{Builder, Handle};
use tokio_util::sync::{CancellationToken, DropGuard};

pub struct ConnectionRuntime {
    runtime: Handle,
    _open: DropGuard,
}

impl ConnectionRuntime {
    pub fn start() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let closed = CancellationToken::new();
        let connections = Self { runtime: runtime.handle().clone(), _open: closed.clone().drop_guard() };
        std::thread::Builder::new().spawn(move || {
            runtime.block_on(closed.cancelled());
            runtime.shutdown_background();
        })?;
        Ok(connections)
    }

    /// What `request` spawns belongs to these connections.
    pub async fn own<T>(&self, request: impl Future<Output = T>) -> T {
        let mut request = pin!(request);
        std::future::poll_fn(|context| {
            let _inside = self.runtime.enter();
            request.as_mut().poll(context)
        })
        .await
    }
}
