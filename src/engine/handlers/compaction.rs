//! The requests that compact: run, apply and microcompact.

use std::sync::Arc;

use crate::api::events::{JobKind, JobState};
use crate::api::params::{ApplyParams, MicrocompactParams, RunParams};
use crate::api::results::{CompactionOutcome, MicrocompactResult};
use crate::compaction::microcompaction::ClearingRule;
use crate::conversation::{Conversation, EntryBatch, Preview, PreviewId, Trigger};
use crate::engine::compactor::full::{self, StartResult};
use crate::engine::compactor::proposal::{self, ProposedSummary};
use crate::engine::compactor::snapshot::CompactionSnapshot;
use crate::engine::compactor::{automatic, memory_flush, micro};
use crate::engine::{ConversationQueue, OpenConversation, RunControl, limits};
use crate::error::{Error, ErrorKind, Result};
use crate::settings::Settings;
use crate::summary::edits;

pub async fn run(queue: Arc<ConversationQueue>, params: RunParams, control: RunControl) -> Result<CompactionOutcome> {
    // The user sees the progress for as long as this is held, which includes the commit.
    let _progress = Arc::clone(&control.progress);
    outcome_of(queue.call(move |open| start(open, &params, control)).await?).await
}

pub fn start(open: &mut OpenConversation, params: &RunParams, control: RunControl) -> Result<StartResult> {
    if params.max_summary_tokens == Some(0) {
        return Err(Error::invalid("maxSummaryTokens", "must be at least 1"));
    }
    full::start(open, params, Trigger::Manual, control, automatic::start_due_work)
}

pub async fn outcome_of(started: StartResult) -> Result<CompactionOutcome> {
    match started {
        StartResult::Skipped(outcome) => Ok(*outcome),
        StartResult::Running(outcome) => outcome.await.unwrap_or(Err(Error::Internal)),
    }
}

pub fn apply(open: &mut OpenConversation, params: ApplyParams) -> Result<CompactionOutcome> {
    let _lock = full::acquire_lock(open)?;
    open.catch_up()?;
    let settings = Arc::clone(open.settings());
    let history_for_notes = history_for_notes(open, &params.preview_id)?;
    let mut outcome = open.write(|backing| plan_apply(backing.conversation(), &settings, &params))?;
    outcome.memory_path = history_for_notes.map(memory_flush::flush_in_background);
    open.announce(JobKind::Full, Trigger::Manual, JobState::Started, None);
    full::conclude(open, Trigger::Manual, false, Ok(outcome))
}

pub fn plan_apply(
    conversation: &Conversation,
    settings: &Settings,
    params: &ApplyParams,
) -> Result<(EntryBatch, CompactionOutcome)> {
    // Editors on Windows hand back other line ends, which are no edit.
    let edited = params
        .body
        .as_ref()
        .map(|body| body.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_end().to_owned());
    if edited.as_ref().is_some_and(String::is_empty) {
        return Err(Error::invalid("body", "the summary is empty; leave `body` out to apply the preview as it is"));
    }
    let preview = find_preview(conversation, &params.preview_id)?;
    let body = edited.unwrap_or_else(|| preview.body.clone());
    let proposal = ProposedSummary {
        span: preview.span,
        unread_limit: preview.unread_limit,
        edits: edits::after_preview(&preview.body, &body, preview.span.through, conversation.user_edits()),
        body,
        summariser: preview.summariser,
        passes: preview.passes,
        trigger: Trigger::Manual,
        is_preview: false,
    };
    proposal.plan(conversation, settings)
}

/// What the memory notes are taken from when a preview is applied, if they are switched on.
pub fn history_for_notes(open: &OpenConversation, preview_id: &str) -> Result<Option<CompactionSnapshot>> {
    if !open.settings().memory_flush_enabled {
        return Ok(None);
    }
    let &Preview { span, unread_limit, .. } = find_preview(open.conversation(), preview_id)?;
    Ok(CompactionSnapshot::of_span(open, span, unread_limit, &RunParams::default(), Trigger::Manual).ok())
}

fn find_preview<'a>(conversation: &'a Conversation, id: &str) -> Result<&'a Preview> {
    let id = match id.parse::<PreviewId>() {
        Ok(id) if (1..=conversation.last_ids.preview.0).contains(&id.0) => id,
        _ => return Err(ErrorKind::NotFound.error("There is no preview with this id. Make one with `preview: true`.")),
    };
    match conversation.previews.iter().find(|preview| preview.id == id) {
        Some(preview) if proposal::can_commit(conversation, preview.span) => Ok(preview),
        _ => Err(ErrorKind::StalePreview.error("The history has changed since this preview was made. Make a new one.")),
    }
}

pub fn microcompact(open: &mut OpenConversation, params: MicrocompactParams) -> Result<MicrocompactResult> {
    let rule = clearing_rule(open, &params);
    if params.preview == Some(true) {
        Ok(micro::preview(open, &rule))
    } else {
        micro::run(open, &rule, Trigger::Manual)
    }
}

pub fn clearing_rule(open: &OpenConversation, params: &MicrocompactParams) -> ClearingRule {
    let mut rule = limits::clearing_rule(&open.policy(), open.settings());
    rule.age_secs = params.age_secs.unwrap_or(rule.age_secs);
    rule.tools = params.tools.as_deref().map_or(rule.tools, Arc::from);
    rule
}
