//! Tables of sessions and of stored conversations.

use std::fmt::Write;

use indicatif::HumanBytes;
use serde::Serialize;

use crate::api::results::ListResult;
use crate::api::usage::Usage;
use crate::clock::date;
use crate::engine::handlers::deletion::PruneReport;
use crate::text::{counted, grouped, one_line};

const TITLE_BYTES: usize = 50;

#[derive(Serialize)]
pub struct SessionRow {
    /// What `--session` takes.
    pub id: String,
    #[serde(skip)]
    pub agent_name: &'static str,
    #[serde(flatten)]
    pub usage: Usage,
}

pub fn sessions(rows: &[SessionRow], has_more: bool) -> String {
    let mut text = format!("{:<9} {:<12} {:<20} {:>5}  Title\n", "Session", "Agent", "Last active", "Full");
    for SessionRow { id, agent_name, usage } in rows {
        let title = one_line(&usage.name_and_title(), TITLE_BYTES);
        let _ = writeln!(text, "{id:<9} {agent_name:<12} {:<20} {:>4}%  {title}", last_active(usage), usage.percent);
    }
    text.push_str("\n--session ID chooses one of this folder's sessions.");
    if has_more {
        text.push_str(" --limit N shows older ones too.");
    }
    text
}

fn last_active(usage: &Usage) -> String {
    if usage.last_active == 0 { "(a fork)".to_owned() } else { date(usage.last_active) }
}

pub fn stored(list: &ListResult) -> String {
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
            last_active(usage),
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

pub fn pruned(PruneReport { removed, spared }: &PruneReport, dry_run: bool) -> String {
    let names: String = removed
        .iter()
        .map(|listed| format!("{} in {}\n", one_line(&listed.key.name, 200), listed.key.workspace))
        .collect();
    let bytes = HumanBytes(removed.iter().map(|listed| listed.bytes).sum());
    let spared = match spared {
        0 => String::new(),
        _ => format!(
            "\nSpared {} whose session can still be resumed; `delete` removes one.",
            counted(*spared, "old conversation")
        ),
    };
    format!(
        "{names}{} {} ({bytes}).{spared}",
        if dry_run { "Would remove" } else { "Removed" },
        counted(removed.len(), "conversation")
    )
}
