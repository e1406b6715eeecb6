//! How full a context is.

use std::fmt::Write;

use crate::api::usage::{Usage, UsageBasis, WindowSource};
use crate::compaction::policy::UsageLevel;
use crate::conversation::Phase;
use crate::text::{counted, grouped};

const BAR_CELLS: u64 = 30;

fn bar(part: u64, whole: u64) -> String {
    let filled =
        part.saturating_mul(BAR_CELLS).saturating_add(whole / 2).checked_div(whole).unwrap_or(0).min(BAR_CELLS);
    "█".repeat(filled as usize) + &"░".repeat((BAR_CELLS - filled) as usize)
}

pub fn gauge(label: &str, part: u64, whole: u64) -> String {
    let percent = part.saturating_mul(100).checked_div(whole).unwrap_or(0);
    format!("{label:<16}{} {percent:>3}% {:>9}", bar(part, whole), grouped(part))
}

pub fn details(usage: &Usage) -> String {
    let mut about = vec![usage.source.name()];
    about.extend(usage.model.as_deref());
    if usage.phase != Phase::Idle {
        about.push(usage.phase.name());
    }
    let basis = if usage.basis == UsageBasis::Reported { "as reported" } else { "estimated" };
    let mut text = format!(
        "{}\n\n{} of {} tokens, {basis}\n\n",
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

/// For a status bar. It holds no text of the conversation, which tmux would read as its own markup.
pub fn line(usage: &Usage, pins: usize) -> String {
    let mut line = format!("{}% {}/{}", usage.percent, rounded(usage.used_tokens), rounded(usage.context_window));
    if pins > 0 {
        let _ = write!(line, " · {}", counted(pins, "pin"));
    }
    if usage.level == UsageLevel::Critical {
        line.push_str(" · compact now");
    }
    line
}

/// A size as the flags take it, such as 128k or 1.5m.
fn rounded(tokens: u64) -> String {
    match tokens {
        0..1_000 => tokens.to_string(),
        1_000..999_500 => format!("{}k", (tokens + 500) / 1_000),
        _ => format!("{}m", (tokens as f64 / 100_000.0).round() / 10.0),
    }
}
