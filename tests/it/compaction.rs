use serde_json::{Value, json};

use crate::support::messages::{FORMATS, Format, assistant, call, filler, read, system, user};
use crate::support::validity::assert_valid;
use crate::support::{Client, Sandbox, number, section, tokens};

fn started(server: &mut Client, kind: &str) -> usize {
    server
        .seen("compaction/status")
        .iter()
        .filter(|status| status["kind"] == kind && status["state"] == "started")
        .count()
}

fn append_as(server: &mut Client, format: Format, messages: &[Value]) -> Value {
    server.request("conversation/append", json!({"format": format.name(), "messages": messages}))
}

#[test]
fn the_context_becomes_system_summary_and_tail_with_unknown_fields_kept() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let mut server = sandbox.server();
        let mut tail = [vec![format.user("Now the second file.")], format.read(2, 100)].concat();
        tail.iter_mut().for_each(|message| message["x-trace"] = json!({"z": 1, "a": [null, 0.1]}));
        let old = [
            vec![system("Be brief."), format.user("Read the first file.")],
            format.read(1, 5000),
            format.reply(None, "Read.", &[]),
        ]
        .concat();
        append_as(&mut server, format, &[old, tail.clone()].concat());

        let outcome = server.request("compaction/run", json!({"keepRecentTokens": 200}));
        let context = server.context();
        let messages = context["messages"].as_array().unwrap();
        assert_eq!((&outcome["status"], &outcome["summarizer"]), (&json!("compacted"), &json!("builtin")));
        assert_eq!((&messages[0], &messages[1]["role"]), (&system("Be brief."), &json!("user")));
        assert!(messages[1].to_string().contains(&outcome["summary"].to_string()));
        assert_eq!(json!(messages[2..]).to_string(), json!(tail).to_string());
        assert_eq!((&context["generation"], &context["usage"]["usedTokens"]), (&json!(1), &outcome["tokensAfter"]));
        assert_valid(format, messages);
    }
}

#[test]
fn an_unanswered_call_stays_and_can_still_be_answered() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let mut server = sandbox.server();
        let calls = [
            call("a", "bash", json!({"command": "make"}), "built"),
            call("b", "bash", json!({"command": "ls"}), "src"),
        ];
        let asking = format.reply(None, "Building.", &calls);
        append_as(
            &mut server,
            format,
            &[vec![format.user("Build it.")], format.read(1, 3000), asking.clone()].concat(),
        );
        server.compact();
        assert_eq!(server.messages().last(), asking.last());
        server.append(&format.results(&calls));
        assert_valid(format, &server.messages());
    }
}

#[test]
fn a_long_tool_loop_is_compacted_inside_its_turn_and_keeps_the_request() {
    let request = "Rename `Session` to `Thread` everywhere, but leave the wire format — “v2” — as it is.";
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let mut server = sandbox.server();
        server.update(json!({"contextWindow": 20_000}));
        append_as(&mut server, format, &[format.user(request)]);
        for batch in 0..15 {
            server.append(&(0..20).flat_map(|round| format.read(batch * 20 + round, 150)).collect::<Vec<_>>());
            let context = server.context();
            assert!(number(&context["usage"]["percent"]) < 85);
            assert_valid(format, context["messages"].as_array().unwrap());
        }
        assert!(number(&server.usage()["compactions"]) >= 3);
        assert!(server.messages()[0].to_string().contains(request));
    }
}

#[test]
fn a_newest_result_larger_than_the_tail_still_lets_the_context_shrink() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.append(&[vec![user("Show the log.")], read(1, 50_000)].concat());
    // The model has not read it, so it is shortened to the tail's size.
    assert!(number(&server.request("compaction/run", json!({}))["tokensAfter"]) < 21_000);
    server.request("compaction/undo", json!({}));
    server.append(&[assistant("It is long.")]);
    assert!(number(&server.request("compaction/run", json!({}))["tokensAfter"]) < 1000);
}

#[test]
fn a_long_request_that_the_model_has_not_seen_is_never_summarised() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let request = user(&filler(30_000));
    server.append(&[vec![user("Start.")], read(1, 5000), vec![assistant("Done."), request.clone()]].concat());
    assert_eq!(server.request("compaction/run", json!({}))["status"], "compacted");
    assert_eq!(server.messages().last(), Some(&request));
}

#[test]
fn a_second_compaction_covers_the_tail_of_the_first() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.append(
        &[vec![user("Start with the parser.")], read(1, 4000), vec![user("Then the printer.")], read(2, 100)].concat(),
    );
    let first = server.request("compaction/run", json!({"keepRecentTokens": 200}));
    assert!(!first["summary"].as_str().unwrap().contains("printer"));
    server.append(&read(3, 4000));
    let second = server.compact()["summary"].take();
    assert_eq!(section(&second, 6), "- m1: Start with the parser.\n- m4: Then the printer.");
    assert!(section(&second, 3).contains("part2.rs"));
    assert_eq!(server.messages().len(), 1);
}

