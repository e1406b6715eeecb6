//! Results as text for a person.

use std::fmt::Write;

use indicatif::HumanBytes;

use crate::api::events::JobKind;
use crate::api::results::{
    CompactionOutcome, ExportResult, HistoryResult, ListResult, MemoryResult, MicrocompactResult, OutcomeStatus,
    RecallResult, UndoResult, UpdateResult,
};
use crate::api::usage::{Usage, UsageBasis, WindowSource};
use crate::compaction::policy::UsageLevel;
use crate::conversation::{Phase, SummariserKind, Trigger};
use crate::store::ConversationListing;
use crate::text::{counted, grouped, one_line, shell_line};

const BAR_CELLS: u64 = 30;

fn bar(part: u64, whole: u64) -> String {
    let filled =
        part.saturating_mul(BAR_CELLS).saturating_add(whole / 2).checked_div(whole).unwrap_or(0).min(BAR_CELLS);
    "█".repeat(filled as usize) + &"░".repeat((BAR_CELLS - filled) as usize)
}

fn gauge(label: &str, part: u64, whole: u64) -> String {
    let percent = part.saturating_mul(100).checked_div(whole).unwrap_or(0);
    format!("{label:<16}{} {percent:>3}% {:>9}", bar(part, whole), grouped(part))
}

pub fn usage(usage: &Usage) -> String {
    let about =
        [Some(usage.source.name()), usage.model.as_deref(), (usage.phase != Phase::Idle).then(|| usage.phase.name())];
    let about: Vec<&str> = about.into_iter().flatten().collect();
    let basis = if usage.basis == UsageBasis::Reported { "as reported" } else { "estimated" };
    let mut text = format!(
        "{}\n{}\n\n{} of {} tokens, {basis}\n\n",
        usage.title,
        about.join(" · "),
        gauge("Context", usage.used_tokens, usage.context_window),
        grouped(usage.context_window)
    );
    let parts = &usage.breakdown;
    for (name, tokens) in [
        ("system", parts.system),
        ("summary", parts.summary),
        ("user", parts.user),
        ("assistant", parts.assistant),
        ("tool calls", parts.tool_calls),
        ("tool results", parts.tool_results),
        ("unseen", parts.unseen),
    ] {
        if tokens > 0 {
            let _ = writeln!(text, "{}", gauge(&format!("  {name}"), tokens, usage.used_tokens));
        }
    }
    let _ = match usage.level {
        UsageLevel::Critical => write!(text, "\nCompaction is due."),
        UsageLevel::Warning => write!(text, "\nCompaction will soon be due, at {}%.", usage.threshold_percent),
        UsageLevel::Ok => write!(text, "\nCompaction is due at {}%.", usage.threshold_percent),
    };
    if usage.reclaimable_tokens > 0 {
        let _ = write!(text, " Microcompaction would free {} tokens.", grouped(usage.reclaimable_tokens));
    }
    if usage.window_source == WindowSource::Assumed {
        text.push_str("\nThe window's size is assumed; --context-window sets it.");
    }
    text
}

fn saving(before: u64, after: u64, window: u64) -> String {
    format!("{} tokens\n{} tokens", gauge("Before", before, window), gauge("After", after, window))
}

fn skipped(reason: Option<&String>) -> String {
    format!("Nothing was compacted: {}.", reason.map_or("", String::as_str))
}

