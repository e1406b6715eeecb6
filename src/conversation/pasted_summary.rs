//! Finds one of our summaries inside a message, where the user has pasted it beside words of their own.

use std::ops::Range;

use super::workflow::{MODEL_PINS_HEADING, PINS_HEADING, RECALL_HEADING, WORKFLOW_HEADING};
use crate::format::SUMMARY_TITLE;

/// In a model's summary, this stands between the model's text and what code has quoted.
pub const FACTS_LABEL: &str = "\n\nFrom the log:\n";
const LAST_SECTION: usize = 9;

/// How the text under a heading ends, if no other heading follows.
#[derive(Clone, Copy, PartialEq)]
enum SectionEnding {
    AtBlankLine,
    /// After its first line come only items and indented lines, so even a request on the very next line stands out.
    AtPlainLine,
}

/// From the title to the end of the text under the last heading. A summary has no mark at its end.
pub fn find(text: &str) -> Option<Range<usize>> {
    let (start, _) = text.match_indices(SUMMARY_TITLE).find(|(at, _)| *at == 0 || text[..*at].ends_with('\n'))?;
    let (mut offset, mut end, mut section) = (start, start, 0);
    let (mut ending, mut lines_under_heading) = (Some(SectionEnding::AtBlankLine), 0);
    for line in text[start..].split_inclusive('\n') {
        offset += line.len();
        let line = line.trim_end();
        let is_next_section = section < LAST_SECTION && line.starts_with(&format!("## {}. ", section + 1));
        section += usize::from(is_next_section);
        if is_next_section || line == FACTS_LABEL.trim() {
            let is_last = section == LAST_SECTION;
            (ending, lines_under_heading) =
                (Some(if is_last { SectionEnding::AtPlainLine } else { SectionEnding::AtBlankLine }), 0);
        } else if [WORKFLOW_HEADING, MODEL_PINS_HEADING, PINS_HEADING].iter().any(|heading| heading.trim() == line) {
            (ending, lines_under_heading) = (Some(SectionEnding::AtBlankLine), 0);
        } else if line == RECALL_HEADING.trim() {
            (ending, lines_under_heading) = (Some(SectionEnding::AtPlainLine), 0);
        } else {
            let is_plain_line = lines_under_heading > 0 && !line.starts_with(['-', ' ']);
            if line.is_empty() || (is_plain_line && ending == Some(SectionEnding::AtPlainLine)) {
                ending = None;
            } else if line.ends_with(':') && ending.is_some() {
                // It introduces the lines below it.
                ending = Some(SectionEnding::AtBlankLine);
            }
            lines_under_heading += 1;
        }
        if ending.is_some() {
            end = offset;
        }
    }
    (section > 0).then_some(start..end)
}

/// What stands above and below the summary, if `text` has both a summary and other words.
pub fn words_around(text: &str) -> Option<String> {
    let summary = find(text)?;
    let words = [text[..summary.start].trim(), text[summary.end..].trim()].join("\n").trim().to_owned();
    words.contains(char::is_alphanumeric).then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_beside_a_summary_are_found_whatever_it_ends_with() {
        let sections: String = (1..=9).map(|number| format!("\n\n## {number}. Heading\nNone.")).collect();
        let pins = format!("{PINS_HEADING}\n[p1] Two\nlines.");
        let recall = format!("{pins}{RECALL_HEADING}Call the tool.");
        let command = format!("{RECALL_HEADING}Run this:\nrecall m1\nOr search.");
        let facts = format!("{FACTS_LABEL}Go on.\n- The first open task");
        for (end, gap) in
            [("", "\n"), ("", "\n\n"), (&pins, "\n\n"), (&recall, "\n"), (&command, "\n\n"), (&facts, "\n")]
        {
            let summary = format!("{SUMMARY_TITLE}\nIt is a record.{sections}{end}");
            assert_eq!(words_around(&summary), None);
            let message = format!("Read this.\n{summary}{gap}Do it.\n\n## 1. Step\nPrune.");
            assert_eq!(words_around(&message).unwrap(), "Read this.\nDo it.\n\n## 1. Step\nPrune.");
            assert!(words_around(&message.replace('\n', "\r\n")).unwrap().starts_with("Read this.\nDo it."));
        }
        assert_eq!(words_around(&format!("{SUMMARY_TITLE}\n\n## 1. Heading\nCut off\n\nDo it.")).unwrap(), "Do it.");
    }
}
