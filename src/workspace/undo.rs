//! Looking back at compactions, and taking them back.

use super::microcompact::cleared_messages;
use super::results::{History, Record, Undone, Verdict, Work};
use super::{Live, params};
use crate::conversation::{Act, Batch, CompactionId, Entry};
use crate::error::{Kind, Result};

impl Live {
    pub fn undo(&mut self, params: params::Undo) -> Result<Undone> {
        let undone = self.write(|live| {
            let mut ids = live.conversation().undoable();
            let first = match &params.compaction_id {
                None => ids.len().saturating_sub(1),
                Some(wanted) => ids.iter().position(|id| wanted.parse() == Ok(*id)).ok_or_else(|| {
                    Kind::NotFound
                        .error("No compaction with this id can be undone. `compaction/history` lists the compactions.")
                })?,
            };
            let undone: Vec<CompactionId> = ids.drain(first..).rev().collect();
            let batch = if undone.is_empty() {
                Batch::default()
            } else {
                live.conversation().undo_entry(undone.clone()).into()
            };
            Ok((batch, undone))
        })?;
        let reason = match self.cancel_run() {
            _ if !undone.is_empty() => None,
            true => Some("the running compaction was cancelled, and there is no earlier one to undo".to_owned()),
            false => Some("there is no compaction to undo".to_owned()),
        };
        let status = if undone.is_empty() { Verdict::Skipped } else { Verdict::Undone };
        Ok(Undone { status, reason, undone, usage: self.usage() })
    }

    pub fn history(&mut self, params: params::History) -> Result<History> {
        let in_force: Vec<CompactionId> = self.conversation().in_force().collect();
        let record = |act: &Act, kind| Record {
            id: act.id,
            kind,
            trigger: act.trigger,
            time: act.time,
            tokens_before: act.tokens_before,
            tokens_after: act.tokens_after,
            undone: !in_force.contains(&act.id),
            summary: None,
            summariser: None,
            phase: None,
            cleared: None,
        };
        let mut compactions = Vec::new();
        self.each_entry(|entry| match entry {
            Entry::Compacted(full) => compactions.push(Record {
                summary: Some(full.summary.clone()),
                summariser: Some(full.summariser),
                phase: Some(full.workflow.phase),
                ..record(&full.act, Work::Full)
            }),
            Entry::Cleared(micro) => {
                compactions.push(Record { cleared: Some(cleared_messages(&micro)), ..record(&micro.act, Work::Micro) })
            }
            _ => {}
        })?;
        compactions.retain(|record| !record.undone || params.include_undone == Some(true));
        Ok(History { compactions })
    }
}
