//! The conversations that this process has open, and the settings that they work under.

use std::sync::Arc;

use dashmap::DashMap;
use parking_lot::RwLock;

use super::compactor::automatic;
use super::open_conversation::{ConversationQueue, OpenConversation};
use super::services::{EngineMode, Services};
use super::unloading::RecentlyUsed;
use crate::settings::{AppPaths, Settings};
use crate::store::{ConversationKey, Listeners};

pub const DEFAULT_CONVERSATION: &str = "default";

pub struct Engine {
    services: Arc<Services>,
    settings: RwLock<Arc<Settings>>,
    conversations: DashMap<ConversationKey, Arc<ConversationQueue>>,
    recently_used: Arc<RecentlyUsed<ConversationQueue>>,
}

impl Engine {
    /// Must be called inside the runtime.
    pub fn new(paths: &AppPaths, settings: Settings, mode: EngineMode) -> Arc<Self> {
        Arc::new(Self {
            services: Arc::new(Services::new(paths, mode)),
            settings: RwLock::new(Arc::new(settings)),
            conversations: DashMap::new(),
            recently_used: RecentlyUsed::new(),
        })
    }

    pub fn paths(&self) -> &AppPaths {
        &self.services.paths
    }

    pub(super) fn services(&self) -> &Arc<Services> {
        &self.services
    }

    pub fn listeners(&self) -> &Listeners {
        &self.services.listeners
    }

    /// Opens the conversation if it is not open yet. Nothing is read before its first request.
    pub fn conversation(&self, key: ConversationKey) -> Arc<ConversationQueue> {
        let queue = self.conversations.entry(key.clone()).or_insert_with(|| {
            ConversationQueue::new(self.services.runtime.clone(), |queue| {
                OpenConversation::new(
                    Arc::clone(&self.services),
                    self.settings(),
                    key,
                    queue,
                    Arc::clone(&self.recently_used),
                )
            })
        });
        Arc::clone(&queue)
    }

    pub(super) fn open_conversations(&self) -> Vec<(ConversationKey, Arc<ConversationQueue>)> {
        self.conversations.iter().map(|entry| (entry.key().clone(), Arc::clone(entry.value()))).collect()
    }

    pub fn settings(&self) -> Arc<Settings> {
        Arc::clone(&self.settings.read())
    }

    /// Each open conversation sees the change after the requests that it has already admitted.
    pub fn set_settings(&self, settings: Settings) {
        let settings = Arc::new(settings);
        *self.settings.write() = Arc::clone(&settings);
        for (_, queue) in self.open_conversations() {
            let settings = Arc::clone(&settings);
            queue.post(move |open| {
                if *open.settings() != settings {
                    open.set_settings(settings);
                    automatic::start_due_work(open);
                    open.publish_usage();
                }
            });
        }
    }

    /// Cancels the work that waits for a model, now and from now on.
    pub fn stop_waiting(&self) {
        self.services.stopping.cancel();
    }

    /// Lets the running compactions end, then closes the store.
    pub async fn close(&self) {
        self.services.close().await;
    }
}
