//! The figure between an agent's own compaction and its next report.

use serde_json::{Value, json};

use super::sessions::{claude_code, claude_exchange, codex, codex_count, codex_exchange, pi, pi_exchange, usage_of};
use crate::support::messages::filler;
use crate::support::{Sandbox, number};

fn assert_estimated_near(usage: &Value, tokens: u64) {
    assert_eq!(usage["basis"], "estimated");
    assert!(number(&usage["usedTokens"]).abs_diff(tokens) < 200, "{usage}");
}

#[test]
fn text_that_the_agent_added_without_logging_it_goes() {
    let sandbox = Sandbox::new();
    let exchange = |prompt| claude_exchange("claude-opus-4-6", "Go on.", &json!("Done."), prompt, 2);
    let compaction = vec![
        json!({"type": "system", "subtype": "compact_boundary"}),
        json!({"type": "user", "isCompactSummary": true, "message": {"role": "user", "content": filler(2000)}}),
    ];
    let records = [exchange(30_000), exchange(90_000), exchange(160_000), compaction].concat();
    assert_estimated_near(&usage_of(&sandbox, &claude_code(&sandbox, "2.1.358", records)), 32_000);
}

#[test]
fn the_fixed_part_stays_although_the_agent_sent_less_than_its_file_shows() {
    let sandbox = Sandbox::new();
    let exchange = |words: &str, prompt| pi_exchange("anthropic", "claude-haiku-4-5", words, prompt);
    let compaction = json!({"type": "compaction", "summary": filler(1000), "firstKeptEntryId": "r4"});
    let records = [
        exchange("Start.", 20_000),
        exchange(&filler(50_000), 25_000),
        exchange(&filler(3000), 28_010),
        vec![compaction],
    ];
    assert_estimated_near(&usage_of(&sandbox, &pi(&sandbox, records.concat())), 24_000);
}

#[test]
fn codexs_own_estimate_stands_in_for_an_encrypted_summary_only() {
    let sandbox = Sandbox::new();
    let estimate = codex_count(&json!({"input_tokens": 0, "output_tokens": 0, "total_tokens": 6000}));
    let encrypted =
        json!({"message": "", "replacement_history": [{"type": "compaction", "encrypted_content": "c2VhbGVk"}]});
    for (compaction, expected) in [(encrypted, 15_000), (json!({"message": filler(2000)}), 12_000)] {
        let compacted = vec![json!({"type": "compacted", "payload": compaction}), estimate.clone()];
        let records = [codex_exchange("Start.", 10_000), codex_exchange("Go on.", 200_000), compacted].concat();
        assert_estimated_near(&usage_of(&sandbox, &codex(&sandbox, records)), expected);
    }
}
