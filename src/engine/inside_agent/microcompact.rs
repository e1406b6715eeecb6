//! A microcompaction that the agent carries out. Like a full one, it is made on an ephemeral copy.

use std::sync::Arc;

use crate::api::hooks::{ClearedResult, HookReply};
use crate::clock;
use crate::compaction::policy::UsageLevel;
use crate::conversation::{LogEntry, MessageId, RewriteInAgent, Trigger};
use crate::engine::compactor::{micro, proposal};
use crate::engine::{OpenConversation, limits};
use crate::error::Result;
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

    let done = micro::run(open, &rule, trigger)?;
    let results = replaced_results(open, &selection.results)?;
    let freed = grouped(done.tokens_before.saturating_sub(done.tokens_after));
    let message =
        format!("Cleared {} and freed {freed} tokens; recall gives each back.", counted(results.len(), "tool result"));
    if !preview {
        open.change_backing(|backing, store| backing.end_ephemeral(store))?;
        open.write(|backing| {
            let mut meta = proposal::next_meta(backing.conversation(), &settings, trigger);
            (meta.tokens_before, meta.tokens_after) = (done.tokens_before, done.tokens_after);
            Ok((LogEntry::HandedToAgent(Arc::new(RewriteInAgent::Micro { meta, cleared: done.cleared })).into(), ()))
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
