use serde_json::{Value, json};

use super::mutate::Mutator;
use super::{assert_no_panic, attempt, digest};
use crate::support::Sandbox;
use crate::support::messages::{FORMATS, Format, PICTURE, call, filler, system};
use crate::support::stress::{Trace, seeds};

fn valid_requests(format: Format) -> Vec<(&'static str, Value)> {
    let calls = [
        call("a", "read", json!({"path": "src/a.rs"}), &filler(300)),
        call("b", "bash", json!({"command": "cargo test"}), "error[E0308]: mismatched types\nexit code 101").failing(),
        call(
            "c",
            "apply_patch",
            json!({"input": "*** Begin Patch\n*** Update File: a.rs\n-a\n+b\n*** End Patch"}),
            "Done",
        ),
        call("d", "TodoWrite", json!({"todos": [{"content": "Add a test", "status": "pending"}]}), "Saved"),
    ];
    let pictures = json!({"role": "user", "content": [
        {"type": "image_url", "image_url": {"url": format!("data:image/png;base64,{PICTURE}"), "detail": "high"}},
        {"type": "image", "source": {"type": "base64", "data": PICTURE}, "cache_control": {"type": "ephemeral"}},
    ]});
    let usage = json!({"input_tokens": 900, "cache_read_input_tokens": 50, "output_tokens": 40});
    let mut reply = format.reply(Some("First the test."), "I will look.\n- [ ] fix `parse`", &calls);
    (reply[0]["usage"], reply[0]["timestamp"]) = (json!({"input": 900, "cacheRead": 5, "output": 9}), json!(1));
    let request = format.user("Fix src/a.rs. Never push.\n<system-reminder>Be brief.</system-reminder>");
    let messages = [vec![system("Be exact."), request, pictures], reply, format.results(&calls)].concat();
    let batch = json!({
        "format": format.name(), "messages": messages, "usage": usage, "timestamp": 1, "generation": 0, "failedCalls": ["b"],
    });
    let goal = json!({"objective": "Ship", "subgoals": [{"title": "Test", "status": "open"}], "blockers": ["CI"]});
    vec![
        ("conversation/append", batch.clone()),
        ("conversation/append", batch.clone()),
        ("conversation/sync", batch),
        ("conversation/append", json!({"messages": [], "usage": {"totalTokens": 5}})),
        ("conversation/update", json!({"model": "gpt-5", "contextWindow": 3_000, "maxOutputTokens": 10, "goal": goal})),
        ("conversation/pin", json!({"text": "Use tabs."})),
        ("conversation/recall", json!({"id": "m2", "offset": 3, "maxTokens": 5})),
        ("conversation/recall", json!({"query": "src/a.rs test", "limit": 3})),
        (
            "compaction/run",
            json!({"instructions": "Tests.", "keepRecentTokens": 0, "maxSummaryTokens": 500, "preview": true}),
        ),
        ("compaction/apply", json!({"previewId": "v1", "body": "# Summary\n## 1. Mine\nKeep this."})),
        ("compaction/microcompact", json!({"ageSecs": 5, "tools": ["read"]})),
        ("compaction/undo", json!({"compactionId": "c1"})),
    ]
}

#[test]
fn mutated_messages_and_params_are_refused_or_stay_readable() {
    let sandbox = Sandbox::new();
    let (mut server, mut reader) = (sandbox.server_with(json!({"autoMicrocompact": true})), sandbox.server());
    let (mut accepted, mut refused) = (0, 0);
    for seed in seeds(24) {
        let requests = valid_requests(FORMATS[seed as usize % 4]);
        let valid: Vec<Value> = FORMATS.into_iter().flat_map(valid_requests).map(|(_, params)| params).collect();
        let (mut mutator, name) = (Mutator::new(seed, &valid), format!("seed {seed}"));
        let _trace = Trace(vec![name.clone()]);
        for _ in 0..25 {
            let (method, params) = mutator.random.choice(&requests).unwrap();
            let result = attempt(&mut server, method, &name, mutator.value(params));
            *if result.is_some() { &mut accepted } else { &mut refused } += 1;
        }
        digest(&mut server, &name);
        let context = attempt(&mut server, "conversation/context", &name, json!({})).unwrap();
        let read = attempt(&mut reader, "conversation/context", &name, json!({"wait": false})).unwrap();
        assert!(read["messages"] == context["messages"], "another process reads something else");
        assert_no_panic(&(server.log() + &reader.log()));
        server.request("conversation/delete", json!({"conversation": name}));
    }
    println!("{accepted} requests accepted, {refused} refused");
    assert!(accepted > 0 && refused > 0);
}
