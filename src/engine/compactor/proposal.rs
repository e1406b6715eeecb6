//! Turns a written summary into an entry of the log: a compaction, or a preview of one.

use std::sync::Arc;

use crate::api::results::{CompactionOutcome, OutcomeStatus};
use crate::clock;
use crate::compaction::{cut, kept_system, thinking, unread, warnings};
use crate::conversation::{
    Compaction, CompactionMeta, Conversation, EntryBatch, LogEntry, Preview, RawSize, SummarisedSpan, SummariserKind,
    Trigger, UserEdits,
};
use crate::engine::limits;
use crate::error::{Error, Result};
use crate::format::Message;
use crate::settings::Settings;
use crate::summary::frame;

pub struct ProposedSummary {
    pub span: SummarisedSpan,
    /// The size to which unread results are shortened, where nothing else can be freed.
    pub unread_limit: Option<u64>,
    pub body: String,
    /// What the user changed in this summary or in earlier ones.
    pub edits: UserEdits,
    pub summariser: SummariserKind,
    pub passes: u8,
    pub trigger: Trigger,
    pub is_preview: bool,
}

/// A summary can be committed if all that it summarised is unchanged, and the tail can still begin there.
pub fn can_commit(conversation: &Conversation, span: SummarisedSpan) -> bool {
    conversation.is_current(span) && cut::is_valid(conversation, span.cut)
}

impl ProposedSummary {
    /// Pins and workflow are added only here, so that those which were set during the summary count.
    pub fn plan(self, conversation: &Conversation, settings: &Settings) -> Result<(EntryBatch, CompactionOutcome)> {
        let Self { span, unread_limit, body, edits, summariser, passes, trigger, is_preview } = self;
        let summary = frame::summary(&body, &conversation.pins, &conversation.workflow);
        let format = conversation.format.unwrap_or_default();
        let message = Message::new(format, &format.user_message(&summary, 0)).map_err(|_| Error::Internal)?;
        let policy = limits::policy(conversation, settings);
        let summary_tokens = conversation.meter.tokens(RawSize::of_text(message.cost().total(), 1));
        let shortening = unread::shortening(conversation, span.cut, summary_tokens, unread_limit, &policy);
        let warnings =
            [warnings::shortened_results(&shortening.results), warnings::abandoned_calls(conversation, span.cut)];
        let mut compaction = Compaction {
            meta: next_meta(conversation, settings, trigger),
            span,
            summary: summary.clone(),
            summary_tokens: message.cost().total(),
            summary_fingerprint: message.fingerprint(),
            edits,
            kept_system: kept_system::select(conversation, span.cut, &policy),
            kept_system_in_tail: format.system_messages_follow_user(),
            shortened: shortening.results,
            summariser,
            passes,
            workflow: conversation.workflow.clone(),
        };
        compaction.meta.tokens_after = conversation.used_after(LogEntry::Compacted(Arc::new(compaction.clone())));
        let mut outcome = CompactionOutcome {
            summary,
            summariser,
            passes,
            tokens_after: compaction.meta.tokens_after,
            warnings: warnings.into_iter().flatten().collect(),
            kept_messages: (conversation.cut() + conversation.unsummarised().len()).saturating_sub(span.cut),
            ..skipped(conversation, None)
        };
        let entry = if is_preview {
            let id = conversation.last_ids.preview.next();
            (outcome.status, outcome.preview_id, outcome.body) = (OutcomeStatus::Preview, Some(id), Some(body.clone()));
            LogEntry::Previewed(Arc::new(Preview {
                id,
                span,
                version_1_base: None,
                unread_limit,
                body,
                summariser,
                passes,
            }))
        } else {
            (outcome.status, outcome.compaction_id) = (OutcomeStatus::Compacted, Some(compaction.meta.id));
            LogEntry::Compacted(Arc::new(compaction))
        };
        Ok((entry.into(), outcome))
    }
}

pub fn skipped(conversation: &Conversation, reason: Option<String>) -> CompactionOutcome {
    CompactionOutcome {
        status: OutcomeStatus::Skipped,
        reason,
        summary: String::new(),
        summariser: SummariserKind::Builtin,
        passes: 0,
        phase: conversation.workflow.phase,
        tokens_before: conversation.used(),
        tokens_after: conversation.used(),
        warnings: Vec::new(),
        compaction_id: None,
        preview_id: None,
        body: None,
        memory_path: None,
        kept_messages: conversation.unsummarised().len(),
    }
}

/// The record of a rewrite that is about to be made. The caller fills in `tokens_after`.
pub fn next_meta(conversation: &Conversation, settings: &Settings, trigger: Trigger) -> CompactionMeta {
    CompactionMeta {
        id: conversation.last_ids.compaction.next(),
        trigger,
        time: clock::now_ms(),
        tokens_before: conversation.used(),
        tokens_after: 0,
        keep_thinking: settings.keep_thinking || thinking::is_by_another_maker(conversation),
        thinking_kept_from: thinking::unfinished_round(conversation),
        last_message: conversation.history.stubs().next_back().map(|stub| stub.id).unwrap_or_default(),
        agent_compactions: conversation.rewrites.agent_compactions(),
    }
}