pub fn outcome(outcome: &CompactionOutcome, window: u64) -> String {
    if outcome.status == OutcomeStatus::Skipped {
        return skipped(outcome.reason.as_ref());
    }
    let author = match outcome.summariser {
        SummariserKind::Builtin => "the built-in summariser".to_owned(),
        SummariserKind::Model if outcome.passes > 1 => "the model, in two passes".to_owned(),
        SummariserKind::Model => "the model".to_owned(),
    };
    let mut text = format!(
        "{}\n\n{}\nSummarised by {author}.",
        outcome.summary,
        saving(outcome.tokens_before, outcome.tokens_after, window)
    );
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

pub fn cleared(cleared: &MicrocompactResult, window: u64) -> String {
    let verb = match cleared.status {
        OutcomeStatus::Skipped => return skipped(cleared.reason.as_ref()),
        OutcomeStatus::Preview => "Would clear",
        _ => "Cleared",
    };
    let messages = counted(cleared.cleared.len(), "message");
    format!(
        "{}\n{verb} the tool results in {messages}; `recall` gives each back.",
        saving(cleared.tokens_before, cleared.tokens_after, window)
    )
}

pub fn exported(exported: &ExportResult) -> String {
    let mut text = format!("Wrote {}", exported.path.display());
    if let Some(command) = &exported.resume_command {
        let folder = exported.cwd.as_ref().map(|cwd| format!("{} && ", shell_line(&["cd", &cwd.to_string_lossy()])));
        let _ = write!(
            text,
            "\nQuit the running agent, then resume with:\n  {}{}",
            folder.unwrap_or_default(),
            shell_line(command)
        );
    }
    text
}

pub fn hits(hits: &RecallResult, whole: bool) -> String {
    let shown = hits.hits.iter().map(|hit| match hit.next_offset {
        Some(offset) => format!("{}\n[There is more: go on with --offset {offset}]", hit.text),
        None if whole => hit.text.clone(),
        None => format!("{} ({})\n  {}\n", hit.id, hit.role, hit.text.replace('\n', "\n  ")),
    });
    shown.reduce(|all, hit| all + "\n" + &hit).unwrap_or_else(|| "Nothing was found.".to_owned())
}

pub fn memory(memory: &MemoryResult) -> String {
    match memory.text.trim() {
        "" => "This workspace has no memory notes. A compaction with memoryFlushEnabled saves them.".to_owned(),
        text => text.to_owned(),
    }
}

pub fn undone(undone: &UndoResult) -> String {
    let ids: Vec<String> = undone.undone.iter().map(ToString::to_string).collect();
    match &undone.reason {
        Some(reason) => format!("Nothing was undone: {reason}."),
        None => format!(
            "Undid {}.\n{} tokens",
            ids.join(", "),
            gauge("Context", undone.usage.used_tokens, undone.usage.context_window)
        ),
    }
}

pub fn history(history: &HistoryResult) -> String {
    let records = history.compactions.iter().map(|record| {
        format!(
            "{}  {}  {} {}, {} → {} tokens{}\n{}",
            record.id,
            date(record.time),
            if record.trigger == Trigger::Auto { "automatic" } else { "manual" },
            if record.kind == JobKind::Full { "compaction" } else { "microcompaction" },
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

pub fn pins(updated: &UpdateResult) -> String {
    let pins = updated.pins.iter().map(|pin| format!("{}  {}", pin.id, pin.text));
    pins.reduce(|all, pin| all + "\n" + &pin).unwrap_or_else(|| "There are no pins.".to_owned())
}

pub fn list(list: &ListResult) -> String {
    if list.conversations.is_empty() {
        return "No conversations are stored.".to_owned();
    }
    let mut text = format!("{:<20} {:>5} {:>10} {:>11}  Conversation\n", "Last active", "Full", "Tokens", "Stored");
    for usage in &list.conversations {
        let workspace = crate::workspace::to_path(&usage.key.workspace)
            .map_or_else(|| usage.key.workspace.clone(), |path| path.display().to_string());
        let _ = writeln!(
            text,
            "{:<20} {:>4}% {:>10} {:>11}  {} in {workspace}\n{:51}{}",
            if usage.last_active == 0 { "(a fork)".to_owned() } else { date(usage.last_active) },
            usage.percent,
            grouped(usage.used_tokens),
            HumanBytes(usage.stored_bytes.unwrap_or(0)).to_string(),
            one_line(&usage.key.name, 200),
            "",
            usage.title,
        );
        for warning in &usage.warnings {
            let _ = writeln!(text, "{:51}{warning}", "");
        }
    }
    let total = HumanBytes(list.conversations.iter().filter_map(|usage| usage.stored_bytes).sum());
    text + &format!(
        "\n{total} in {}. `prune --older-than-days N` removes old ones.",
        counted(list.conversations.len(), "conversation")
    )
}

pub fn pruned(removed: &[ConversationListing], dry_run: bool) -> String {
    let names: String = removed
        .iter()
        .map(|listed| format!("{} in {}\n", one_line(&listed.key.name, 200), listed.key.workspace))
        .collect();
    let bytes = HumanBytes(removed.iter().map(|listed| listed.bytes).sum());
    format!(
        "{names}{} {} ({bytes}).",
        if dry_run { "Would remove" } else { "Removed" },
        counted(removed.len(), "conversation")
    )
}

pub fn date(milliseconds: i64) -> String {
    jiff::Timestamp::from_millisecond(milliseconds)
        .map_or_else(|_| String::new(), |time| time.strftime("%Y-%m-%d %H:%M UTC").to_string())
}
