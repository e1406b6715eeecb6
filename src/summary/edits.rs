//! Makes the user's edits of a preview hold in later summaries.
//!
//! A later summary is written anew and shortens each text differently, so a deleted line seldom returns letter for
//! letter. It is recognised by its sentences, and a deleted entry by the message that it tells of.

use rustc_hash::FxHashSet;

use super::excerpt;
use super::sections::{HEADINGS, Sections};
use crate::conversation::{Deletion, EntryName, MessageId, UserEdits};

/// The turn under way stands in section 8, and moves to section 5 once it is over.
const CURRENT_WORK: usize = 7;
const EARLIER_WORK: usize = 4;
const QUOTATION_MARK: &str = "  > ";
/// A sentence that was cut this early could be the start of too many others.
const LEAST_START_BYTES: usize = 20;

/// The edits in force once the user has changed `proposed` into `edited`.
pub fn after_preview(proposed: &str, edited: &str, through: MessageId, earlier: &UserEdits) -> UserEdits {
    let ours: FxHashSet<&str> = proposed.lines().map(str::trim).collect();
    let mut seen = FxHashSet::default();
    let lines = edited.lines().map(str::trim_end).filter(|line| !line.is_empty() && seen.insert(*line));
    let is_theirs = |line: &&str| !ours.contains(line.trim()) || earlier.added.iter().any(|added| added == line);
    let added = lines.filter(is_theirs).map(str::to_owned).collect();
    let deletions = earlier.deletions.iter().cloned().chain(deletion(proposed, edited, through)).collect();
    UserEdits { added, deletions }
}

fn deletion(proposed: &str, edited: &str, through: MessageId) -> Option<Deletion> {
    let remaining: FxHashSet<&str> = edited.lines().map(str::trim).collect();
    let mut deletion = Deletion { through, entries: Vec::new(), sentences: Vec::new() };
    let mut remaining_sentences = FxHashSet::default();
    for (section, text) in section_texts(proposed) {
        for entry in entries(text) {
            if !entry.iter().any(|line| remaining.contains(line.text.trim())) {
                deletion.entries.extend(name(section, &entry));
            }
            for line in entry {
                if remaining.contains(line.text.trim()) {
                    remaining_sentences.extend(line.sentences());
                } else {
                    deletion.sentences.extend(line.sentences().map(str::to_owned));
                }
            }
        }
    }
    // A request is quoted in up to three places. Deleting one of them must not take the others along.
    deletion.sentences.retain(|sentence| !remaining_sentences.iter().any(|other| is_same_sentence(sentence, other)));
    (!deletion.entries.is_empty() || !deletion.sentences.is_empty()).then_some(deletion)
}

/// Takes out of `sections` what the user has deleted before.
pub fn repeat_deletions(sections: &mut Sections, deletions: &[Deletion]) {
    if deletions.is_empty() {
        return;
    }
    for (section, text) in sections.0.iter_mut().enumerate() {
        let kept: Vec<String> =
            entries(text).iter().flat_map(|entry| what_remains(section, entry, deletions)).collect();
        *text = kept.join("\n");
    }
}

fn what_remains(section: usize, entry: &[Line], deletions: &[Deletion]) -> Vec<String> {
    let (entry_name, newest) = (name(section, entry), message_ids(entry[0].label).max());
    let deletions = || deletions.iter().filter(|deletion| newest <= Some(deletion.through));
    if deletions().flat_map(|deletion| &deletion.entries).any(|deleted| Some(deleted) == entry_name.as_ref()) {
        return Vec::new();
    }
    let is_deleted = |sentence: &str| {
        deletions().flat_map(|deletion| &deletion.sentences).any(|deleted| is_same_sentence(deleted, sentence))
    };
    let mut lines: Vec<String> = Vec::new();
    for (index, line) in entry.iter().enumerate().rev() {
        if !line.sentences().any(is_deleted) {
            lines.push(line.text.to_owned());
            continue;
        }
        let rest = line.sentences().filter(|sentence| !is_deleted(sentence)).collect::<Vec<_>>().join(" … ");
        // The first line says who speaks, so it stays as long as a line below it does.
        if !rest.is_empty() || (index == 0 && !lines.is_empty()) {
            let quotation_mark = if line.body.starts_with('"') { "\"" } else { "" };
            lines.push(format!("{}{quotation_mark}{}{quotation_mark}", line.label, format!("{rest} …").trim_start()));
        }
    }
    lines.reverse();
    lines
}

fn is_same_sentence(one: &str, other: &str) -> bool {
    let begins = |cut: &str, whole: &str| {
        cut.strip_suffix('…').is_some_and(|start| start.len() >= LEAST_START_BYTES && whole.starts_with(start))
    };
    one == other || begins(one, other) || begins(other, one)
}

