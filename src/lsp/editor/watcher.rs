//! Keeps a client that has sent `editor/watch` up to date, and tells it what the user should know without having asked.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::description;
use super::due_record::AnnouncedDueCompactions;
use super::terminals::Session;
use crate::api::agents::{RecordOfferParams, RequestEnd};
use crate::api::editor::{ClientCommand, DescribedUsage, Notice, NoticeKind};
use crate::api::events::{Event, JobKind, JobState, JobStatus};
use crate::api::usage::{Usage, WindowSource};
use crate::clock;
use crate::compaction::policy::UsageLevel;
use crate::conversation::Trigger;
use crate::engine::Engine;
use crate::engine::handlers::setup;
use crate::lsp::transport::output::FrameWriter;
use crate::store::ConversationKey;

/// The notice that compaction is due waits this long, because it is not needed if an automatic one starts meanwhile.
const DUE_GRACE: Duration = Duration::from_millis(500);
/// A conversation that has been quiet for longer is no longer the user's concern, and causes no notice.
const RECENT_MS: i64 = 3_600_000;
/// The time that a terminal and its shell may take to start an agent.
const AGENT_START_MS: i64 = 10_000;

pub struct Watcher {
    engine: Arc<Engine>,
    output: FrameWriter,
    announced_due: AnnouncedDueCompactions,
    state: Mutex<WatchState>,
}

#[derive(Default)]
struct WatchState {
    conversations: FxHashMap<ConversationKey, WatchedConversation>,
    has_several_folders: bool,
    reported_store_error: Option<String>,
    usage_events: u64,
}

#[derive(Default)]
struct WatchedConversation {
    usage: Option<Usage>,
    /// The value of `usage_events` when the usage last came in an event.
    updated_at: u64,
    jobs: Vec<(JobKind, Trigger)>,
    resumed_by_ms: i64,
    is_announced_as_due: bool,
    /// An automatic compaction is tried again and again, so only the first of its failures is shown.
    has_reported_failure: bool,
}

impl Watcher {
    pub fn new(engine: Arc<Engine>, output: FrameWriter, client_name: &str) -> Arc<Self> {
        let announced_due = AnnouncedDueCompactions::open(&engine.paths().data, client_name);
        Arc::new(Self { engine, output, announced_due, state: Mutex::default() })
    }

    /// The result is for `show_listed`.
    pub fn begin_listing(&self, has_several_folders: bool) -> u64 {
        let mut state = self.state.lock();
        state.has_several_folders = has_several_folders;
        state.usage_events
    }

    /// Where an event has come since the listing began, its usage is the newer one and stays.
    pub fn show_listed(self: &Arc<Self>, listed: Vec<Usage>, began_at: u64) {
        let mut state = self.state.lock();
        for usage in listed {
            if state.conversations.get(&usage.key).is_none_or(|watched| watched.updated_at <= began_at) {
                self.update(&mut state, usage);
            }
        }
    }

    pub fn on_event(self: &Arc<Self>, event: &Event) {
        let mut state = self.state.lock();
        match event {
            Event::Usage(usage) => {
                state.usage_events += 1;
                let updated_at = state.usage_events;
                state.conversations.entry(usage.key.clone()).or_default().updated_at = updated_at;
                self.update(&mut state, Usage::clone(usage));
            }
            Event::Status(status) => self.update_job(&mut state, status),
            Event::Removed(key) => {
                // The entry stays, so that a listing that is under way does not bring the conversation back.
                state.usage_events += 1;
                let removed = WatchedConversation { updated_at: state.usage_events, ..Default::default() };
                state.conversations.insert(key.clone(), removed);
            }
            Event::RequestEnded(ended) => {
                let kind = match ended.state {
                    RequestEnd::Finished => NoticeKind::Info,
                    RequestEnd::Failed | RequestEnd::Expired => NoticeKind::Warning,
                    // Whoever cancelled it has had a reply.
                    RequestEnd::Cancelled => return,
                };
                if let Some(usage) = state.conversations.get(&ended.key).and_then(|watched| watched.usage.as_ref()) {
                    self.show(usage, Notice::new(kind, &ended.message));
                }
            }
        }
    }

    pub fn usage(&self, key: &ConversationKey) -> Option<Usage> {
        self.state.lock().conversations.get(key)?.usage.clone()
    }

    /// The sessions that an agent may have open. Where the work went on in a fork, that stands for the whole chain.
    pub fn sessions(&self) -> Vec<Session> {
        let session = |watched: &WatchedConversation| {
            let usage = watched.usage.clone().filter(|usage| usage.followed && usage.continued_in.is_none())?;
            let session = Session::of(usage);
            Some(Session { last_active_ms: session.last_active_ms.max(watched.resumed_by_ms), ..session })
        };
        self.state.lock().conversations.values().filter_map(session).collect()
    }

    /// An agent that starts now belongs to this conversation, although it has written nothing yet.
    pub fn note_resumed(&self, key: &ConversationKey) {
        self.state.lock().conversations.entry(key.clone()).or_default().resumed_by_ms =
            clock::now_ms() + AGENT_START_MS;
    }

    /// Sends a notice that names its conversation.
    pub fn show(&self, usage: &Usage, notice: Notice) {
        let message = format!("{}: {}", description::label(usage), notice.message);
        self.output.notify("editor/notice", &Notice { key: Some(usage.key.clone()), message, ..notice });
    }

