//! Computes a conversation's usage, and decides when the client is told of it.

use super::backing::Backing;
use super::services::Services;
use super::{agent_presence, limits};
use crate::agents::Transcript;
use crate::api::events::Event;
use crate::api::usage::{PendingFork, PendingForkKind, Usage, UsageBasis};
use crate::compaction::microcompaction::ReclaimableTokens;
use crate::conversation::{Conversation, RawSize, WrittenForkRecord};
use crate::settings::Settings;
use crate::store::ConversationKey;
use crate::{clock, secrets};

const NAME_BYTES: usize = 80;

#[derive(Default)]
pub struct UsageReporter {
    /// The fork in which the work went on.
    pub continuation: Option<WrittenForkRecord>,
    reclaimable: ReclaimableTokens,
    /// What the client was last told, or has last read.
    published: Option<Usage>,
    /// Opening a conversation is no news to the client. Only a change after that is.
    changed_since_opening: bool,
}

impl UsageReporter {
    pub fn note_change(&mut self) {
        self.changed_since_opening = true;
    }

    /// The running total of reclaimable tokens holds only while the context merely grows.
    pub fn note_rewrite(&mut self) {
        self.reclaimable = ReclaimableTokens::default();
    }

    pub fn note_renewal(&mut self, first_position: usize) {
        self.reclaimable.forget_from(first_position);
    }

    /// For a followed conversation this is the agent's real context, without a pending fork.
    pub fn usage(
        &mut self,
        key: &ConversationKey,
        backing: &Backing,
        settings: &Settings,
        services: &Services,
    ) -> Usage {
        let with_fork = backing.conversation();
        let without_fork = backing.without_pending_fork();
        let actual = without_fork.unwrap_or(with_fork);
        let policy = limits::policy(with_fork, settings);
        let (used, size) = (actual.used(), actual.tokens_by_role.total());
        let clearable = self.reclaimable.tokens(actual, &limits::clearing_rule(&policy, settings), clock::now_ms());
        let used_when_cleared = actual.meter.used(size - RawSize::of_text(clearable, 0));
        let transcript = backing.transcript();
        let name = transcript.and_then(|transcript| transcript.session().name());
        Usage {
            key: key.clone(),
            title: actual.title.clone().unwrap_or_else(|| key.name.clone()),
            name: name.map(|name| secrets::masked_line(&name, NAME_BYTES)).filter(|name| !name.is_empty()),
            cwd: transcript.and_then(Transcript::cwd).map(Into::into),
            fork_of: actual.origin.as_ref().and_then(|origin| origin.parent.clone()),
            continued_in: self.continuation.as_ref().map(|fork| fork.conversation.clone()),
            source: actual.source.clone(),
            model: actual.model().map(str::to_owned),
            used_tokens: used,
            context_window: policy.window,
            window_source: limits::window(with_fork, settings).source,
            percent: policy.percent(used),
            threshold_percent: policy.threshold_percent,
            should_compact: policy.is_due(used),
            level: policy.level(used),
            basis: if actual.meter.is_reported(size) { UsageBasis::Reported } else { UsageBasis::Estimated },
            breakdown: actual.meter.breakdown(&actual.tokens_by_role),
            reclaimable_tokens: used.saturating_sub(used_when_cleared),
            phase: actual.workflow.phase,
            compactions: actual.rewrites.full_compactions(),
            followed: backing.is_followed(),
            path: transcript.and_then(|transcript| transcript.path()).map(Into::into),
            pending_fork: without_fork.map(|_| PendingFork {
                tokens_after: with_fork.used(),
                kind: if with_fork.rewrites.went_back() && with_fork.rewrites.undoable().is_empty() {
                    PendingForkKind::Undo
                } else {
                    PendingForkKind::Compaction
                },
                losses: transcript.map(|transcript| transcript.session().fork_losses()).unwrap_or_default(),
                path: with_fork.forks.pending().map(|file| file.path.clone()),
            }),
            agent: agent_presence::agent_usage(services, backing, with_fork),
            last_active: backing.last_active_us() / 1000,
            stored_bytes: None,
            store_error: backing.log().failure().map(str::to_owned),
            warnings: transcript.map(|transcript| transcript.warnings()).unwrap_or_default(),
        }
    }

    /// The event that brings the client up to date, if it needs one.
    pub fn news(
        &mut self,
        key: &ConversationKey,
        backing: &Backing,
        settings: &Settings,
        services: &Services,
    ) -> Option<Event> {
        let changed = std::mem::take(&mut self.changed_since_opening);
        // A fork that no agent has resumed has no time of last activity, and is not shown.
        if !backing.exists() || backing.last_active_us() == 0 {
            return self.withdrawal(key);
        }
        let usage = self.usage(key, backing, settings, services);
        self.news_of(usage, changed)
    }

    /// The event that takes the meter away, if the client has one.
    pub fn withdrawal(&mut self, key: &ConversationKey) -> Option<Event> {
        self.published.take().map(|_| Event::Removed(key.clone()))
    }

    /// For an unloaded conversation. It is no news to a client that has no meter for it.
    pub fn news_while_unloaded(&mut self, usage: Usage) -> Option<Event> {
        self.published.as_ref()?;
        self.news_of(usage, false)
    }

    fn news_of(&mut self, usage: Usage, changed: bool) -> Option<Event> {
        let is_news = self.published.as_ref().map_or(changed, |published| *published != usage);
        let event = is_news.then(|| Event::Usage(Box::new(usage.clone())));
        self.published = Some(usage);
        event
    }
}

/// An earlier usage of the conversation, with what the settings now make of it.
pub fn with_present_limits(usage: Usage, conversation: &Conversation, settings: &Settings) -> Usage {
    let (policy, used) = (limits::policy(conversation, settings), usage.used_tokens);
    Usage {
        context_window: policy.window,
        window_source: limits::window(conversation, settings).source,
        percent: policy.percent(used),
        threshold_percent: policy.threshold_percent,
        should_compact: policy.is_due(used),
        level: policy.level(used),
        ..usage
    }
}
