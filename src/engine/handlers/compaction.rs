//! The requests that compact: run, apply and microcompact.

use std::sync::Arc;

use crate::api::events::{JobKind, JobState};
use crate::api::params::{ApplyParams, MicrocompactParams, RunParams};
use crate::api::results::{CompactionOutcome, MicrocompactResult};
use crate::conversation::{Conversation, Preview, PreviewId, Trigger};
use crate::engine::compactor::full::{self, StartResult};
use crate::engine::compactor::proposal::{self, ProposedSummary};
use crate::engine::compactor::snapshot::CompactionSnapshot;
use crate::engine::compactor::{automatic, memory_flush, micro};
use crate::engine::{ConversationQueue, OpenConversation, RunControl, limits};
use crate::error::{Error, ErrorKind, Result};
use crate::summary::edits;

pub async fn run(queue: Arc<ConversationQueue>, params: RunParams, control: RunControl) -> Result<CompactionOutcome> {
    // The user sees the progress for as long as this is held, which includes the commit.
    let _progress = Arc::clone(&control.progress);
    let started = queue.call(move |open| {
        if params.max_summary_tokens == Some(0) {
            return Err(Error::invalid("maxSummaryTokens", "must be at least 1"));
        }
        full::start(open, &params, Trigger::Manual, control, automatic::start_due_work)
    });
    match started.await? {
        StartResult::Skipped(outcome) => Ok(*outcome),
        StartResult::Running(outcome) => outcome.await.unwrap_or(Err(Error::Internal)),
    }
}

pub fn apply(open: &mut OpenConversation, params: ApplyParams) -> Result<CompactionOutcome> {
    // Editors on Windows hand back other line ends, which are no edit.
    let edited =
        params.body.map(|body| body.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_end().to_owned());
    if edited.as_ref().is_some_and(String::is_empty) {
        return Err(Error::invalid("body", "the summary is empty; leave `body` out to apply the preview as it is"));
    }
    let _lock = full::acquire_lock(open)?;
    open.catch_up()?;
    let settings = Arc::clone(open.settings());
    let mut history_for_notes = None;
    if settings.memory_flush_enabled {
        let &Preview { span, unread_limit, .. } = find_preview(open.conversation(), &params.preview_id)?;
        history_for_notes =
            CompactionSnapshot::of_span(open, span, unread_limit, &RunParams::default(), Trigger::Manual).ok();
    }
    let mut outcome = open.write(|backing| {
        let conversation = backing.conversation();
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
        proposal.plan(conversation, &settings)
    })?;
    outcome.memory_path = history_for_notes.map(memory_flush::flush_in_background);
    open.announce(JobKind::Full, Trigger::Manual, JobState::Started, None);
    full::conclude(open, Trigger::Manual, false, Ok(outcome))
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
    let mut rule = limits::clearing_rule(&open.policy(), open.settings());
    rule.age_secs = params.age_secs.unwrap_or(rule.age_secs);
    rule.tools = params.tools.map_or(rule.tools, Arc::from);
    if params.preview == Some(true) {
        Ok(micro::preview(open, &rule))
    } else {
        micro::run(open, &rule, Trigger::Manual)
    }
}
