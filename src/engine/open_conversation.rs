//! One conversation that this process has open. It joins three parts and keeps them in step: where
//! the messages are, the compaction work, and the usage that the client sees.

use std::sync::{Arc, Weak};

use notify::RecommendedWatcher;

use super::backing::Backing;
use super::compactor::Compactor;
use super::forks::{chain, upkeep};
use super::queue::{QueuedState, RequestQueue};
use super::services::Services;
use super::unloading::{ActivityTracker, IDLE_TIME, RecentlyUsed, UnloadedConversation};
use super::usage::UsageReporter;
use super::{limits, session_lookup};
use crate::api::events::{Event, JobKind, JobState, JobStatus};
use crate::api::usage::Usage;
use crate::compaction::policy::CompactionPolicy;
use crate::conversation::{Conversation, EntryBatch, Trigger, WrittenForkRecord};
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
    recently_used: Arc<RecentlyUsed<ConversationQueue>>,
    activity: ActivityTracker,
    /// Set while the backing is empty, to save memory.
    unloaded: Option<Box<UnloadedConversation>>,
    /// We followed it until the client switched that off.
    was_followed: bool,
}

impl OpenConversation {
    pub(super) fn new(
        services: Arc<Services>,
        settings: Arc<Settings>,
        key: ConversationKey,
        queue: Weak<ConversationQueue>,
        recently_used: Arc<RecentlyUsed<ConversationQueue>>,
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
            recently_used,
            activity: ActivityTracker::default(),
            unloaded: None,
            was_followed: false,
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
        if self.unloaded.is_none() {
            self.compactor.drop_stale_first_pass(self.backing.conversation(), &self.settings);
        }
    }

    pub(super) fn keep_file_watcher(&mut self, watcher: RecommendedWatcher) {
        self.file_watcher = Some(watcher);
    }

    /// Takes in what other processes stored, and what the agent wrote.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        self.note_use();
        self.change_backing(Backing::catch_up)
    }

    /// Passes over a failure of the store if there is a file to meter, since the usage then names that failure.
    pub fn unless_metered(&self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if error.is_store_failure() && self.backing.transcript().is_some() => Ok(()),
            result => result,
        }
    }

    /// As [`Self::usage`], for a request that has not been prepared.
    pub fn usage_even_without_store(&mut self) -> Result<Usage> {
        let prepared = self.before_request();
        self.unless_metered(prepared).map(|()| self.usage())
    }

    /// Keeps this conversation loaded, and lets the one that was used least recently go.
    pub(super) fn note_use(&mut self) {
        self.activity.note_use(self.unloaded.take().is_some());
        if self.services.is_server()
            && let Some(least_recent) = self.recently_used.note_use(&self.queue)
        {
            least_recent.post(Self::unload_when_idle);
        }
    }

    fn unload_when_idle(&mut self) {
        if self.unloaded.is_some() || self.recently_used.contains(&self.queue) {
            return;
        }
        let usage = self.usage();
        let waits_for_agent = usage.agent.as_ref().is_some_and(|agent| agent.request.is_some());
        if waits_for_agent || self.compactor.running().is_some() || self.activity.is_in_use() {
            let queue = self.queue();
            self.services.runtime.spawn(async move {
                tokio::time::sleep(IDLE_TIME).await;
                queue.upgrade().inspect(|queue| queue.post(Self::unload_when_idle));
            });
            return;
        }
        self.unloaded = Some(Box::new(UnloadedConversation::of(&self.backing, usage)));
        self.backing.unload();
        self.usage_reporter.note_rewrite();
    }

    /// What is remembered of an unloaded conversation, if that still holds.
    pub(super) fn unloaded(&self) -> Option<&UnloadedConversation> {
        self.unloaded.as_deref().filter(|unloaded| unloaded.is_current(&self.backing, &self.services.store))
    }

    /// For a conversation that we found by ourselves. One that a client asked to follow stays as it is.
    pub(super) fn stop_following(&mut self) {
        if self.backing.is_followed() && self.file_watcher.is_none() {
            self.cancel_compaction();
            self.usage_reporter.withdrawal(&self.key).into_iter().for_each(|event| self.services.emit(event));
            (self.backing, self.unloaded) = (Backing::new(self.backing.log().key().clone()), None);
            (self.usage_reporter, self.was_followed) = (UsageReporter::default(), true);
        }
    }

    /// Requests still work on such a conversation. But nothing would move its meter, so it is neither announced nor listed.
    pub(super) fn is_no_longer_followed(&self) -> bool {
        self.was_followed && !self.settings.follow_transcripts && self.file_watcher.is_none()
    }

    /// Plans a batch of entries on the newest state and stores it, while no other process can write.
    pub(super) fn write<T>(&mut self, plan: impl FnOnce(&Backing) -> Result<(EntryBatch, T)>) -> Result<T> {
        self.change_backing(|backing, store| backing.write(store, plan))
    }

    /// Every change to the backing goes through here, so that the other two parts learn of it.
    pub(super) fn change_backing<T>(&mut self, change: impl FnOnce(&mut Backing, &Store) -> T) -> T {
        if self.unloaded.is_some() {
            // The change itself meets any failure again, and reports it.
            let _ = self.catch_up();
        }
        let was_edited = self.backing.is_edited();
        let result = change(&mut self.backing, &self.services.store);
        let changes = self.backing.take_changes();
        if changes.newsworthy {
            self.usage_reporter.note_change();
        }
        if changes.rewritten {
            self.usage_reporter.note_rewrite();
        }
        if let Some(position) = changes.renewed_from {
            self.usage_reporter.note_renewal(position);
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
    pub(super) fn continuation(&self) -> Option<&WrittenForkRecord> {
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
        if !self.services.is_server() || self.is_no_longer_followed() {
            return;
        }
        let Self { key, backing, settings, services, usage_reporter, .. } = self;
        let event = match &self.unloaded {
            Some(unloaded) => {
                unloaded.usage(backing, settings, services).and_then(|it| usage_reporter.news_while_unloaded(it))
            }
            None => usage_reporter.news(key, backing, settings, services),
        };
        if let Some(event) = event {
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
