//! Claude Code adds reminders for the model before and after a tool's output.

pub fn without_reminders(mut text: &str) -> &str {
    const CLOSER: &str = "</system-reminder>";
    while text.trim_end().ends_with(CLOSER)
        && let Some((before, _)) = text.rsplit_once("<system-reminder>")
    {
        text = before.trim_end();
    }
    match text.strip_prefix("<system-reminder>").and_then(|rest| rest.split_once(CLOSER)) {
        Some((_, after)) => after.trim_start_matches('\n'),
        None => text,
    }
}
