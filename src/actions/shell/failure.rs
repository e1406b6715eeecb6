//! How test runners and compilers say that they failed.

use crate::text;

/// They say so at the start or at the end of their output.
const EDGE_BYTES: usize = 2_000;

pub fn states_failure(output: &str) -> bool {
    let (start, end) = (text::head(output, EDGE_BYTES), text::tail(output, EDGE_BYTES));
    end.lines().any(is_failure_line) || (output.len() > EDGE_BYTES && start.lines().any(is_failure_line))
}

fn is_failure_line(line: &str) -> bool {
    let line = line.trim_start();
    let openings =
        ["--- FAIL", "FAIL ", "FAIL\t", "FAIL:", "FAILED ", "error: could not compile", "error[E", "panic: "];
    openings.iter().any(|opening| line.starts_with(opening))
        || line == "FAIL"
        || line.contains("error TS")
        || line.match_indices(" fail").any(|(at, _)| is_count_of_failures(&line[..at], &line[at..]))
}

/// As in `2 failed, 5 passed`, but not in `attempt 2 failed to connect`.
fn is_count_of_failures(before: &str, from_word: &str) -> bool {
    let words_before = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_positive = before[words_before.len()..].parse::<u32>().is_ok_and(|count| count > 0);
    let label = words_before.trim_end();
    let stands_alone =
        label.is_empty() || label.ends_with([',', ';', ':', '=', '|']) || matches!(label, "Tests" | "Test Files");
    is_positive && stands_alone && (from_word.starts_with(" failed") || from_word.starts_with(" failing"))
}
