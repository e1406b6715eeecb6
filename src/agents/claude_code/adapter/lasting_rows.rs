//! The rows before the cut that must stay, because Claude Code reads a part of the session's state from them.

use rustc_hash::FxHashSet;

use super::live_context::{LiveContext, Record};
use super::restoration::{is_restoration, tools_loaded_by};
use crate::agents::claude_code::messages::call_id;

/// The result is sorted.
pub fn find(context: &LiveContext, cut: usize) -> Vec<usize> {
    let mut rows = rows_that_load_tools(context, cut);
    let read_on_resume = scheduled_jobs(context).into_iter().chain(active_goal(context));
    let before_cut = read_on_resume.filter_map(|record| record.row).filter(|row| *row < cut);
    rows.extend(before_cut.filter_map(|row| rows_to_keep_for(context, row)).flatten());
    rows.sort_unstable();
    rows.dedup();
    rows
}

/// A deferred tool stays loaded for as long as the result that loaded it is in the conversation.
fn rows_that_load_tools(context: &LiveContext, cut: usize) -> Vec<usize> {
    let tools_of = |row: usize| context.blocks_of(row).iter().flat_map(tools_loaded_by);
    let mut loaded: FxHashSet<&str> = (cut..context.row_ids.len()).flat_map(tools_of).collect();
    let mut rows = Vec::new();
    for row in (0..cut).rev() {
        if tools_of(row).any(|tool| !loaded.contains(tool))
            && let Some(kept) = rows_to_keep_for(context, row)
        {
            loaded.extend(tools_of(row));
            rows.extend(kept);
        }
    }
    rows
}

/// The results that created the jobs which the model has not deleted since.
fn scheduled_jobs(context: &LiveContext) -> Vec<&Record> {
    let deletions = context.records.iter().flat_map(Record::blocks).filter(|block| block["name"] == "CronDelete");
    let deleted: FxHashSet<&str> = deletions.filter_map(|call| call["input"]["id"].as_str()).collect();
    let is_wanted = |record: &&Record| {
        let job = &record.fields["toolUseResult"];
        job["humanSchedule"].is_string() && job["id"].as_str().is_some_and(|id| !deleted.contains(id))
    };
    context.records.iter().filter(is_wanted).collect()
}

/// The attachment with which `/goal` set a goal that has not been met or cleared.
fn active_goal(context: &LiveContext) -> Option<&Record> {
    let statuses = context.records.iter().rev().filter(|record| record.attachment_kind() == "goal_status");
    let mut unmet = statuses.take_while(|record| record.fields["attachment"]["met"] == false);
    unmet.find(|record| record.fields["attachment"]["sentinel"] == true)
}

/// The row, and its call if it is a result. There are none if the row, or what comes with it, would mislead the model.
fn rows_to_keep_for(context: &LiveContext, row: usize) -> Option<Vec<usize>> {
    let record = context.record_of(row)?;
    let brings_outdated_mode = context.additions_to(row).any(|added| has_ended(context, added.attachment_kind()));
    if record.is_summary() || is_restoration(record) || brings_outdated_mode || context.is_followed_by_user_input(row) {
        return None;
    }
    match record.blocks().iter().find_map(call_id) {
        Some(call) => Some(vec![(0..row).rfind(|earlier| context.makes_call(*earlier, call))?, row]),
        None if record.blocks().iter().any(|block| block["id"].is_string()) => None,
        None => Some(vec![row]),
    }
}

/// Whether an attachment of this kind begins or ends a mode, and the session's last one for that mode does the opposite.
fn has_ended(context: &LiveContext, kind: &str) -> bool {
    let mode = kind.trim_end_matches("_exit");
    let mut kinds = context.records.iter().rev().map(Record::attachment_kind);
    mode.ends_with("_mode") && kinds.find(|last| last.trim_end_matches("_exit") == mode) != Some(kind)
}