/// A line of a summary, as our label and the text after it.
struct Line<'a> {
    text: &'a str,
    label: &'a str,
    body: &'a str,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Self {
        let is_outside_code = |at: &usize| text[..*at].matches('`').count().is_multiple_of(2);
        let colons = text.match_indices(": ").map(|(at, _)| at + 2).filter(is_outside_code);
        // A label ends at the first colon after its id. Without an id, as in a model's text, there is no label.
        let mut ends = colons.filter(|end| message_ids(&text[..*end]).next().is_some());
        let label_bytes = match ends.next() {
            _ if text.starts_with(QUOTATION_MARK) => QUOTATION_MARK.len(),
            Some(end) => end,
            None if message_ids(text).next().is_some() => text.len(),
            None => text.len() - text.trim_start_matches(['-', '*', ' ']).len(),
        };
        let (label, body) = text.split_at(label_bytes);
        Self { text, label, body }
    }

    /// Lines of output and of a request on one line count as sentences too.
    fn sentences(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let body = self.body.strip_prefix('"').and_then(|body| body.strip_suffix('"')).unwrap_or(self.body);
        let parts = body.split(" …").flat_map(|part| part.split(" | ")).flat_map(|part| part.split(" ⏎ "));
        let sentences = parts.flat_map(excerpt::all_sentences);
        sentences.map(|sentence| sentence.trim_start_matches(['…', ' ']).trim_end()).filter(|text| !text.is_empty())
    }
}

/// Each entry is a line with the indented lines below it.
fn entries(section_text: &str) -> Vec<Vec<Line<'_>>> {
    let lines: Vec<&str> = section_text.lines().collect();
    let entries = lines.chunk_by(|_, next| next.starts_with(' '));
    entries.map(|entry| entry.iter().map(|line| Line::parse(line)).collect()).collect()
}

fn name(section: usize, entry: &[Line]) -> Option<EntryName> {
    let label = entry[0].label;
    Some(EntryName {
        section: if section == CURRENT_WORK { EARLIER_WORK } else { section },
        message: message_ids(label).next()?,
        subject: label.split('`').nth(1).unwrap_or_default().to_owned(),
    })
}

/// The ids that stand outside backticks.
fn message_ids(label: &str) -> impl Iterator<Item = MessageId> {
    let words = label.split('`').step_by(2).flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    words.filter(|word| word.starts_with('m')).filter_map(|word| word.parse().ok())
}

/// The text under each of the nine headings, with the section's index.
fn section_texts(body: &str) -> impl Iterator<Item = (usize, &str)> {
    body.split("\n\n## ").filter_map(|part| {
        let (heading, text) = part.split_once('\n')?;
        Some((HEADINGS.iter().position(|known| heading.ends_with(known))?, text))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Section 5 of a later summary, after the user changed section 8 of a preview that reached to m20.
    fn later(proposed: &str, edited: &str, later: &str) -> String {
        let body = |text: &str| format!("# Title\n\n## 8. Current Work\n{text}");
        let edits = after_preview(&body(proposed), &body(edited), MessageId::new(20), &UserEdits::default());
        let mut sections = Sections::default();
        sections.0[EARLIER_WORK] = later.to_owned();
        repeat_deletions(&mut sections, &edits.deletions);
        sections.0[EARLIER_WORK].clone()
    }

    #[test]
    fn a_deleted_entry_stays_away_at_any_length() {
        let proposed = "- m4 Assistant: It is the cache. …\n- m5 changed `a.rs`\n- m6 `ls`: \"a.rs\"";
        let longer = "- m4 Assistant: Hello.\n  > More.\n- m5 changed `a.rs`\n- m6 `ls`: \"a.rs\"\n- m6 `pwd`: \"/\"";
        assert_eq!(later(proposed, "- m6 `ls`: \"a.rs\"", longer), "- m6 `ls`: \"a.rs\"\n- m6 `pwd`: \"/\"");
    }

    #[test]
    fn a_deleted_line_leaves_the_rest_of_its_entry_with_its_speaker() {
        let proposed = "- m4 Assistant: The port is 80. Use it.\n  > The host is ours.";
        let shorter = "- m4 Assistant: The port is 80. …\n  > The host is ours.";
        assert_eq!(later(proposed, "  > The host is ours.", shorter), "- m4 Assistant: …\n  > The host is ours.");
        let longer = "- m4 Assistant: The port is 80.\n  > The host is ours. It is slow.";
        let without_host = "- m4 Assistant: The port is 80.\n  > It is slow. …";
        assert_eq!(later(proposed, "- m4 Assistant: The port is 80. Use it.", longer), without_host);
    }

    #[test]
    fn the_same_words_stay_in_a_later_message_and_where_the_user_left_them() {
        let (old, new) = ("- m4 Assistant: All tests pass.", "- m30 Assistant: All tests pass.");
        assert_eq!(later(old, "Nothing.", &format!("{old}\n{new}")), new);
        let request = "- m3: Weigh every crate of the north field twice.";
        let proposed = format!("User (m2): \"Weigh every crate of the north…\"\n{request}");
        assert_eq!(later(&proposed, request, &proposed), request);
    }

    #[test]
    fn a_models_sentence_stays_away_too() {
        let later = later("- The scale is metric.\n\nIt works.", "It works.", "The scale is metric. It works.\n\nNew.");
        assert_eq!(later, "It works. …\n\nNew.");
    }
}
