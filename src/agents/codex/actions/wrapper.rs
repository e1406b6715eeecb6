//! What Codex writes around the results of its tools.

use serde_json::Value;

use crate::actions::{Outcome, Reply, ReplyDetail};
use crate::{json, text};

/// Older versions repeat the command in the header.
const LONGEST_HEADER_BYTES: usize = 16_000;
const RUNNING: &str = "Process running with session ID ";
const HEADER_OPENINGS: [&str; 5] = ["Chunk ID: ", "Command: ", "Exit code: ", "Wall time", "Process "];
const ERROR_OPENINGS: [&str; 9] = [
    "apply_patch verification failed",
    "exec_command failed",
    "write_stdin failed",
    "execution error",
    "failed to parse function arguments",
    "failed in sandbox",
    "unsupported call",
    "unsupported custom tool call",
    "collab spawn failed",
];

/// Reads the result of a tool that runs something.
pub fn process_reply(result: &str) -> Option<Reply<'_>> {
    if result.starts_with("{\"output\":") {
        let fields = json::parse(result.as_bytes()).ok()?;
        return Some(Reply::exited(fields["metadata"]["exit_code"].as_i64()?, fields["output"].as_str()?.to_owned()));
    }
    let (header, output) = split_header(result)?;
    let output = without_truncation_notice(output);
    // The repeated command can hold anything, so the header is read from its end.
    header.lines().rev().find_map(|line| match line.strip_prefix(RUNNING) {
        Some(session) => Some(Reply::running(session.trim(), output)),
        None => Some(Reply::exited(exit_code(line)?, output)),
    })
}

pub fn running_session(result: &str) -> Option<&str> {
    split_header(result)?.0.lines().find_map(|line| line.strip_prefix(RUNNING)).map(str::trim)
}

fn split_header(result: &str) -> Option<(&str, &str)> {
    if !HEADER_OPENINGS.iter().any(|opening| result.starts_with(opening)) {
        return None;
    }
    let (header, output) = result.split_at(text::head(result, LONGEST_HEADER_BYTES).find("\nOutput:")?);
    let output = &output["\nOutput:".len()..];
    Some((header, output.strip_prefix('\n').unwrap_or(output)))
}

fn exit_code(line: &str) -> Option<i64> {
    line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))?.trim().parse().ok()
}

/// Reads the object that `exec_command` and `write_stdin` give to a script.
pub fn object_reply(object: &Value) -> Option<Reply<'static>> {
    let output = without_truncation_notice(object["output"].as_str()?).to_owned();
    match object["exit_code"].as_i64() {
        Some(exit_code) => Some(Reply::exited(exit_code, output)),
        None => Some(Reply::running(object["session_id"].as_u64()?.to_string(), output)),
    }
}

/// Reads Codex's own answer to a call that did not run to its end.
pub fn host_error(result: &str) -> Option<Reply<'_>> {
    let start = text::head(result, 1_000);
    let is_error = ERROR_OPENINGS.iter().any(|opening| start.starts_with(opening));
    if start == "aborted"
        || start.starts_with("aborted by user")
        || (start.starts_with("Wall time: ") && start.ends_with(" seconds\naborted by user"))
    {
        Some(Reply::new(Outcome::Interrupted, ""))
    } else if matches!(start, "exec command rejected by user" | "patch rejected by user" | "rejected by user")
        || (is_error && text::tail(result, 60).contains("rejected by user"))
    {
        Some(Reply::new(Outcome::Refused { feedback: None }, ""))
    } else if is_error || start.starts_with("patch rejected: ") {
        Some(Reply::failed(result))
    } else {
        None
    }
}

/// Not every version logs how a call ended, but its result says so. This does not decode the output.
pub fn shows_failure(result: &str) -> bool {
    if result.starts_with("{\"output\":") {
        let metadata = text::tail(result, 128).rsplit_once("\"metadata\":{\"exit_code\":");
        return metadata.is_some_and(|(_, code)| !code.starts_with('0'));
    }
    let reply = process_reply(result).or_else(|| host_error(result));
    reply.is_some_and(|reply| matches!(reply.outcome, Outcome::Failed { .. }))
}

pub fn without_truncation_notice(mut output: &str) -> &str {
    for opening in ["Warning: truncated output", "Total output lines: "] {
        if output.starts_with(opening) {
            output = output.split_once('\n').map_or("", |(_, rest)| rest.trim_start_matches('\n'));
        }
    }
    output
}

/// Reads the results that are JSON, which are the same for a direct call and for one from a script.
pub fn structured_reply(tool: &str, arguments: &Value, result: &str) -> Option<Reply<'static>> {
    let fields = || json::parse(result.as_bytes()).unwrap_or_default();
    match tool {
        "spawn_agent" if host_error(result).is_none() => {
            let fields = fields();
            Some(match fields["agent_id"].as_str().or(fields["task_name"].as_str()) {
                Some(job) => Reply::running(job.to_owned(), ""),
                None => Reply::new(Outcome::Unknown, ""),
            })
        }
        "request_user_input" => {
            let fields = fields();
            let answer = |question: &Value| {
                let parts = json::strings(&fields["answers"][question["id"].as_str()?]);
                if parts.is_empty() { None } else { Some(parts.join("; ").into()) }
            };
            let answers = arguments["questions"].as_array()?.iter().map(answer).collect();
            fields.get("answers").map(|_| Reply::acknowledged(ReplyDetail::Answers(answers)))
        }
        _ => None,
    }
}
