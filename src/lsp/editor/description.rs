//! A conversation's usage in the words of the meter and its details.

use serde_json::json;

use crate::agents;
use crate::api::agents::AdapterPresence;
use crate::api::editor::{ClientCommand, ContextPart, Description, Notice, NoticeKind};
use crate::api::events::JobKind;
use crate::api::usage::{Usage, UsageBasis, WindowSource};
use crate::conversation::{ConversationSource, Phase, Trigger};
use crate::text::{counted, grouped, one_line};
use crate::workspace;

/// With the agent's name and the shortest replies, a label fits on a line of 80 columns.
const LABEL_BYTES: usize = 20;
const TITLE_BYTES: usize = 160;
const MOST_TRANSCRIPT_WARNINGS: usize = 2;

pub fn describe(usage: &Usage, jobs: &[(JobKind, Trigger)], names_folder: bool) -> Description {
    let breakdown = &usage.breakdown;
    let parts = [
        ("System", breakdown.system),
        ("Summary", breakdown.summary),
        ("User", breakdown.user),
        ("Assistant", breakdown.assistant),
        ("Tool calls", breakdown.tool_calls),
        ("Tool results", breakdown.tool_results),
        ("Unseen", breakdown.unseen),
    ];
    let title = if usage.name.is_some() { usage.name_and_title() } else { title_or_key(usage).to_owned() };
    Description {
        title: one_line(&title, TITLE_BYTES),
        label: label(usage),
        facts: facts(usage, names_folder),
        size: size(usage),
        parts: parts.into_iter().filter(|part| part.1 > 0).map(|(name, tokens)| ContextPart { name, tokens }).collect(),
        notes: notes(usage),
        activity: activity(usage, jobs),
        jobs: jobs.iter().map(|(_, trigger)| *trigger).collect(),
    }
}

pub fn label(usage: &Usage) -> String {
    let title = usage.name.as_deref().unwrap_or(title_or_key(usage));
    format!("{} “{}”", agent_name(usage), one_line(title, LABEL_BYTES))
}

pub fn agent_name(usage: &Usage) -> &str {
    match agents::find_agent(&usage.source) {
        Some(agent) => agent.display_name(),
        None if usage.source == ConversationSource::CLIENT => "Chat",
        None => usage.source.name(),
    }
}

fn title_or_key(usage: &Usage) -> &str {
    if usage.title.trim().is_empty() { &usage.key.name } else { &usage.title }
}

fn facts(usage: &Usage, names_folder: bool) -> String {
    let mut facts = vec![agent_name(usage).to_owned()];
    facts.extend(usage.model.as_deref().map(|model| one_line(model, 40)));
    if names_folder && let Some(folder) = workspace::to_path(&usage.key.workspace) {
        facts.extend(folder.file_name().map(|name| format!("in {}", one_line(&name.to_string_lossy(), 40))));
    }
    if usage.phase != Phase::Idle {
        facts.push(usage.phase.name().replace('_', " "));
    }
    if usage.compactions > 0 {
        facts.push(counted(usage.compactions, "compaction"));
    }
    facts.join(" · ")
}

fn size(usage: &Usage) -> String {
    let about = if usage.basis == UsageBasis::Estimated { "about " } else { "" };
    let due = if usage.should_compact { "due now".to_owned() } else { format!("due at {}%", usage.threshold_percent) };
    format!("{about}{} of {} tokens · {due}", grouped(usage.used_tokens), grouped(usage.context_window))
}

/// Nobody waits for a first pass that runs ahead of time, so it does not show.
pub fn is_compacting(jobs: &[(JobKind, Trigger)]) -> bool {
    jobs.iter().any(|(kind, _)| *kind != JobKind::FirstPass)
}

pub fn has_waiting_request(usage: &Usage) -> bool {
    usage.agent.as_ref().is_some_and(|agent| agent.request.is_some())
}

fn activity(usage: &Usage, jobs: &[(JobKind, Trigger)]) -> Option<&'static str> {
    if is_compacting(jobs) {
        Some("compacting")
    } else if has_waiting_request(usage) {
        Some("waiting")
    } else if usage.pending_fork.is_some() {
        Some("fork ready")
    } else if usage.store_error.is_some() {
        Some("store error")
    } else {
        None
    }
}

fn notes(usage: &Usage) -> Vec<Notice> {
    let info = |message: String| Notice::new(NoticeKind::Info, message);
    let warning = |message: &String| Notice::new(NoticeKind::Warning, message);
    let mut notes = Vec::new();
    notes.extend(
        usage.store_error.as_ref().map(|error| warning(error).action("Restart Server", ClientCommand::Restart)),
    );
    notes.extend(adapter_note(usage));
    if usage.continued_in.is_some() {
        notes.push(info("The work went on in a fork of this session.".into()).action("Resume", ClientCommand::Resume));
    }
    if let Some(fork) = &usage.pending_fork {
        let ready = info(format!("A fork of {} tokens is ready.", grouped(fork.tokens_after)));
        notes.push(ready.action("Resume", ClientCommand::Resume).action("Discard", ClientCommand::Cancel));
        notes.extend(fork.losses.iter().map(warning));
    } else if usage.reclaimable_tokens > 0 && !has_waiting_request(usage) {
        let reclaimable = info(format!("Old tool results hold {} tokens.", grouped(usage.reclaimable_tokens)));
        notes.push(reclaimable.action("Microcompact", ClientCommand::Microcompact));
    }
    if usage.window_source == WindowSource::Assumed {
        notes.push(info("The window's size is assumed.".into()).action("Correct it", ClientCommand::Window));
    }
    notes.extend(usage.warnings.iter().take(MOST_TRANSCRIPT_WARNINGS).map(warning));
    notes
}

fn adapter_note(usage: &Usage) -> Option<Notice> {
    let agent = usage.agent.as_ref()?;
    let note = Notice::new(NoticeKind::Info, &agent.description);
    Some(match agent.adapter {
        _ if agent.request.is_some() => note.action("Cancel", ClientCommand::Cancel),
        AdapterPresence::Missing if !agent.install_declined => {
            note.action_with("Install", ClientCommand::Install, json!({"agent": usage.source}))
        }
        AdapterPresence::Installed => note.action("Check", ClientCommand::Doctor),
        AdapterPresence::Missing | AdapterPresence::Running => note,
    })
}
