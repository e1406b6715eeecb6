//! Lists the compactions of a conversation: ours, and those that its agent made by itself.

use crate::api::events::JobKind;
use crate::api::params::HistoryParams;
use crate::api::results::{HistoryEntry, HistoryResult, SummaryAuthor};
use crate::conversation::{
    AgentRewrite, CompactionMeta, LogEntry, MessageOrigin, OriginalMessage, RewriteAuthor, RewriteInAgent,
};
use crate::engine::OpenConversation;
use crate::engine::compactor::micro::cleared_messages;
use crate::error::Result;

pub struct ListedRewrite {
    pub entry: HistoryEntry,
    /// Its place among the rewrites in force, if it is one of them.
    pub depth: Option<usize>,
}

pub fn history(open: &mut OpenConversation, params: HistoryParams) -> Result<HistoryResult> {
    let entries = list(open)?.into_iter().map(|listed| listed.entry);
    Ok(HistoryResult { compactions: entries.filter(|it| !it.undone || params.include_undone == Some(true)).collect() })
}

/// Oldest first.
pub fn list(open: &OpenConversation) -> Result<Vec<ListedRewrite>> {
    let (store, rewrites) = (&open.services().store, &open.conversation().rewrites);
    let mut listed: Vec<(HistoryEntry, Option<RewriteAuthor>)> = Vec::new();
    open.backing().each_entry(store, |entry| listed.extend(of_log_entry(entry)))?;

    // The user may have cancelled what we handed to the agent, so only the agent's file tells what took place.
    let reader = open.backing().message_reader(store);
    for (index, rewrite) in rewrites.by_agent().iter().enumerate() {
        let opening = if rewrite.number.is_some() { reader.find(&rewrite.messages)? } else { Vec::new() };
        let author = Some(RewriteAuthor::Agent(index));
        let texts: Vec<String> = opening.iter().map(|original| original.message.view.full_text()).collect();
        let is_source = |entry: &HistoryEntry| match (&entry.summary, &entry.cleared) {
            (Some(summary), _) => texts.iter().any(|text| text.contains(summary)),
            (None, Some(cleared)) => rewrite.number.is_none() && cleared.iter().any(|id| rewrite.messages.contains(id)),
            (None, None) => false,
        };
        match listed.iter_mut().rev().find(|(entry, author)| author.is_none() && is_source(entry)) {
            Some(handed) => handed.1 = author,
            None => listed.extend(of_agent(rewrite, &opening).map(|entry| (entry, author))),
        }
    }

    let in_force: Vec<RewriteAuthor> = rewrites.authors().collect();
    let listed = listed.into_iter().map(|(entry, author)| {
        let depth = in_force.iter().position(|other| Some(*other) == author);
        ListedRewrite { entry: HistoryEntry { undone: depth.is_none(), ..entry }, depth }
    });
    Ok(in_order(listed.collect()))
}

/// The times in an agent's file can be missing, so they only place the rewrites that are no longer in force.
fn in_order(listed: Vec<ListedRewrite>) -> Vec<ListedRewrite> {
    let (mut ordered, undone): (Vec<_>, Vec<_>) = listed.into_iter().partition(|listed| listed.depth.is_some());
    ordered.sort_by_key(|listed| listed.depth);
    for listed in undone {
        let age = |listed: &ListedRewrite| (listed.entry.time, listed.entry.id.len(), listed.entry.id.clone());
        ordered.insert(ordered.iter().rposition(|other| age(other) < age(&listed)).map_or(0, |at| at + 1), listed);
    }
    ordered
}

/// What we handed to an agent has no author until it is found in the agent's file.
fn of_log_entry(entry: LogEntry) -> Option<(HistoryEntry, Option<RewriteAuthor>)> {
    let ours = |meta: &CompactionMeta| Some(RewriteAuthor::Ours(meta.id));
    match entry {
        LogEntry::Compacted(full) => Some((
            HistoryEntry {
                summary: Some(full.summary.clone()),
                summariser: Some(full.summariser.into()),
                phase: Some(full.workflow.phase),
                ..of_meta(&full.meta, JobKind::Full)
            },
            ours(&full.meta),
        )),
        LogEntry::Cleared(micro) => Some((
            HistoryEntry { cleared: Some(cleared_messages(&micro)), ..of_meta(&micro.meta, JobKind::Micro) },
            ours(&micro.meta),
        )),
        LogEntry::HandedToAgent(rewrite) => {
            let entry = match &*rewrite {
                RewriteInAgent::Full { meta, summary, summariser, phase, .. } => HistoryEntry {
                    summary: Some(summary.clone()),
                    summariser: Some((*summariser).into()),
                    phase: Some(*phase),
                    ..of_meta(meta, JobKind::Full)
                },
                RewriteInAgent::Micro { meta, cleared } => {
                    HistoryEntry { cleared: Some(cleared.clone()), ..of_meta(meta, JobKind::Micro) }
                }
            };
            Some((HistoryEntry { in_agent: true, ..entry }, None))
        }
        _ => None,
    }
}

fn of_meta(meta: &CompactionMeta, kind: JobKind) -> HistoryEntry {
    HistoryEntry {
        id: meta.id.to_string(),
        kind,
        trigger: meta.trigger.into(),
        time: meta.time,
        tokens_before: meta.tokens_before,
        tokens_after: meta.tokens_after,
        ..HistoryEntry::default()
    }
}

/// A clearing that we have no record of is not listed, and neither is a compaction that brought no new message.
fn of_agent(rewrite: &AgentRewrite, opening: &[OriginalMessage]) -> Option<HistoryEntry> {
    let summary = opening.iter().rfind(|original| original.origin == MessageOrigin::Summary);
    let text = summary.map(|original| [original.message.view.text.trim(), original.message.view.aside.trim()].concat());
    // For a summary of ours whose record is not in this store, we cannot tell whether a model helped.
    let is_ours = summary.is_some_and(|original| original.our_summary().is_some());
    Some(HistoryEntry {
        id: format!("a{}", rewrite.number.filter(|_| !opening.is_empty())?),
        time: rewrite.time,
        tokens_before: rewrite.tokens_before,
        tokens_after: rewrite.tokens_after,
        in_agent: true,
        summary: text.filter(|text| !text.is_empty()),
        summariser: (!is_ours).then_some(SummaryAuthor::Agent),
        ..HistoryEntry::default()
    })
}
