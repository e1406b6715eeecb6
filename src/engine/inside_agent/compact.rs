//! A full compaction that the agent carries out.
//!
//! It is made like any other, but on an ephemeral copy of the conversation. The agent is told the
//! result, and the store gets only a record of it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::microcompact::replaced_results;
use crate::api::hooks::{AgentsCut, CompactHookParams, CompactHookReply};
use crate::api::params::RunParams;
use crate::api::results::{CompactionOutcome, OutcomeStatus};
use crate::conversation::{ContextMessage, LogEntry, MessageFlag, RECALL_HEADING, RewriteInAgent, Trigger};
use crate::engine::compactor::proposal;
use crate::engine::compactor::snapshot::CompactionSnapshot;
use crate::engine::handlers::compaction;
use crate::engine::{ConversationQueue, Engine, OpenConversation, RunControl};
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::summary::{frame, model};

const RECALL_NOTE: &str = "Nothing that was summarised or cleared is lost. Call the recall tool with an id such as m12 \
    to read that message in full, or with a query to search them all.";

pub async fn compact(
    engine: &Engine,
    queue: Arc<ConversationQueue>,
    params: CompactHookParams,
) -> Result<CompactHookReply> {
    let mut settings = Settings::clone(&engine.settings());
    let asks_agent_model = settings.agent_model_writes_summary;
    // Nothing runs ahead of time here, so two passes would only make the user wait twice.
    settings.two_pass_enabled = false;
    settings.provider.take_if(|_| asks_agent_model);
    engine.set_settings(settings);

    let agent_model_answer = match (params.model_reply, params.model_error) {
        (Some(reply), _) => Some(Ok(reply)),
        (None, error) => error.map(Err),
    };
    let must_ask = asks_agent_model && agent_model_answer.is_none();
    let run = RunParams { instructions: params.instructions, agent_model_answer, ..RunParams::default() };
    let (run, prompt) = queue.call_unprepared(move |open| Ok(prepare(open, run, params.agents_cut, must_ask))).await?;
    if let Some(prompt) = prompt {
        return Ok(CompactHookReply::AskModel { prompt });
    }
    let outcome = compaction::run(Arc::clone(&queue), run, RunControl::default()).await?;
    if outcome.status == OutcomeStatus::Skipped {
        return Ok(CompactHookReply::Skipped { reason: outcome.reason.unwrap_or_default() });
    }
    queue.call_unprepared(move |open| hand_to_agent(open, outcome, params.trigger)).await
}

/// Returns the params to run with, and the prompt for the agent's model if that has to be asked first.
fn prepare(
    open: &mut OpenConversation,
    mut run: RunParams,
    agents_cut: Option<AgentsCut>,
    must_ask: bool,
) -> (RunParams, Option<String>) {
    open.change_backing(|backing, _| backing.make_ephemeral());
    run.agents_cut = agents_cut.map(|cut| position_of(open, cut));
    let snapshot = CompactionSnapshot::take(open, &run, Trigger::Manual).or_else(|_| {
        // The agent compacts in any case, so a session that fits in the tail is summarised whole.
        run.keep_recent_tokens = Some(0);
        CompactionSnapshot::take(open, &run, Trigger::Manual)
    });
    let prompt = match snapshot {
        Ok(snapshot) if must_ask => Some(model::prompt_after_conversation(&snapshot.brief(snapshot.story_budget()))),
        _ => None,
    };
    (run, prompt)
}

fn position_of(open: &OpenConversation, cut: AgentsCut) -> usize {
    let conversation = open.conversation();
    let AgentsCut::After(records) = cut else { return conversation.history.len() };
    let summarised: FxHashSet<String> = records.into_iter().collect();
    let ids = Vec::from_iter(conversation.unsummarised().iter().map(|message| message.header.id));
    let is_summarised = |records: &Vec<String>| records.iter().any(|record| summarised.contains(record));
    conversation.cut() + open.backing().record_ids(&ids).iter().rposition(is_summarised).map_or(0, |last| last + 1)
}

pub(super) fn hand_to_agent(
    open: &mut OpenConversation,
    outcome: CompactionOutcome,
    trigger: Trigger,
) -> Result<CompactHookReply> {
    let conversation = open.conversation();
    let compaction = conversation.rewrites.summary().ok_or(Error::Internal)?.clone();
    let tail: Vec<&ContextMessage> =
        conversation.unsummarised().iter().filter(|message| message.in_context()).collect();
    let kept_record_ids =
        open.backing().record_ids(&Vec::from_iter(tail.iter().map(|message| message.header.id))).concat();
    let kept_call_ids = tail.iter().flat_map(|message| &message.header.calls).map(|call| call.id.clone()).collect();
    let has_signed_thinking =
        conversation.unsummarised().iter().any(|message| message.header.is(MessageFlag::SignedThinking));
    let shortened_results = replaced_results(
        open,
        &Vec::from_iter(compaction.shortened.iter().map(|result| (result.message, result.index))),
    )?;

    open.change_backing(|backing, store| backing.end_ephemeral(store))?;
    let settings = Arc::clone(open.settings());
    let summary = open.write(|backing| {
        // A model can take minutes, so the pins and the workflow are taken again here.
        let conversation = backing.conversation();
        let summary = frame::summary(frame::body_of(&compaction.summary), &conversation.pins, &conversation.workflow);
        let summary = [&summary, RECALL_HEADING, RECALL_NOTE].concat();
        let mut meta = proposal::next_meta(conversation, &settings, trigger);
        (meta.tokens_before, meta.tokens_after) = (outcome.tokens_before, outcome.tokens_after);
        let record = RewriteInAgent::Full {
            meta,
            summary: summary.clone(),
            edits: compaction.edits,
            summariser: compaction.summariser,
            phase: conversation.workflow.phase,
        };
        Ok((LogEntry::HandedToAgent(Arc::new(record)).into(), summary))
    })?;
    Ok(CompactHookReply::Compacted {
        summary,
        kept_record_ids,
        kept_call_ids,
        shortened_results,
        drop_thinking: has_signed_thinking && !settings.keep_thinking,
        tokens_before: outcome.tokens_before,
        tokens_after: outcome.tokens_after,
        warnings: outcome.warnings,
    })
}
