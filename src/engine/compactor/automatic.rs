//! Starts the work that a filling context calls for: microcompaction, the first pass, and the full compaction.

use std::sync::Arc;

use futures::FutureExt;
use futures::channel::oneshot;

use super::first_pass::FirstPassAttempt;
use super::full::{self, RunControl, StartResult};
use super::model_summariser::ModelSummariser;
use super::snapshot::CompactionSnapshot;
use super::status::JobStatusGuard;
use super::{backoff, micro};
use crate::api::events::{JobKind, JobState};
use crate::api::params::RunParams;
use crate::clock;
use crate::compaction::policy::{CompactionPolicy, UsageLevel};
use crate::conversation::Trigger;
use crate::engine::{OpenConversation, limits};
use crate::error::{Error, ErrorKind};

/// A followed conversation belongs to its agent, so we never compact it unasked.
pub fn is_enabled(open: &OpenConversation) -> bool {
    !open.backing().is_followed() && open.conversation().options.auto_compact.unwrap_or(open.settings().auto_compact)
}

pub fn start_due_work(open: &mut OpenConversation) {
    try_start_due_work(open);
}

/// Returns false if a compaction was due, and another process held the lock.
pub fn try_start_due_work(open: &mut OpenConversation) -> bool {
    let (policy, conversation) = (open.policy(), open.conversation());
    // The user has just undone a compaction, and would not want it back at once.
    let held_back = conversation.just_undone && !policy.overflows(conversation.used());
    if !open.services().is_server() || open.backing().is_followed() || open.compactor().running().is_some() || held_back
    {
        return true;
    }
    microcompact_if_worthwhile(open, &policy);
    if !open.is_due() {
        open.compactor_mut().set_backoff(None);
        start_first_pass_if_near(open, &policy);
        return true;
    }
    let backoff = open.compactor().backoff();
    if !is_enabled(open) || backoff.is_some_and(|it| !it.allows_attempt(open.conversation(), open.settings(), &policy))
    {
        return true;
    }
    let reason = match full::start(open, &RunParams::default(), Trigger::Auto, RunControl::default(), start_due_work) {
        Ok(StartResult::Running(_)) => return true,
        Err(Error::Failed { kind: ErrorKind::Busy, .. }) => return false,
        Ok(StartResult::Skipped(outcome)) => backoff::why_compaction_cannot_help(open.conversation(), &open.policy())
            .or(outcome.reason)
            .unwrap_or_default(),
        Err(error) => error.to_string(),
    };
    open.announce(JobKind::Full, Trigger::Auto, JobState::Started, None);
    open.announce(JobKind::Full, Trigger::Auto, JobState::Failed, Some(reason.clone()));
    full::back_off_if_due(open, vec![reason], false);
    true
}

fn microcompact_if_worthwhile(open: &mut OpenConversation, policy: &CompactionPolicy) {
    if !open.settings().microcompacts_by_itself() || policy.level(open.conversation().used()) == UsageLevel::Ok {
        return;
    }
    let rule = limits::clearing_rule(policy, open.settings());
    // The usage has a running total, which costs nothing and rules out most calls of the exact selection.
    if open.usage().reclaimable_tokens >= policy.minimum_saving()
        && rule.select(open.conversation(), clock::now_ms(), true).saving >= policy.minimum_saving()
    {
        // A failure has been announced, and the full compaction may still help.
        let _ = micro::run(open, &rule, Trigger::Auto);
    }
}

fn start_first_pass_if_near(open: &mut OpenConversation, policy: &CompactionPolicy) {
    let (conversation, settings) = (open.conversation(), open.settings());
    let used = conversation.used();
    let is_wanted = settings.two_pass_enabled
        && settings.provider.is_some()
        && policy.level(used) == UsageLevel::Warning
        && open.compactor().first_pass().is_none_or(|last| last.needs_retry(used, policy))
        && backoff::summarisable_tokens(conversation, settings, policy) >= policy.minimum_saving();
    if !is_wanted {
        return;
    }
    let Ok(snapshot) = CompactionSnapshot::take(open, &RunParams::default(), Trigger::Auto) else { return };
    let (sender, summary) = oneshot::channel();
    let cancel = open.services().stopping.child_token();
    let job = (summary.shared(), cancel.clone().drop_guard());
    let attempt = FirstPassAttempt::new(conversation, snapshot.span, snapshot.model.clone(), job);
    open.compactor_mut().set_first_pass(attempt);
    let status = JobStatusGuard::start(&snapshot, JobKind::FirstPass);
    let work = write_first_pass(Arc::new(snapshot), sender, status);
    open.services().spawn_job(cancel.run_until_cancelled_owned(work).map(drop));
}

async fn write_first_pass(snapshot: Arc<CompactionSnapshot>, sender: oneshot::Sender<String>, status: JobStatusGuard) {
    let summary = async {
        let mut model = ModelSummariser::start(&snapshot, Arc::new(drop)).await?.ok_or(Error::Internal)?;
        model.first_pass_summary().await
    };
    match summary.await {
        Ok(summary) => {
            let _ = sender.send(summary);
            status.end(JobState::Finished, None);
        }
        Err(Error::Cancelled) => {}
        Err(error) => {
            // The attempt must show as failed before the client hears of it.
            drop(sender);
            status.end(JobState::Failed, Some(error.to_string()));
        }
    }
}
