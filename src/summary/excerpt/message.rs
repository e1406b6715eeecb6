//! Ranks the pieces of a user's message. What they typed comes before the logs and code that they pasted.

use super::pieces::Piece;
use super::word_list::WordList;
use super::{prose, quote, rules};
use crate::text;

/// Fewer lines than this are no log, whatever they look like.
const LEAST_PASTED_LINES: usize = 4;
const PASTED_LINE_BYTES: usize = 200;
const LONGEST_RULE_BYTES: usize = 500;

static ALARMS: WordList = WordList::new("error|fail|panic|exception");

struct Line<'a> {
    text: &'a str,
    is_pasted: bool,
}

pub fn pieces(message: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for run in classify(message).chunk_by(|a, b| a.is_pasted == b.is_pasted) {
        let first = pieces.len();
        for line in run.iter().filter(|line| !line.text.starts_with("```")) {
            if line.is_pasted {
                let score = if pieces.len() == first || ALARMS.is_in(line.text) { 0.5 } else { 0.0 };
                let is_long = line.text.len() > PASTED_LINE_BYTES;
                let text = if is_long { quote::start(line.text, PASTED_LINE_BYTES) } else { line.text.to_owned() };
                pieces.push(Piece::line(text, score));
                continue;
            }
            for (index, sentence) in prose::sentences(line.text.trim()).into_iter().enumerate() {
                let is_marked = rules::sounds_like_rule(sentence) || prose::is_question(sentence);
                let score = 1.0 + f32::from(is_marked) + if index == 0 { 0.3 } else { 0.0 };
                pieces.push(Piece { starts_line: index == 0, ..Piece::line(sentence, score) });
            }
        }
    }
    // People put what they want at the start or at the very end.
    if let Some(first) = pieces.iter_mut().find(|piece| piece.score >= 1.0) {
        first.score += 2.0;
    }
    if let Some(last) = pieces.iter_mut().rfind(|piece| piece.score >= 1.0) {
        last.score += 1.5;
    }
    pieces
}

/// The sentences of a message that are worded as orders, and the items under a line such as "Rules:".
pub fn stated_rules(message: &str) -> Vec<&str> {
    let (mut found, mut under_heading) = (Vec::new(), false);
    for line in classify(message).into_iter().filter(|line| !line.is_pasted).map(|line| line.text.trim()) {
        let is_listed = under_heading && prose::is_item(line);
        under_heading = is_listed || (line.ends_with(':') && line.len() < 60 && rules::announces_rules(line));
        if is_listed {
            found.push(line);
        } else if rules::sounds_like_rule(line.trim_end_matches(['?', '？'])) {
            let sentences = prose::sentences(line).into_iter();
            found.extend(sentences.filter(|sentence| rules::sounds_like_rule(sentence) && !sentence.ends_with(':')));
        }
    }
    found.retain(|rule| rule.len() <= LONGEST_RULE_BYTES);
    found
}

fn classify(message: &str) -> Vec<Line<'_>> {
    let mut is_fenced = false;
    let mut lines: Vec<Line> = Vec::new();
    for text in quote::lines(message) {
        let is_fence = text.trim_start().starts_with("```");
        lines.push(Line { text, is_pasted: is_fenced || is_fence || looks_like_output(text) });
        is_fenced ^= is_fence;
    }
    // A plain line between two lines of output is output too.
    for index in 2..lines.len() {
        let opens_block = lines[index].text.trim_start().starts_with("```");
        lines[index - 1].is_pasted |= lines[index - 2].is_pasted && lines[index].is_pasted && !opens_block;
    }
    for run in lines.chunk_by_mut(|a, b| a.is_pasted == b.is_pasted) {
        let is_brief = run.len() < LEAST_PASTED_LINES && run.iter().all(|line| line.text.len() < 2 * PASTED_LINE_BYTES);
        if is_brief && !run[0].text.starts_with("```") {
            run.iter_mut().for_each(|line| line.is_pasted = false);
        }
    }
    lines
}

fn looks_like_output(line: &str) -> bool {
    let sample = text::head(line.trim(), 200);
    if prose::is_item(sample) || sample.starts_with("##") {
        return false;
    }
    let is_wordy = |c: &char| c.is_alphabetic() || matches!(c, ' ' | ',' | '.' | '\'' | '`' | '。' | '、');
    let is_logged =
        ["INFO", "DEBUG", "WARN", "ERROR", "TRACE"].iter().any(|level| text::head(sample, 48).contains(level));
    is_logged
        || line.starts_with([' ', '\t'])
        || sample.chars().filter(is_wordy).count() * 100 < sample.chars().count() * 85
}
