//! Other people's transcripts, where `COMPACTION_LS_CORPUS` names their folder.

use serde_json::{Value, json};

use crate::support::messages::Format;
use crate::support::transcripts::{context, lines, records};
use crate::support::validity::assert_valid;
use crate::support::{Sandbox, corpus, number};

const TRANSCRIPTS: &[(&str, Format)] = &[
    ("claude-code-compacted.jsonl", Format::Anthropic),
    ("claude-code-plain.jsonl", Format::Anthropic),
    ("claude-code-subagents.jsonl", Format::Anthropic),
    ("codex-compacted.jsonl", Format::Responses),
    ("pi-refactor.jsonl", Format::Pi),
];
const CUTS: usize = 8;

fn available() -> impl Iterator<Item = (String, Format)> {
    TRANSCRIPTS.iter().map(|(name, format)| (corpus(name), *format))
}

/// The prompt and output that the provider reported, if the record at `index` ends a reply.
fn report(records: &[Value], index: usize) -> Option<(u64, u64)> {
    let sum = |usage: &Value, fields: &[&str]| fields.iter().filter_map(|field| usage[field].as_u64()).sum::<u64>();
    let (record, message) = (&records[index], &records[index]["message"]);
    let usage = if record["payload"]["type"] == "token_count" {
        let before = &records[..index].iter().rfind(|earlier| earlier["type"] == "response_item")?["payload"];
        let ends_reply = before["role"] == "assistant" || before["type"].as_str()?.ends_with("_call");
        Some(&record["payload"]["info"]["last_token_usage"]).filter(|_| ends_reply)?
    } else {
        let goes_on = message["id"].is_string()
            && records[index + 1..].iter().any(|later| later["message"]["id"] == message["id"]);
        let before =
            records[..index].iter().rfind(|earlier| earlier["type"] == "user" || earlier["type"] == "assistant");
        let partly_answered = before.is_some_and(|before| before["type"] == "user")
            && records[..index]
                .iter()
                .any(|earlier| message["id"].is_string() && earlier["message"]["id"] == message["id"]);
        let unsent =
            record["isSidechain"] == true || matches!(message["stopReason"].as_str(), Some("aborted" | "error"));
        Some(&message["usage"]).filter(|_| !goes_on && !partly_answered && !unsent)?
    };
    let cached = ["cache_creation_input_tokens", "cache_read_input_tokens", "cacheRead", "cacheWrite"];
    let prompt = sum(usage, &["input_tokens", "input"]) + sum(usage, &cached);
    (prompt > 0).then(|| (prompt, sum(usage, &["output_tokens", "output"])))
}

#[test]
#[ignore = "needs real transcripts in COMPACTION_LS_CORPUS"]
fn cut_after_a_reply_the_meter_is_the_reported_prompt_plus_that_reply() {
    let sandbox = Sandbox::new();
    for (path, _) in available() {
        let records = records(&std::fs::read_to_string(&path).unwrap());
        let replies: Vec<_> = (0..records.len()).filter_map(|index| Some((index, report(&records, index)?))).collect();
        for (index, (prompt, output)) in replies.iter().rev().step_by(replies.len().div_ceil(CUTS)) {
            let usage = sandbox.json(&["usage", &sandbox.write("cut", lines(&records[..=*index]))]);
            let used = number(&usage["usedTokens"]);
            if usage["basis"] == "reported" {
                assert_eq!(used, prompt + output, "{path}, line {}", index + 1);
            } else {
                // The agent recorded the output count from the start of the stream, so the reply is counted.
                let id = &records[*index]["message"]["id"];
                let reply = records.iter().filter(|record| id.is_string() && record["message"]["id"] == *id);
                let bytes: usize = reply.map(|record| record["message"]["content"].to_string().len()).sum();
                assert!((prompt + output..prompt + bytes as u64).contains(&used), "{path}, line {}: {used}", index + 1);
            }
        }
    }
}

/// The content of the replies whose calls were interrupted. pi answers those itself when it sends them.
fn unanswered_pi_calls(messages: &[Value]) -> Vec<&Value> {
    let pairs = messages.windows(2).filter(|pair| pair[0]["stopReason"] == "toolUse" && pair[1]["role"] == "user");
    pairs.map(|pair| &pair[0]["content"]).collect()
}

#[test]
#[ignore = "needs real transcripts in COMPACTION_LS_CORPUS"]
fn every_line_is_read_and_forks_are_valid_and_smaller() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server();
    for (path, format) in available().chain([(corpus("openai-tool-calls.json"), Format::Openai)]) {
        let usage = client.request("conversation/import", json!({"path": path}));
        assert!(usage["warnings"].as_array().is_none_or(Vec::is_empty), "{usage}");
        let whole = context(&mut client, &path);
        let interrupted = unanswered_pi_calls(&whole);
        let assert_valid = |messages: &[Value]| {
            let sent = messages.iter().filter(|message| !interrupted.contains(&&message["content"]));
            assert_valid(format, &sent.cloned().collect::<Vec<_>>());
        };
        assert_valid(&whole);
        for command in ["compact", "microcompact"] {
            let fork = sandbox.text(&[command, &path, "--keep-recent-tokens", "3000", "--out", "-"]);
            let changed = fork.contains("[Compacted]") || command == "compact";
            let mut forked = context(&mut client, &sandbox.write("fork", fork));
            assert_valid(&forked);
            if command == "microcompact" {
                forked.retain(|message| !message.to_string().contains(" recall --home "));
                // An aborted reply may be nothing but thinking, which a rewrite drops.
                let sent =
                    |messages: &[Value]| messages.iter().filter(|message| message["stopReason"] != "aborted").count();
                assert_eq!(sent(&forked), sent(&whole), "{path}");
            }
            let smaller = json!(forked).to_string().len() < json!(whole).to_string().len();
            assert_eq!(smaller, changed, "{command} {path}");
        }
    }
}