    pub fn report_store_error(&self, error: &str) {
        self.report_store_error_once(&mut self.state.lock(), error);
    }

    fn report_store_error_once(&self, state: &mut WatchState, error: &str) {
        if state.reported_store_error.replace(error.to_owned()).as_deref() != Some(error) {
            let notice = Notice::new(NoticeKind::Warning, error).action("Restart Server", ClientCommand::Restart);
            self.output.notify("editor/notice", &notice);
        }
    }

    fn update(self: &Arc<Self>, state: &mut WatchState, usage: Usage) {
        if let Some(error) = &usage.store_error {
            self.report_store_error_once(state, error);
        }
        let watched = state.conversations.entry(usage.key.clone()).or_default();
        let earlier = watched.usage.replace(usage.clone());
        let is_recent = clock::now_ms() - usage.last_active < RECENT_MS;
        if usage.level == UsageLevel::Ok && earlier.as_ref().is_none_or(|earlier| earlier.level != UsageLevel::Ok) {
            watched.is_announced_as_due = false;
            self.announced_due.remove(&usage.key);
        }
        if is_recent && usage.should_compact && !std::mem::replace(&mut watched.is_announced_as_due, true) {
            tokio::spawn(Arc::clone(self).announce_due(usage.key.clone()));
        }
        if is_recent && should_offer_install(&usage) && !earlier.as_ref().is_some_and(should_offer_install) {
            tokio::spawn(Arc::clone(self).offer_install(usage.clone()));
        }
        self.send_conversation(state, &usage.key);
    }

    fn update_job(&self, state: &mut WatchState, status: &JobStatus) {
        let watched = state.conversations.entry(status.key.clone()).or_default();
        watched.jobs.retain(|(kind, _)| *kind != status.kind);
        let is_automatic_compaction = status.kind == JobKind::Full && status.trigger == Trigger::Auto;
        let mut notice = None;
        match status.state {
            JobState::Started => watched.jobs.push((status.kind, status.trigger)),
            JobState::Finished if status.kind == JobKind::Full => {
                watched.has_reported_failure = false;
                if is_automatic_compaction {
                    let compacted = Notice::new(NoticeKind::Automatic, "Compacted automatically.");
                    notice = Some(compacted.action("Undo", ClientCommand::Undo));
                }
            }
            JobState::Failed if is_automatic_compaction && !watched.has_reported_failure => {
                watched.has_reported_failure = true;
                let message = format!("Automatic compaction failed. {}", status.message.as_deref().unwrap_or_default());
                notice = Some(
                    Notice::new(NoticeKind::Warning, message).action("Open Settings", ClientCommand::OpenSettings),
                );
            }
            JobState::Finished | JobState::Failed | JobState::Cancelled => {}
        }
        if let (Some(notice), Some(usage)) = (notice, &watched.usage) {
            self.show(usage, notice);
        }
        self.send_conversation(state, &status.key);
    }

    fn send_conversation(&self, state: &WatchState, key: &ConversationKey) {
        if let Some(WatchedConversation { usage: Some(usage), jobs, .. }) = state.conversations.get(key) {
            let description = description::describe(usage, jobs, state.has_several_folders);
            self.output.notify("editor/conversation", &DescribedUsage { usage, description });
        }
    }

    async fn announce_due(self: Arc<Self>, key: ConversationKey) {
        tokio::time::sleep(DUE_GRACE).await;
        let state = self.state.lock();
        let Some(watched @ WatchedConversation { usage: Some(usage), .. }) = state.conversations.get(&key) else {
            return;
        };
        let is_being_handled = description::is_compacting(&watched.jobs)
            || description::has_waiting_request(usage)
            || usage.pending_fork.is_some()
            || usage.continued_in.is_some()
            || watched.has_reported_failure;
        if !usage.should_compact || is_being_handled || !self.announced_due.add(&key) {
            return;
        }
        let mut notice = Notice::new(NoticeKind::Due, format!("The context is {}% full.", usage.percent))
            .action("Compact", ClientCommand::Compact)
            .action("Preview", ClientCommand::Preview);
        if usage.window_source == WindowSource::Assumed {
            notice = notice.action("Set Window Size", ClientCommand::Window);
        }
        self.show(usage, notice);
    }

    async fn offer_install(self: Arc<Self>, usage: Usage) {
        let params = RecordOfferParams { agent: usage.source.name().to_owned(), declined: None };
        // Of several editors that see the agent at the same time, only one is the first.
        if !setup::record_offer(Arc::clone(&self.engine), params).await.is_ok_and(|offer| offer.is_first) {
            return;
        }
        let (name, agent) = (description::agent_name(&usage), json!({"agent": usage.source}));
        let notice = Notice::new(NoticeKind::Info, format!("Compaction can work inside {name}, with an adapter."))
            .action_with("Install", ClientCommand::Install, agent.clone())
            .action_with("No", ClientCommand::DeclineInstall, agent);
        self.output.notify("editor/notice", &notice);
    }
}

fn should_offer_install(usage: &Usage) -> bool {
    usage.agent.as_ref().is_some_and(|agent| agent.offer_install)
}
