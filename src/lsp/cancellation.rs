//! A cancellation reaches its request as a token. A request that changes something then answers
//! truthfully, where tower-lsp would report it cancelled although it took effect.

use std::sync::Arc;

use dashmap::DashMap;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};

tokio::task_local! {
    static CURRENT: CancellationToken;
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Ticket {
    Request(Value),
    Progress(Value),
}

#[derive(Clone, Default)]
pub struct Cancellations(Arc<DashMap<Ticket, CancellationToken>>);

/// The ticket is valid until this is dropped.
pub struct Registration(Cancellations, Ticket);

impl Cancellations {
    pub fn register(&self, ticket: Ticket, token: CancellationToken) -> Registration {
        self.0.insert(ticket.clone(), token);
        Registration(self.clone(), ticket)
    }

    pub fn cancel(&self, ticket: &Ticket) {
        if let Some(token) = self.0.get(ticket) {
            token.cancel();
        }
    }

    /// Runs the handler of the request `id`, in which [`current`] gives its token.
    pub fn scope<F: Future>(&self, id: Value, handler: F) -> impl Future<Output = F::Output> + use<F> {
        let token = CancellationToken::new();
        let registration = self.register(Ticket::Request(id), token.clone());
        CURRENT.scope(token, async move {
            let _registration = registration;
            handler.await
        })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.0.0.remove(&self.1);
    }
}

pub fn current() -> CancellationToken {
    CURRENT.try_with(Clone::clone).unwrap_or_default()
}

/// For a request that changes nothing: cancelling ends the wait for it.
pub async fn abandonable<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    current().run_until_cancelled(work).await.unwrap_or(Err(Error::Cancelled))
}
