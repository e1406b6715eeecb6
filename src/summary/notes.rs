//! Memory notes: a Markdown list that only grows, and holds nothing twice.

use std::collections::HashSet;

use crate::secrets;

/// A note is a sentence or two. Anything longer is a passage that was copied.
const NOTE_BYTES: usize = 1_000;

/// The list items of `markdown`, each on one line with what is indented below it.
pub fn items(markdown: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    let mut item_indent = None;
    for line in markdown.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        match items.last_mut() {
            Some(item) if item_indent.is_some_and(|above| indent > above) => item.extend([" ", line.trim()]),
            _ => {
                let item = after_marker(line.trim());
                item_indent = item.map(|_| indent);
                items.extend(item.map(str::to_owned));
            }
        }
    }
    items
}

fn after_marker(line: &str) -> Option<&str> {
    let (marker, rest) = line.split_once(' ')?;
    let numbered = marker.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok());
    (numbered || ["-", "*", "+", "•"].contains(&marker)).then_some(rest.trim_start())
}

/// Those of `found` that `saved` does not hold yet, masked and on one line each.
pub fn fresh(saved: &str, found: &[String]) -> Vec<String> {
    let mut known: HashSet<String> = items(saved).iter().map(|note| essence(note)).collect();
    known.insert(String::new());
    let notes = found.iter().map(|note| secrets::masked_line(note, NOTE_BYTES));
    notes.filter(|note| known.insert(essence(note))).collect()
}

/// The text that adds `notes` to a file which holds `saved`, under the heading of `date`.
pub fn addition(saved: &str, notes: &[String], date: &str) -> String {
    if notes.is_empty() {
        return String::new();
    }
    let heading = format!("## {date}");
    let opening = match saved.lines().rfind(|line| line.starts_with("## ")) {
        _ if saved.is_empty() => format!("# Memory\n\n{heading}\n\n"),
        Some(last) if last.trim_end() == heading => String::new(),
        _ => format!("\n{heading}\n\n"),
    };
    let line_end = if saved.is_empty() || saved.ends_with('\n') { "" } else { "\n" };
    let list: String = notes.iter().map(|note| format!("- {note}\n")).collect();
    format!("{line_end}{opening}{list}")
}

/// A note without its dress. Wording is not compared loosely: one "not" turns a rule around.
fn essence(note: &str) -> String {
    let bare = note.to_lowercase().replace(['*', '`', '"'], "");
    let words = bare.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ';', ':', '!', '。']));
    words.collect::<Vec<_>>().join(" ")
}
