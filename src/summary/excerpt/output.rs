//! Ranks the lines that a tool printed. Causes of errors and the totals of test runs come first.

use rustc_hash::{FxHashMap, FxHashSet};

use super::focus::Focus;
use super::pieces::Piece;
use super::quote;
use super::word_list::WordList;
use crate::text;

const LONGEST_LINE_BYTES: usize = 220;
/// Stands for the middle of a long output.
const UNREAD: &str = "…";

static CAUSES: WordList = WordList::new(
    "error:|error[|error ts|error]|error [|exception|fatal|panic|assert|expected|✗|×|undefined|not found|no such|cannot |could not|\
     conflict (|denied|refused|timed out",
);
static TOTALS: WordList = WordList::new(
    " passed| failed| passing| failing|test result|issues| errors| warnings|success|files changed|file changed",
);
static HINTS: WordList = WordList::new("fail|error|warn|http://|https://");
static PROGRESS: WordList =
    WordList::new("=== run|... ok|compiling |downloading |no test files|node_modules/|site-packages/|warnings summary");

/// Where in an output the telling lines are expected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Emphasis {
    /// A listing or a search has its best lines first.
    Start,
    /// A program sums up at the end.
    End,
    /// The cause of a failure can stand anywhere.
    Errors,
}

pub fn pieces(output: &str, emphasis: Emphasis, focus: &Focus) -> Vec<Piece> {
    // Reading every line of every long output would take most of a compaction's time.
    let (head_bytes, tail_bytes) = match emphasis {
        Emphasis::Start => (1_500, 300),
        Emphasis::End => (600, 2_000),
        Emphasis::Errors => (8_000, 8_000),
    };
    let (mut seen, mut offset) = (FxHashSet::default(), 0);
    let mut pieces: Vec<Piece> = Vec::new();
    for raw in output.split_inclusive('\n') {
        let is_near_edge = offset < head_bytes || offset + raw.len() + tail_bytes > output.len();
        offset += raw.len();
        if (is_near_edge || focus.names(raw)) && raw.contains(char::is_alphanumeric) && seen.insert(raw.trim()) {
            let line = as_displayed(raw);
            let score = score(&line, emphasis);
            pieces.push(Piece::line(line, score));
        } else if !is_near_edge && pieces.last().is_none_or(|last| last.text != UNREAD) {
            pieces.push(Piece::line(UNREAD, 0.0));
        }
    }
    if emphasis != Emphasis::Start {
        // Of lines that differ only in their numbers, or in the name of what passed, the last two stand for all.
        let mut shapes: FxHashMap<String, usize> = FxHashMap::default();
        for piece in pieces.iter_mut().rev() {
            let passed = names_pass(&piece.text);
            let shape = if passed { String::new() } else { piece.text.replace(|c: char| c.is_ascii_digit(), "") };
            let count = shapes.entry(shape).or_default();
            *count += 1;
            if *count > 2 {
                piece.score = piece.score.min(if passed { -2.0 } else { 0.0 });
            } else if passed && *count == 1 && emphasis == Emphasis::End {
                // With some runners this is the only verdict.
                piece.score = 2.0;
            }
        }
    }
    // What follows a cause, such as the value that a test got, belongs to it.
    for index in (1..pieces.len()).rev() {
        if pieces[index - 1].score >= 3.0 && (0.0..1.0).contains(&pieces[index].score) {
            pieces[index].score = 1.2;
        }
    }
    let nearness = (0..).map(|distance| 1.6 / (1.0 + distance as f32 / 2.0));
    if emphasis == Emphasis::Start {
        pieces.iter_mut().zip(nearness).for_each(|(piece, points)| piece.score += points);
    } else {
        pieces.iter_mut().rev().zip(nearness).for_each(|(piece, points)| piece.score += points);
    }
    pieces
}

fn score(line: &str, emphasis: Emphasis) -> f32 {
    if emphasis == Emphasis::Start {
        // A search through a log is usually one for its errors.
        if line.contains("ERROR") { 1.0 } else { 0.0 }
    } else if PROGRESS.is_in(line) || line.starts_with("at ") {
        -2.0
    } else if is_script_echo(line) {
        // A task runner shows which tools a task such as `check` really runs.
        1.6
    } else if names_pass(line) || line.contains(" INFO ") {
        // The name of a test that passed, and a routine log line, may hold any word.
        0.0
    } else if line.starts_with("E ") || line.starts_with("FAILED ") || line.starts_with("--- FAIL") {
        // Test runners mark these themselves, among quoted source that is full of words such as "assert".
        5.0
    } else if CAUSES.is_in(line) {
        if emphasis == Emphasis::Errors { 4.0 } else { 1.5 }
    } else if TOTALS.is_in(line) {
        if emphasis == Emphasis::Errors { 3.0 } else { 2.0 }
    } else if names_source_line(line) {
        if emphasis == Emphasis::Errors { 3.0 } else { 1.5 }
    } else if HINTS.is_in(line) {
        1.0
    } else {
        0.0
    }
}

fn names_pass(line: &str) -> bool {
    ["✓", "✔", "--- PASS", "ok ", "PASS "].iter().any(|mark| line.starts_with(mark))
}

/// As in `> tsc --noEmit`, but not `> shop@1.2.0 check`.
fn is_script_echo(line: &str) -> bool {
    (line.starts_with("> ") && !line.contains('@')) || line.starts_with("$ ")
}

/// As in `parser.go:12: want 3`.
fn names_source_line(line: &str) -> bool {
    let mut parts = line.splitn(3, ':');
    parts.next().is_some_and(|file| file.contains('.'))
        && parts.next().is_some_and(|number| number.parse::<u32>().is_ok())
}

/// The line without colours and padding, and without what a carriage return overwrote.
fn as_displayed(raw: &str) -> String {
    let raw = raw.trim_end().rsplit('\r').next().unwrap_or_default();
    let mut parts = text::head(raw, 8_192).split("\x1b[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m') {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\x1b[", part]),
        }
    }
    let line = plain.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > LONGEST_LINE_BYTES { quote::start(&line, LONGEST_LINE_BYTES) } else { line }
}
