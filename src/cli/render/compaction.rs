//! What a compaction did, and where its result went.

use std::fmt::Write;
use std::path::Path;

use super::meter::gauge;
use crate::api::events::JobKind;
use crate::api::results::{
    CompactionOutcome, ExportResult, HistoryResult, HistoryTrigger, MicrocompactResult, OutcomeStatus, SummaryAuthor,
    UndoResult,
};
use crate::api::usage::Usage;
use crate::cli::flag_names::FlagNames;
use crate::clock::date;
use crate::conversation::{PreviewId, SummariserKind};
use crate::text::{counted, grouped, shell_line};

fn before_and_after(before: u64, after: u64, window: u64) -> String {
    format!("{} tokens\n{} tokens", gauge("Before", before, window), gauge("After", after, window))
}

fn skipped(reason: Option<&str>, flag_names: &FlagNames) -> String {
    format!("Nothing was compacted: {}.", flag_names.in_message(reason.unwrap_or_default()))
}

pub fn nothing_kept(usage: &Usage) -> String {
    let advice = if usage.source.is_agent() {
        "--fork writes the result as a new session. After `compaction-ls install`, --in-agent changes the running one."
    } else {
        "--out PATH writes the result to a new file."
    };
    format!("Nothing was kept: no file was changed or written, and nothing was stored.\n{advice}")
}

pub fn unapplied_edit(preview_id: PreviewId, draft: &Path, usage: &Usage) -> String {
    let mut text = format!("Nothing was compacted yet. Your edit is saved in {}", draft.display());
    // What came through a pipe has no stored preview.
    if let Some(path) = &usage.path {
        let (path, id, draft) = (path.to_string_lossy(), preview_id.to_string(), draft.to_string_lossy());
        let command = shell_line(&["compaction-ls", "apply", &path, "--preview-id", &id, "--body-file", &draft]);
        let destination = if usage.source.is_agent() { "--fork" } else { "--out NEW_FILE" };
        let _ = write!(text, "\nTo use it, run:\n  {command} {destination}");
    }
    text
}

pub fn outcome(outcome: &CompactionOutcome, window: u64, flag_names: &FlagNames) -> String {
    if outcome.status == OutcomeStatus::Skipped {
        return skipped(outcome.reason.as_deref(), flag_names);
    }
    let author = match outcome.summariser {
        SummariserKind::Builtin => "the built-in summariser",
        SummariserKind::Model if outcome.passes > 1 => "the model, in two passes",
        SummariserKind::Model => "the model",
    };
    let mut text = format!(
        "{}\n\n{}\nSummarised by {author}.",
        outcome.summary,
        before_and_after(outcome.tokens_before, outcome.tokens_after, window)
    );
    if outcome.kept_messages == 0 {
        text.push_str(" No recent message was kept word for word; --keep-recent-tokens sets how much is.");
    }
    if let Some(path) = &outcome.memory_path {
        let _ = write!(text, "\nNotes are saved in {}.", path.display());
    }
    if let Some(id) = outcome.preview_id {
        let _ = write!(
            text,
            "\nThis is a preview. To use it, run `apply` with --preview-id {id}, and --body-file for an edited text."
        );
    }
    text
}

pub fn cleared(cleared: &MicrocompactResult, window: u64, flag_names: &FlagNames) -> String {
    let verb = match cleared.status {
        OutcomeStatus::Skipped => return skipped(cleared.reason.as_deref(), flag_names),
        OutcomeStatus::Preview => "Would clear",
        OutcomeStatus::Queued => "Will clear",
        _ => "Cleared",
    };
    let messages = counted(cleared.cleared.len(), "message");
    format!(
        "{}\n{verb} the tool results in {messages}; `recall` gives each back.",
        before_and_after(cleared.tokens_before, cleared.tokens_after, window)
    )
}

pub fn exported(exported: &ExportResult) -> String {
    match exported.resume_command {
        Some(_) => format!("Wrote {}\n{}", exported.path.display(), resume_advice(exported)),
        None => format!("Wrote {}", exported.path.display()),
    }
}

pub fn resume_advice(exported: &ExportResult) -> String {
    let Some(command) = &exported.resume_command else { return format!("The fork is {}", exported.path.display()) };
    let folder = exported.cwd.as_ref().map(|cwd| format!("{} && ", shell_line(&["cd", &cwd.to_string_lossy()])));
    format!("Quit the running agent, then resume with:\n  {}{}", folder.unwrap_or_default(), shell_line(command))
}

pub fn undone(undone: &UndoResult, flag_names: &FlagNames) -> String {
    let (ids, usage) = (undone.undone.join(", "), &undone.usage);
    match (&undone.reason, &undone.removed_fork) {
        (Some(reason), _) => {
            let advice = if undone.exceeds_window { " --force goes back all the same." } else { "" };
            format!("Nothing was undone: {}.{advice}", flag_names.in_message(reason))
        }
        (None, Some(fork)) if ids.is_empty() => format!("Removed the unused fork {}", fork.display()),
        (None, Some(fork)) => format!("Undid {ids}, and removed the unused fork {}", fork.display()),
        (None, None) => {
            let tokens = usage.pending_fork.as_ref().map_or(usage.used_tokens, |fork| fork.tokens_after);
            format!("Undid {ids}.\n{} tokens", gauge("Context", tokens, usage.context_window))
        }
    }
}

pub fn history(history: &HistoryResult) -> String {
    let records = history.compactions.iter().map(|record| {
        format!(
            "{}  {}  {}{}{}, {} → {} tokens{}\n{}",
            record.id,
            date(record.time),
            match record.trigger {
                HistoryTrigger::Auto => "automatic ",
                HistoryTrigger::Manual => "manual ",
                HistoryTrigger::Unknown => "",
            },
            if record.kind == JobKind::Full { "compaction" } else { "microcompaction" },
            match record.summariser {
                Some(SummaryAuthor::Builtin) => " by the built-in summariser",
                Some(SummaryAuthor::Model) => " by a model",
                Some(SummaryAuthor::Agent) => " by the agent itself",
                None => "",
            },
            grouped(record.tokens_before),
            grouped(record.tokens_after),
            if record.undone { " (undone)" } else { "" },
            record
                .summary
                .iter()
                .flat_map(|summary| summary.lines())
                .map(|line| format!("    {line}\n"))
                .collect::<String>(),
        )
    });
    records.reduce(|all, record| all + "\n" + &record).unwrap_or_else(|| "There are no compactions.".to_owned())
}
