//! Summaries that came with the history.

use crate::conversation::{MessageId, MessageOrigin, OriginalMessage};
use crate::format::{Role, SUMMARY_TITLE};
use crate::summary::input::SummaryInput;
use crate::text;

/// An agent may put a few sentences of its own before a summary of ours.
const TITLE_WITHIN_BYTES: usize = 1_000;

pub struct EarlierSummary<'a> {
    pub id: MessageId,
    pub text: &'a str,
    pub is_ours: bool,
    /// The history does not have the messages that it stands for.
    pub is_only_record: bool,
}

/// The summary that the history begins with, and the last that somebody else wrote or the user pasted, which may
/// know what the log does not show. Any other of ours tells nothing that its originals do not.
pub fn summaries(input: &SummaryInput) -> Vec<EarlierSummary<'_>> {
    let is_reply = |original: &&OriginalMessage| {
        original.message.view.role == Role::Assistant && original.origin == MessageOrigin::Author
    };
    let first_reply = input.history.iter().find(is_reply).map(|original| original.id);
    let (mut opening, mut latest): (Option<EarlierSummary>, Option<EarlierSummary>) = (None, None);
    for original in input.history.iter().chain(&input.inherited) {
        let view = &original.message.view;
        let longer = if view.text.len() > view.aside.len() { &view.text } else { &view.aside };
        let is_summary = original.origin == MessageOrigin::Summary && !longer.is_empty();
        let Some(text) = (if is_summary { Some(longer.as_str()) } else { original.our_summary() }) else { continue };
        let is_ours = text::head(text, TITLE_WITHIN_BYTES).contains(SUMMARY_TITLE);
        let is_only_record = first_reply.is_none_or(|first| original.id < first);
        let summary = Some(EarlierSummary { id: original.id, text, is_ours, is_only_record });
        if is_only_record {
            opening = summary;
        } else if (!is_ours || !is_summary) && latest.as_ref().is_none_or(|latest| latest.id < original.id) {
            latest = summary;
        }
    }
    opening.into_iter().chain(latest).collect()
}