#[test]
fn system_messages_from_the_middle_stay_once() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let (prompt, notice) = (system("Be brief."), system("The sandbox is now read-only."));
    server.append(
        &[vec![prompt.clone(), user("Start."), notice.clone()], read(1, 3000), vec![notice.clone()], read(2, 3000)]
            .concat(),
    );
    server.compact();
    let context = server.messages();
    assert_eq!((&context[..2], context.len()), (&[prompt, notice][..], 3));
    let synced = server.request("conversation/sync", json!({"conversation": "default", "messages": context}));
    assert_eq!((&synced["appended"], server.messages()), (&json!(0), context));
}

#[test]
fn a_compaction_that_would_free_nothing_is_skipped_with_a_reason() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let reason = |server: &mut Client, params| {
        let outcome = server.request("compaction/run", params);
        assert_eq!(outcome["status"], "skipped");
        outcome["reason"].as_str().unwrap().to_owned()
    };
    assert!(reason(&mut server, json!({})).contains("no messages"));
    server.append(&[user("Hello."), assistant("Hello.")]);
    assert!(reason(&mut server, json!({})).contains("lower `keepRecentTokens`"));
    assert!(reason(&mut server, json!({"keepRecentTokens": 0})).contains("nothing to free"));
    assert_eq!(server.context()["generation"], 0);
}

#[test]
fn an_unseen_part_over_the_threshold_gets_one_attempt_and_a_reason() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server_with(json!({"keepRecentTokens": 100}));
    server.update(json!({"contextWindow": 100_000}));
    let messages = [vec![user("Start.")], read(1, 2000), vec![assistant("Done.")]].concat();
    server.request("conversation/append", json!({"messages": messages, "usage": {"totalTokens": 90_000}}));
    for round in 0..10 {
        let context = server.context();
        assert!(context["warnings"].to_string().contains("unseen part"), "{}", context["warnings"]);
        server.append(&read(round + 2, 700));
    }
    assert_eq!(started(&mut server, "full"), 1);
}

#[test]
fn with_auto_compact_off_it_is_only_reported_as_due() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.update(json!({"contextWindow": 4096, "autoCompact": false}));
    server.append(&[vec![user("Start.")], read(1, 4000)].concat());
    assert_eq!((server.context()["usage"]["shouldCompact"].take(), started(&mut server, "full")), (json!(true), 0));
    server.update(json!({"autoCompact": null}));
    let context = server.context();
    assert!(tokens(context["messages"][0]["content"].as_str().unwrap()) <= 409);
    let statuses: Vec<Value> =
        server.seen("compaction/status").iter().map(|status| json!([status["trigger"], status["state"]])).collect();
    assert_eq!(statuses, [json!(["auto", "started"]), json!(["auto", "finished"])]);
}

#[test]
fn the_workflow_survives_compactions_and_restarts() {
    let sandbox = Sandbox::new();
    let goal = json!({
        "objective": "Ship offline mode", "successCriteria": ["works on a plane"], "currentSubgoal": "Queue the writes",
        "subgoals": [{"title": "Cache the reads", "status": "done"}], "evidence": ["cache hit rate 0.97"],
        "blockers": ["no quota API"], "receipts": [{"verdict": "fail", "summary": "writes are lost on reload"}],
    });
    sandbox.server().update(json!({"phase": "goal_verifying", "goal": goal, "goalDocument": "docs/offline.md"}));
    for round in 0..3 {
        let mut server = sandbox.server();
        server.append(&[vec![user("Go on.")], read(round, 3000)].concat());
        let outcome = server.compact();
        for fact in [
            "Ship offline mode",
            "works on a plane",
            "Queue the writes",
            "Cache the reads",
            "0.97",
            "no quota API",
            "lost on reload",
            "docs/offline.md",
            "goal_verifying",
        ] {
            assert!(outcome["summary"].as_str().unwrap().contains(fact), "{fact}");
        }
        assert_eq!((&outcome["phase"], &server.update(json!({}))["goal"]), (&json!("goal_verifying"), &goal));
    }
}

#[test]
fn a_bad_message_is_named_and_nothing_of_its_batch_is_stored() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.append(&[user("First.")]);
    for (params, named) in [
        (json!({"messages": [user("Fine."), {"role": "tool", "content": "no id"}]}), "messages[1]: `tool_call_id`"),
        (json!({"messages": [7]}), "messages[0]"),
        (json!({"messages": Format::Anthropic.read(1, 10)}), "\"anthropic\""),
        (json!({"messages": [user("Fine.")], "format": "pi"}), "format"),
        (json!({"messages": [user("Fine.")], "usage": {"tokens": 5}}), "usage"),
        (json!({"messages": [user("Fine.")], "generation": -1}), "generation"),
        (json!({"messages": [user("Fine.")], "workspace": "not a uri"}), "workspace"),
        (json!({}), "messages"),
    ] {
        let error = server.error("conversation/append", params);
        assert!(error["code"] == -32602 && error["message"].as_str().unwrap().contains(named), "{error}");
    }
    assert_eq!(server.messages(), [user("First.")]);
}

#[test]
fn a_burst_that_outruns_one_compaction_still_ends_below_the_threshold() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.update(json!({"contextWindow": 10_000}));
    server.append(&[user("Read them all.")]);
    for round in 0..8 {
        server.send("conversation/append", json!({"messages": read(round, 9000)}));
    }
    assert_eq!(server.context()["usage"]["shouldCompact"], false);
}
