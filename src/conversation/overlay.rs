//! Our entries for a followed file, which are applied after the file's messages.

use super::{CompactionId, LogEntry, PreviewId};

/// The entries that still hold. A rewrite is void once its pending fork was resumed or discarded. Rewrites and
/// previews are void once the file was edited, since they may hold words that the user has removed. `is_edited` tells of
/// an edit that the overlay does not know yet.
pub fn entries_in_force(overlay: &[LogEntry], is_edited: bool) -> impl Iterator<Item = LogEntry> + Clone {
    let follows_edit = |entry: &LogEntry| matches!(entry, LogEntry::Numbered(update) if update.follows_edit);
    let last_edit = if is_edited { overlay.len() } else { overlay.iter().rposition(follows_edit).unwrap_or(0) };
    let last_discard = overlay.iter().rposition(|entry| matches!(entry, LogEntry::ForkDiscarded)).unwrap_or(0);
    overlay.iter().enumerate().filter_map(move |(index, entry)| {
        let is_void = index < last_edit.max(last_discard);
        let ids_used = |compaction, preview| Some(LogEntry::IdsUsed { compaction, preview });
        match entry {
            LogEntry::Previewed(preview) if index < last_edit => ids_used(CompactionId::default(), preview.id),
            LogEntry::Compacted(full) if is_void => ids_used(full.meta.id, PreviewId::default()),
            LogEntry::Cleared(micro) if is_void => ids_used(micro.meta.id, PreviewId::default()),
            entry if is_void && entry.changes_context() => None,
            entry => Some(entry.clone()),
        }
    })
}
