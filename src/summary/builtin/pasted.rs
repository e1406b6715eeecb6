//! Tells what the user typed from the logs and code that they pasted.

use crate::conversation::MessageId;
use crate::text::{self, counted};

/// Fewer lines than this are no log, whatever they look like.
const LEAST_RUN: usize = 4;

/// Each line that is not empty, and whether it was pasted.
fn classify(text: &str) -> Vec<(&str, bool)> {
    let mut fenced = false;
    let mut lines: Vec<(&str, bool)> = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let is_fence = line.trim_start().starts_with("```");
        lines.push((line, fenced || is_fence || looks_like_output(line)));
        fenced ^= is_fence;
    }
    // A plain line between two lines of output is output too.
    for index in 2..lines.len() {
        lines[index - 1].1 |= lines[index - 2].1 && lines[index].1 && !lines[index].0.trim_start().starts_with("```");
    }
    for run in lines.chunk_by_mut(|a, b| a.1 == b.1).filter(|run| run.len() < LEAST_RUN && !run[0].0.starts_with("```"))
    {
        run.iter_mut().for_each(|line| line.1 = false);
    }
    lines
}

fn looks_like_output(line: &str) -> bool {
    let content = line.trim().trim_start_matches(|c: char| c.is_ascii_digit() || "-*•.) ".contains(c));
    let is_item = content.len() + 5 > line.trim().len() && content.len() < line.trim().len();
    let sample = text::head(line.trim(), 200);
    let wordy =
        sample.chars().filter(|c| c.is_alphabetic() || matches!(c, ' ' | ',' | '.' | '\'' | '`' | '。' | '、')).count();
    let is_logged =
        ["INFO", "DEBUG", "WARN", "ERROR", "TRACE"].iter().any(|level| text::head(sample, 48).contains(level));
    is_logged || (line.starts_with([' ', '\t']) && !is_item) || wordy * 100 < sample.chars().count() * 85
}

pub fn own_lines(text: &str) -> impl Iterator<Item = &str> {
    classify(text).into_iter().filter(|(_, pasted)| !pasted).map(|(line, _)| line.trim())
}

/// `text` within about `bytes`. Pasted passages go first, then the middle of the rest.
pub fn shorten(text: &str, bytes: usize, id: MessageId) -> String {
    const SAMPLE_BYTES: usize = 160;
    if text.len() <= bytes {
        return text.to_owned();
    }
    let mut kept = Vec::new();
    for run in classify(text).chunk_by(|a, b| a.1 == b.1) {
        let lines = run.iter().map(|(line, _)| *line);
        if !run[0].1 || run.len() < LEAST_RUN {
            let is_dump = |line: &str| line.len() > 2 * SAMPLE_BYTES && looks_like_output(line);
            kept.extend(lines.map(|line| {
                if is_dump(line) {
                    format!("{} [recall {id}]", text::clip(line, SAMPLE_BYTES / 2))
                } else {
                    line.to_owned()
                }
            }));
            continue;
        }
        let mut content = lines.filter(|line| !line.trim_start().starts_with("```"));
        let first = content.next();
        let alarming = content
            .find(|line| ["error", "fail", "panic", "exception"].iter().any(|word| line.to_lowercase().contains(word)));
        kept.extend(first.into_iter().chain(alarming).map(|line| text::one_line(line, SAMPLE_BYTES)));
        kept.push(format!("[… from {} pasted; recall {id}]", counted(run.len(), "line")));
    }
    let kept = kept.join("\n");
    if kept.len() <= bytes {
        return kept;
    }
    let end = text::tail(&kept, bytes / 3);
    let end = end
        .split_once('\n')
        .filter(|(_, rest)| rest.len() > end.len() / 2)
        .or_else(|| end.split_once(' '))
        .map_or(end, |(_, rest)| rest);
    format!("{} [shortened; recall {id}] …{end}", text::clip(&kept, bytes - end.len()))
}
