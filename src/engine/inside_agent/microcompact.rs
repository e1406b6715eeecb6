//! A microcompaction that the agent carries out. Like a full one, it is made on an ephemeral copy.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::api::hooks::{ClearedResult, HookReply};
use crate::clock;
use crate::compaction::policy::UsageLevel;
use crate::conversation::{ContextMessage, LogEntry, MessageId, Microcompaction, RewriteInAgent, Trigger};
use crate::engine::compactor::{micro, proposal};
use crate::engine::{OpenConversation, limits};
use crate::error::{ErrorKind, Result};
use crate::text::{counted, grouped};

pub fn microcompact(open: &mut OpenConversation, trigger: Trigger, preview: bool) -> Result<HookReply> {
    let nothing = |message: String| Ok(HookReply::Microcompact { results: Vec::new(), drop_thinking: false, message });
    open.change_backing(|backing, _| backing.make_ephemeral());
    let (policy, settings) = (open.policy(), Arc::clone(open.settings()));
    let mut rule = limits::clearing_rule(&policy, &settings);
    // A session can fill its window within minutes, when no result has reached the usual age. So what
    // counts here is whether a result lies before the tail.
    rule.clears_before_tail = true;
    let selection = rule.select(open.conversation(), clock::now_ms(), trigger == Trigger::Auto);
    if trigger == Trigger::Auto {
        // Each batch empties the provider's prompt cache, so it has to be worth that.
        let is_near = policy.level(open.conversation().used()) != UsageLevel::Ok;
        if !(settings.microcompacts_by_itself() && is_near && selection.saving >= policy.minimum_saving()) {
            return nothing(String::new());
        }
    }
    if selection.results.is_empty() {
        return nothing(
            "No tool result can be cleared. Errors, short results and the most recent ones always stay.".into(),
        );
    }

    hand_to_agent(open, selection.results, trigger, preview)
}

/// Clears the results that a client chose, as far as they are still whole in the context.
pub(super) fn clear_results(open: &mut OpenConversation, mut results: Vec<(MessageId, usize)>) -> Result<HookReply> {
    open.change_backing(|backing, _| backing.make_ephemeral());
    let in_context = open.conversation().unsummarised().iter().filter(|message| message.in_context());
    let messages: FxHashMap<MessageId, &ContextMessage> =
        in_context.map(|message| (message.header.id, message)).collect();
    results.retain(|(id, index)| {
        messages.get(id).is_some_and(|message| *index < message.results.len() && message.saving(*index).is_some())
    });
    if results.is_empty() {
        return Err(ErrorKind::NotFound.error("The results have left the context meanwhile."));
    }
    hand_to_agent(open, results, Trigger::Manual, false)
}

fn hand_to_agent(
    open: &mut OpenConversation,
    chosen: Vec<(MessageId, usize)>,
    trigger: Trigger,
    preview: bool,
) -> Result<HookReply> {
    let settings = Arc::clone(open.settings());
    let meta = proposal::next_meta(open.conversation(), &settings, trigger);
    let microcompaction = Arc::new(Microcompaction { meta, results: chosen });
    open.write(|_| Ok((LogEntry::Cleared(Arc::clone(&microcompaction)).into(), ())))?;
    let (tokens_before, tokens_after) = (microcompaction.meta.tokens_before, open.conversation().used());
    let results = replaced_results(open, &microcompaction.results)?;
    let freed = grouped(tokens_before.saturating_sub(tokens_after));
    let message =
        format!("Cleared {} and freed {freed} tokens; recall gives each back.", counted(results.len(), "tool result"));
    if !preview {
        open.change_backing(|backing, store| backing.end_ephemeral(store))?;
        open.write(|backing| {
            let mut meta = proposal::next_meta(backing.conversation(), &settings, trigger);
            (meta.tokens_before, meta.tokens_after) = (tokens_before, tokens_after);
            let cleared = micro::cleared_messages(&microcompaction);
            Ok((LogEntry::HandedToAgent(Arc::new(RewriteInAgent::Micro { meta, cleared })).into(), ()))
        })?;
    }
    Ok(HookReply::Microcompact { results, drop_thinking: !settings.keep_thinking, message })
}

/// The texts that now stand in the context for these results, each given as its message and its index there.
pub(super) fn replaced_results(open: &OpenConversation, results: &[(MessageId, usize)]) -> Result<Vec<ClearedResult>> {
    let (backing, mut replaced) = (open.backing(), Vec::new());
    let reader = backing.message_reader(&open.services().store);
    let record_ids = backing.record_ids(&Vec::from_iter(results.iter().map(|(id, _)| *id)));
    for (&(id, index), record_ids) in results.iter().zip(record_ids) {
        if let Some(message) = open.conversation().unsummarised().iter().rfind(|message| message.header.id == id)
            && let Some(original) = reader.find(&[id])?.first()
            && let Some(placeholder) = message.replacement_text(index, &original.message)
        {
            let (record_id, call_id) = (record_ids.into_iter().next(), message.header.results[index].call.clone());
            replaced.push(ClearedResult { record_id, call_id, placeholder });
        }
    }
    Ok(replaced)
}
