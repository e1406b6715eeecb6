//! A cancellation reaches its request as a token. A request that changes something then answers
//! truthfully, where tower-lsp would report it cancelled although it took effect.

use std::sync::Arc;

use dashmap::DashMap;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

tokio::task_local! {
    static CURRENT: CancellationToken;
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum CancellationKey {
    Request(Value),
    Progress(Value),
}

#[derive(Clone, Default)]
pub struct CancellationRegistry(Arc<DashMap<CancellationKey, CancellationToken>>);

/// The key cancels its token until this is dropped.
pub struct CancellationRegistration(CancellationRegistry, CancellationKey);

impl CancellationRegistry {
    pub fn register(&self, key: CancellationKey, token: CancellationToken) -> CancellationRegistration {
        self.0.insert(key.clone(), token);
        CancellationRegistration(self.clone(), key)
    }

    pub fn cancel(&self, key: &CancellationKey) {
        if let Some(token) = self.0.get(key) {
            token.cancel();
        }
    }

    /// Runs the handler of the request `id`, in which [`current`] gives its token.
    pub fn scope<F: Future>(&self, id: Value, handler: F) -> impl Future<Output = F::Output> + use<F> {
        let token = CancellationToken::new();
        let registration = self.register(CancellationKey::Request(id), token.clone());
        CURRENT.scope(token, async move {
            let _registration = registration;
            handler.await
        })
    }
}

impl Drop for CancellationRegistration {
    fn drop(&mut self) {
        self.0.0.remove(&self.1);
    }
}

pub fn current() -> CancellationToken {
    CURRENT.try_with(Clone::clone).unwrap_or_default()
}
