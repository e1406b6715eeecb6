mod agent_compactions;
mod media;
mod reports;
mod sessions;
mod windows;

use serde_json::{Value, json};

use crate::support::messages::{assistant, filler, read, system, user};
use crate::support::{Client, Sandbox, number, tokens};

fn report(server: &mut Client, usage: Value) -> Value {
    server.request("conversation/append", json!({"messages": [user("Go on."), assistant("Done.")], "usage": usage}))["usage"].take()
}

#[test]
fn compaction_is_due_from_the_threshold_on() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server_with(json!({"autoCompact": false}));
    server.update(json!({"contextWindow": 100_000}));
    for (used, due, percent, level) in [
        (74_999, false, 74, "ok"),
        (75_000, false, 75, "warning"),
        (84_999, false, 84, "warning"),
        (85_000, true, 85, "critical"),
        (90_000, true, 90, "critical"),
    ] {
        let usage = report(&mut server, json!({"totalTokens": used}));
        let seen =
            json!([usage["usedTokens"], usage["shouldCompact"], usage["percent"], usage["level"], usage["basis"]]);
        assert_eq!(seen, json!([used, due, percent, level, "reported"]));
    }
    server.update(json!({"contextWindow": 0}));
    assert_eq!(server.usage()["shouldCompact"], false);
    server.update(json!({"contextWindow": u64::MAX, "maxOutputTokens": u64::MAX}));
    assert_eq!(report(&mut server, json!({"totalTokens": u64::MAX}))["shouldCompact"], false);
}

#[test]
fn the_room_reserved_for_output_makes_compaction_due() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server_with(json!({"autoCompact": false, "autoCompactThresholdPercent": 95}));
    assert_eq!(report(&mut server, json!({"totalTokens": 175_000}))["shouldCompact"], false);
    server.update(json!({"maxOutputTokens": 32_000}));
    assert_eq!(server.usage()["shouldCompact"], true);
}

#[test]
fn cached_tokens_count_once_for_every_provider() {
    for usage in [
        json!({"input_tokens": 40, "cache_creation_input_tokens": 60, "cache_read_input_tokens": 900, "output_tokens": 2}),
        json!({"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 900}, "completion_tokens": 2, "total_tokens": 1002}),
        json!({"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 900}, "output_tokens": 2}),
        json!({"input": 40, "cacheRead": 900, "cacheWrite": 60, "output": 2, "totalTokens": 1002}),
        json!({"input_tokens": 100, "cache_read_input_tokens": "900", "output_tokens": "2"}),
        json!({"promptTokenCount": 1000, "cachedContentTokenCount": 900, "candidatesTokenCount": 2}),
    ] {
        let sandbox = Sandbox::new();
        assert_eq!(report(&mut sandbox.server(), usage.clone())["usedTokens"], 1002, "{usage}");
    }
}

#[test]
fn what_is_newer_than_the_report_is_estimated_and_the_breakdown_adds_up() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let messages = [vec![system("Be brief."), user("Read it.")], read(1, 1000)].concat();
    let usage = server.request("conversation/append", json!({"messages": messages, "usage": {"totalTokens": 30_000}}))
        ["usage"]
        .take();
    assert_eq!(usage["basis"], "estimated");
    assert!((31_000..31_020).contains(&number(&usage["usedTokens"])), "{usage}");
    let parts = usage["breakdown"].as_object().unwrap();
    assert_eq!(parts.values().map(number).sum::<u64>(), number(&usage["usedTokens"]));
    assert!(number(&parts["unseen"]) > 29_900 && number(&parts["toolResults"]) >= 1000 && number(&parts["system"]) > 0);
}

#[test]
fn the_providers_ratio_is_learned_from_its_reports() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let text = filler(2000);
    let mut prompt = 5000;
    for _ in 0..8 {
        prompt += tokens(&text) * 3 / 2 + 10;
        let usage = json!({"prompt_tokens": prompt, "completion_tokens": 2});
        server.request("conversation/append", json!({"messages": [user(&text), assistant("Done.")], "usage": usage}));
    }
    let predicted = number(&server.append(&[user(&text)])["usage"]["usedTokens"]);
    assert!(predicted.abs_diff(prompt + 3010) < 60, "{predicted} after {prompt}");
}

#[test]
fn zero_reports_and_output_counts_from_the_start_of_a_stream_are_not_believed() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let messages = [user("Explain."), assistant(&filler(500))];
    let appended = server.request(
        "conversation/append",
        json!({"messages": messages, "usage": {"input_tokens": 9000, "output_tokens": 1}}),
    );
    assert!((9500..9520).contains(&number(&appended["usage"]["usedTokens"])));
    assert!(number(&report(&mut server, json!({"input_tokens": 0, "output_tokens": 0}))["usedTokens"]) > 9500);
}

#[test]
fn an_aborted_pi_reply_does_not_count() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let before = server.request("conversation/append", json!({"format": "pi", "messages": [user("Start.")]}));
    let aborted = json!({"role": "assistant", "content": filler(900), "stopReason": "aborted", "usage": {"input": 70_000, "output": 9}});
    assert_eq!(server.append(&[aborted])["usage"]["usedTokens"], before["usage"]["usedTokens"]);
}

#[test]
fn korean_text_is_within_a_tenth_of_the_tokenizer() {
    let text =
        "데이터베이스 연결이 끊어지면 세 번까지 다시 시도하고, 그래도 실패하면 오류를 기록해 주세요. ".repeat(40);
    let sandbox = Sandbox::new();
    let used = number(&sandbox.server().append(&[user(&text)])["usage"]["usedTokens"]);
    assert!(used.abs_diff(tokens(&text)) * 10 < tokens(&text));
}

#[test]
fn the_meter_drops_at_once_keeps_the_unseen_part_and_ignores_late_reports() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.append(&[vec![user("Read it all.")], read(1, 60_000)].concat());
    report(&mut server, json!({"totalTokens": 100_000}));
    let old_generation = server.context()["generation"].take();
    let after = server.compact()["tokensAfter"].take();
    assert!((39_000..41_500).contains(&number(&after)), "{after}");
    assert_eq!(server.seen("context/usage").last().unwrap()["usedTokens"], after);

    assert!(number(&report(&mut server, json!({"totalTokens": 100_400}))["usedTokens"]) < 42_000);
    let mut named = |used: u64, generation: &Value| {
        let params = json!({"messages": [user("More."), assistant("Yes.")], "usage": {"totalTokens": used}, "generation": generation});
        number(&server.request("conversation/append", params)["usage"]["usedTokens"])
    };
    assert!(named(45_000, &old_generation) < 42_000);
    assert_eq!(named(99_000, &json!(number(&old_generation) + 1)), 99_000);
}

#[test]
fn the_window_comes_from_the_host_the_settings_or_the_table() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server_with(json!({"contextWindows": {"local-7b": 4096}}));
    for (fields, window, source) in [
        (json!({"model": "unheard-of"}), 200_000, "assumed"),
        (json!({"model": "claude-sonnet-4-5"}), 200_000, "assumed"),
        (json!({"model": "openai/gpt-4o-mini"}), 128_000, "assumed"),
        (json!({"model": "Local-7B"}), 4096, "set"),
        (json!({"contextWindow": 8192}), 8192, "set"),
        (json!({"contextWindow": null, "model": null}), 200_000, "assumed"),
    ] {
        server.update(fields);
        let usage = server.usage();
        assert_eq!(json!([usage["contextWindow"], usage["windowSource"]]), json!([window, source]));
    }
}
