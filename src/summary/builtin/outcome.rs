//! How a tool call went. Not every format has a flag for it, and a pipe hides an exit code.

use std::sync::LazyLock;

use regex::Regex;

use super::excerpt;
use super::shell::Effect;
use crate::format::tools::Purpose;
use crate::text::{self, pattern};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Unanswered,
    /// The command went on after its result was written.
    Running,
    Succeeded,
    Failed,
    /// The user refused or interrupted it.
    Declined,
}

const DECLINED: &[&str] =
    &["The user doesn't want to", "[Request interrupted", "rejected by user", "aborted by user", "Command aborted"];
const RUNNING: &str = "Process running with session ID ";
const EXIT_CODES: &[&str] = &["exited with code ", "Exit code: ", "Exit code ", "\"exit_code\":"];
/// Hosts state the outcome at the start or the end of a result, and so do test runners.
const EDGE_BYTES: usize = 3_000;

static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m-u)^(?:--- FAIL|FAIL\b|FAILED\b|error(?:\[E[0-9]+\])?:|panic:|Traceback \(most)|\berror TS[0-9]|\b[1-9][0-9]* (?:failed|failing)\b",
    )
});
/// Lines that state a cause, lines that name what failed, and lines that might do either.
static CAUSE: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        pattern(
            r"(?i-u)(?:error|exception|fatal|panic)[a-z0-9\[\] ]*:|panicked|assert|expected|undefined|not found|no such|cannot|could not|denied",
        ),
        pattern(r"(?-u)FAIL|\bfailed\b"),
        pattern(r"(?i-u)fail|error|timed out|\.[a-z]+:[0-9]+(?::[0-9]+)?: "),
    ]
});

pub fn judge(text: &str, flagged: bool, purpose: Purpose, effect: Option<Effect>) -> Outcome {
    let (start, end) = (text::head(text, 400), text::tail(text.trim_end(), 120));
    let runs = matches!(purpose, Purpose::Shell | Purpose::Patch);
    let complains = ["Error:", "error:", "Error ", "<tool_use_error>", "apply_patch verification failed"]
        .iter()
        .any(|opening| start.starts_with(opening));
    let reports_failure =
        || [text::head(text, EDGE_BYTES), text::tail(text, EDGE_BYTES)].iter().any(|part| FAILURE.is_match(part));
    let wrapper = &text[..text.len() - without_wrapper(text).len()];
    let has_failed = || {
        flagged
            || (runs && exits_badly(wrapper, start, end))
            || (complains && purpose != Purpose::Read)
            || (effect == Some(Effect::Checks) && reports_failure())
    };
    if (flagged || text.len() < 200) && DECLINED.iter().any(|words| start.contains(words) || end.contains(words)) {
        Outcome::Declined
    } else if runs && session(wrapper).is_some() {
        // A flag here is for how the command ends, which a later result shows.
        Outcome::Running
    } else if has_failed() {
        Outcome::Failed
    } else {
        Outcome::Succeeded
    }
}

fn exits_badly(wrapper: &str, start: &str, end: &str) -> bool {
    let paths = [wrapper, start.lines().next().unwrap_or_default(), end.lines().next_back().unwrap_or_default()];
    let code = paths
        .iter()
        .find_map(|place| EXIT_CODES.iter().find_map(|label| Some(place.split_once(label)?.1.trim_start())));
    code.is_some_and(|code| code.starts_with(|c: char| matches!(c, '1'..='9' | '-')))
}

/// The number under which a command that is still running can be asked for more output.
pub fn session(text: &str) -> Option<u64> {
    text::head(text, EDGE_BYTES).split_once(RUNNING)?.1.lines().next()?.trim().parse().ok()
}

/// Codex puts the command, its time and its exit code before the output.
pub fn without_wrapper(text: &str) -> &str {
    const OUTPUT: &str = "\nOutput:\n";
    let start = text::head(text, EDGE_BYTES);
    start.find(OUTPUT).filter(|at| start[..*at].contains("Wall time")).map_or(text, |at| &text[at + OUTPUT.len()..])
}

/// The lines of a failed call's output that say what went wrong.
pub fn cause(output: &str, bytes: usize) -> String {
    let output = excerpt::edges(output, 4 * EDGE_BYTES);
    let lines: Vec<&str> =
        excerpt::data_lines(&output).filter(|line| !EXIT_CODES.iter().any(|label| line.contains(label))).collect();
    let is_passing =
        |line: &str| ["PASSED", "--- PASS", "=== RUN", "... ok", "✓"].iter().any(|mark| line.contains(mark));
    let found =
        |kind: &'static Regex| lines.iter().copied().filter(move |line| kind.is_match(line) && !is_passing(line));
    let stated = |kind| found(kind).take(3).collect::<Vec<_>>();
    let mut chosen = CAUSE.iter().map(stated).find(|lines| !lines.is_empty());
    let chosen = chosen.get_or_insert_with(|| lines[lines.len().saturating_sub(2)..].to_vec());
    // A long path before a message would push the message out.
    chosen.iter_mut().for_each(|line| *line = without_folders(line));
    chosen.dedup();
    if chosen.is_empty() { "no output".to_owned() } else { excerpt::quoted(&chosen.join(" | "), bytes) }
}

fn without_folders(line: &str) -> &str {
    let first_word = line.split(' ').next().unwrap_or_default();
    first_word
        .rfind('/')
        .filter(|_| first_word.ends_with(':') && !first_word.contains("//"))
        .map_or(line, |at| &line[at + 1..])
}

/// The first lines of an output, where a listing has what matters.
pub fn beginning(output: &str, bytes: usize) -> String {
    let output = excerpt::edges(output, EDGE_BYTES);
    excerpt::quoted(&excerpt::data_lines(&output).collect::<Vec<_>>().join(" | "), bytes)
}

/// The last lines of an output, where programs sum up.
pub fn ending(output: &str, bytes: usize) -> String {
    let output = excerpt::edges(output, EDGE_BYTES);
    let mut lines: Vec<&str> = Vec::new();
    for line in excerpt::data_lines(&output).rev() {
        if !lines.is_empty() && lines.iter().map(|line| line.len()).sum::<usize>() + line.len() > bytes {
            break;
        }
        lines.insert(0, line);
    }
    excerpt::quoted(&lines.join(" | "), bytes + 20)
}
