//! Usage figures that hold more than the next prompt will, or more than the text shows.

use serde_json::{Value, json};

use super::sessions::{claude_code, claude_exchange};
use crate::support::messages::{assistant, filler, user};
use crate::support::transcripts::lines;
use crate::support::{Sandbox, number};

fn used_after(reply: &Value, usage: &Value) -> Value {
    let params = json!({"messages": [user("Go on."), reply], "usage": usage});
    Sandbox::new().server().request("conversation/append", params)["usage"]["usedTokens"].take()
}

fn hidden_thinking() -> Value {
    json!([{"type": "thinking", "thinking": "", "signature": "c2lnbmVk"}, {"type": "text", "text": filler(400)}])
}

#[test]
fn of_several_iterations_the_last_sampling_is_the_size() {
    let iteration = |kind, input, output| json!({"type": kind, "input_tokens": input, "output_tokens": output});
    for (iterations, used) in [
        (
            json!([
                iteration("message", 7000, 9),
                iteration("advisor_message", 7100, 500),
                iteration("message", 8000, 2)
            ]),
            8002,
        ),
        (json!([iteration("message", 7000, 2), iteration("compaction", 300, 900)]), 7002),
        (json!([iteration("message", 7000, 9), iteration("fallback_message", 6000, 2)]), 6002),
        (json!([]), 15_011),
    ] {
        let usage = json!({"input_tokens": 15_000, "output_tokens": 11, "iterations": iterations});
        assert_eq!(used_after(&assistant("Done."), &usage), used, "{usage}");
    }
}

#[test]
fn reasoning_counts_only_where_the_reply_holds_it() {
    let details = json!({"reasoning_tokens": 5000});
    let within = json!({"prompt_tokens": 1000, "completion_tokens": 5002, "completion_tokens_details": details});
    let beside = json!({"prompt_tokens": 1000, "completion_tokens": 2, "completion_tokens_details": details});
    let responses = json!({"input_tokens": 1000, "output_tokens": 5002, "output_tokens_details": details});
    let with_reasoning = json!({"role": "assistant", "content": "Done.", "reasoning_content": "Let me see."});
    for usage in [within, beside, responses] {
        assert_eq!(used_after(&assistant("Done."), &usage), 1002, "{usage}");
        assert_eq!(used_after(&with_reasoning, &usage), 6002, "{usage}");
    }
}

#[test]
fn geminis_usage_is_read_in_snake_case() {
    let usage = json!({"prompt_token_count": 1000, "candidates_token_count": 2, "thoughts_token_count": 70, "total_token_count": 1072});
    assert_eq!(used_after(&assistant("Done."), &usage), 1002);
}

#[test]
fn hidden_thinking_belongs_to_its_reply_and_goes_with_it() {
    let sandbox = Sandbox::new();
    let exchange =
        |turn: u64| claude_exchange("claude-opus-5", "Go on.", &hidden_thinking(), 12_000 + turn * 30_010, 30_000);
    let path =
        sandbox.write("session.jsonl", lines(&claude_code(&sandbox, "2.1.358", (0..5).flat_map(exchange).collect())));
    let breakdown = sandbox.json(&["usage", &path])["breakdown"].take();
    assert!(number(&breakdown["unseen"]).abs_diff(12_000) < 100, "{breakdown}");
    assert!(number(&breakdown["assistant"]).abs_diff(150_000) < 100, "{breakdown}");
    let after = number(&sandbox.json(&["compact", &path, "--keep-recent-tokens", "0"])["tokensAfter"]);
    assert!((12_000..15_000).contains(&after), "{after}");
}

#[test]
fn a_hosts_hidden_thinking_goes_with_a_compaction_and_returns_with_its_undo() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for turn in 0..4 {
        let messages = [user("Go on."), json!({"role": "assistant", "content": hidden_thinking()})];
        let usage = json!({"input_tokens": 9000 + turn * 20_010, "output_tokens": 20_000});
        server.request("conversation/append", json!({"format": "anthropic", "messages": messages, "usage": usage}));
    }
    let after = number(&server.compact()["tokensAfter"]);
    assert!((9000..12_000).contains(&after), "{after}");
    assert_eq!(server.request("compaction/undo", json!({}))["usage"]["usedTokens"], 89_030);
    server.stop();
    assert_eq!(sandbox.server().usage()["usedTokens"], 89_030);
}

#[test]
fn tools_that_a_host_adds_later_stay_through_a_compaction() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for prompt in [12_000, 62_000] {
        let messages = [user(&filler(10_000)), assistant("Done.")];
        server.request("conversation/append", json!({"messages": messages, "usage": {"totalTokens": prompt}}));
    }
    let after = number(&server.compact()["tokensAfter"]);
    assert!((42_000..49_000).contains(&after), "{after}");
}
