//! One conversation that this process has open. It joins three parts and keeps them in step: where
//! the messages are, the compaction work, and the usage that the client sees.

use std::sync::{Arc, Weak};

use notify::RecommendedWatcher;

use super::backing::Backing;
use super::compactor::Compactor;
use super::forks::{chain, upkeep};
use super::queue::{QueuedState, RequestQueue};
use super::services::Services;
use super::usage::UsageReporter;
use super::{limits, session_lookup};
use crate::api::events::{Event, JobKind, JobState, JobStatus};
use crate::api::usage::Usage;
use crate::compaction::policy::CompactionPolicy;
use crate::conversation::{Conversation, EntryBatch, ForkFile, Trigger};
use crate::error::Result;
use crate::settings::Settings;
use crate::store::{ConversationKey, Store};

pub type ConversationQueue = RequestQueue<OpenConversation>;

pub struct OpenConversation {
    services: Arc<Services>,
    settings: Arc<Settings>,
    key: ConversationKey,
    queue: Weak<ConversationQueue>,
    backing: Backing,
    compactor: Compactor,
    usage_reporter: UsageReporter,
    /// Set for a file that a client asked to follow by its path.
    file_watcher: Option<RecommendedWatcher>,
}

impl OpenConversation {
    pub(super) fn new(
        services: Arc<Services>,
        settings: Arc<Settings>,
        key: ConversationKey,
        queue: Weak<ConversationQueue>,
    ) -> Self {
        let backing = Backing::new(key.clone());
        Self {
            services,
            settings,
            key,
            queue,
            backing,
            compactor: Compactor::default(),
            usage_reporter: UsageReporter::default(),
            file_watcher: None,
        }
    }

    pub(super) fn services(&self) -> &Arc<Services> {
        &self.services
    }

    pub(super) fn settings(&self) -> &Arc<Settings> {
        &self.settings
    }

    pub(super) fn key(&self) -> &ConversationKey {
        &self.key
    }

    pub(super) fn queue(&self) -> Weak<ConversationQueue> {
        Weak::clone(&self.queue)
    }

    pub(super) fn backing(&self) -> &Backing {
        &self.backing
    }

    pub(super) fn compactor(&self) -> &Compactor {
        &self.compactor
    }

    pub(super) fn compactor_mut(&mut self) -> &mut Compactor {
        &mut self.compactor
    }

    pub(super) fn conversation(&self) -> &Conversation {
        self.backing.conversation()
    }

    pub(super) fn policy(&self) -> CompactionPolicy {
        limits::policy(self.conversation(), &self.settings)
    }

    pub(super) fn is_due(&self) -> bool {
        self.policy().is_due(self.conversation().used())
    }

    pub fn usage(&mut self) -> Usage {
        self.usage_reporter.usage(&self.key, &self.backing, &self.settings, &self.services)
    }

    pub(super) fn set_settings(&mut self, settings: Arc<Settings>) {
        self.settings = settings;
        self.compactor.set_backoff(None);
        self.compactor.drop_stale_first_pass(self.backing.conversation(), &self.settings);
    }

    pub(super) fn keep_file_watcher(&mut self, watcher: RecommendedWatcher) {
        self.file_watcher = Some(watcher);
    }

    /// Takes in what other processes stored, and what the agent wrote.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        self.change_backing(Backing::catch_up)
    }

    /// Plans a batch of entries on the newest state and stores it, while no other process can write.
    pub(super) fn write<T>(&mut self, plan: impl FnOnce(&Backing) -> Result<(EntryBatch, T)>) -> Result<T> {
        self.change_backing(|backing, store| backing.write(store, plan))
    }

    /// Every change to the backing goes through here, so that the other two parts learn of it.
    pub(super) fn change_backing<T>(&mut self, change: impl FnOnce(&mut Backing, &Store) -> T) -> T {
        let was_edited = self.backing.is_edited();
        let result = change(&mut self.backing, &self.services.store);
        let changes = self.backing.take_changes();
        if changes.newsworthy {
            self.usage_reporter.note_change();
        }
        if changes.rewritten {
            self.usage_reporter.note_rewrite();
        }
        if changes.taken_back || (self.backing.is_edited() && !was_edited) {
            self.cancel_compaction();
        }
        self.compactor.drop_stale_first_pass(self.backing.conversation(), &self.settings);
        result
    }

    /// For work on the conversation's forks, after which it may go on in another session.
    pub(super) fn change_forks<T>(&mut self, change: impl FnOnce(&mut Backing, &Services) -> Result<T>) -> Result<T> {
        let services = Arc::clone(&self.services);
        let result = self.change_backing(|backing, _| change(backing, &services))?;
        self.usage_reporter.continuation = chain::continuation(&self.backing, &services.store)?;
        Ok(result)
    }

    /// The fork in which the work went on, if none went on here.
    pub(super) fn continuation(&self) -> Option<&ForkFile> {
        self.usage_reporter.continuation.as_ref()
    }

    /// A fork that cannot be kept up to date must not fail other requests. Resuming it reports the error.
    pub(super) fn settle_forks(&mut self) {
        if self.backing.transcript().is_some()
            && let Err(error) = self.change_forks(upkeep::settle)
        {
            tracing::warn!("cannot keep the fork of {} up to date: {error}", self.key.name);
        }
    }

    /// Returns whether a compaction was running.
    pub(super) fn cancel_compaction(&mut self) -> bool {
        let Some(trigger) = self.compactor.take_running().map(|running| running.trigger) else { return false };
        self.announce(JobKind::Full, trigger, JobState::Cancelled, None);
        true
    }

    /// Forgets all state, after the conversation was deleted.
    pub(super) fn clear(&mut self) {
        if self.backing.exists() {
            self.services.emit(Event::Removed(self.key.clone()));
        }
        self.backing = Backing::new(self.key.clone());
        self.compactor = Compactor::default();
        self.usage_reporter = UsageReporter::default();
        self.file_watcher = None;
    }

    /// Tells the client of a job's state, after the usage that the job has led to.
    pub(super) fn announce(&mut self, kind: JobKind, trigger: Trigger, state: JobState, message: Option<String>) {
        self.publish_usage();
        self.services.emit(Event::Status(JobStatus { key: self.key.clone(), kind, trigger, state, message }));
    }

    pub(super) fn publish_usage(&mut self) {
        if self.services.is_server()
            && let Some(event) = self.usage_reporter.news(&self.key, &self.backing, &self.settings, &self.services)
        {
            self.services.emit(event);
        }
    }
}

impl QueuedState for OpenConversation {
    fn before_request(&mut self) -> Result<()> {
        self.catch_up()?;
        if self.settings.follow_transcripts && self.services.is_server() {
            let key = self.key.clone();
            self.change_backing(|backing, store| session_lookup::load_if_missing(backing, store, &key))?;
        }
        self.settle_forks();
        Ok(())
    }

    fn after_request(&mut self) {
        self.settle_forks();
        self.publish_usage();
    }

    fn after_panic(&mut self) {
        self.cancel_compaction();
        self.backing.forget_log();
    }
}
