use serde_json::{Value, json};

use crate::support::messages::{FORMATS, Format, assistant, call, filler, read, user};
use crate::support::validity::assert_valid;
use crate::support::{Client, Sandbox, number};

const LONG_AGO: u64 = 1_700_000_000_000;

fn microcompact(server: &mut Client) -> Value {
    server.request("compaction/microcompact", json!({}))
}

#[test]
fn only_old_long_good_results_of_listed_tools_are_cleared_and_only_once() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let mut server = sandbox.server();
        let output = |name: &str| format!("{name} {}", filler(300));
        let calls = [
            call("failed", "bash", json!({}), &output("FAILED")).failing(),
            call("cleared", "Read", json!({}), &output("CLEARED")),
            call("unlisted", "ask_database", json!({}), &output("UNLISTED")),
            call("short", "ls", json!({}), "SHORT"),
        ];
        let old = [vec![format.user("Look.")], format.round("", &calls)].concat();
        server.request(
            "conversation/append",
            json!({"format": format.name(), "messages": old, "timestamp": LONG_AGO, "failedCalls": ["failed"]}),
        );
        let reclaimable = server.append(&format.round("", &[call("young", "read", json!({}), &output("YOUNG"))]))["usage"]["reclaimableTokens"].take();

        let preview = server.request("compaction/microcompact", json!({"preview": true}));
        assert_eq!((&preview["status"], &server.context()["generation"]), (&json!("preview"), &json!(0)));
        let outcome = microcompact(&mut server);
        assert_eq!(outcome["cleared"], preview["cleared"]);
        assert_eq!(number(&outcome["tokensBefore"]) - number(&outcome["tokensAfter"]), number(&reclaimable));
        let (context, id) = (server.context(), outcome["cleared"][0].as_str().unwrap());
        let text = context["messages"].to_string();
        assert!(
            text.contains(&format!("\"[Compacted] Read result (recall {id})\"")) && !text.contains("CLEARED"),
            "{format:?}"
        );
        assert!(["FAILED", "UNLISTED", "SHORT", "YOUNG"].iter().all(|kept| text.contains(kept)));
        assert_valid(format, context["messages"].as_array().unwrap());
        assert!(server.request("conversation/recall", json!({"id": id})).to_string().contains("CLEARED"));

        let again = microcompact(&mut server);
        assert!(
            again["status"] == "skipped"
                && again["reason"].as_str().unwrap().starts_with("1 result is younger than an hour"),
            "{again}"
        );
        assert_eq!(server.context(), context);
    }
}

#[test]
fn thinking_after_the_first_change_is_dropped_unless_it_is_to_be_kept() {
    for (keep, expected) in [(false, vec!["before"]), (true, vec!["before", "after"])] {
        let sandbox = Sandbox::new();
        let mut server = sandbox.server_with(json!({"keepThinking": keep}));
        let (format, calls) = (Format::Anthropic, [call("a", "read", json!({}), &filler(300))]);
        let messages = [
            vec![user("Look.")],
            format.reply(Some("before"), "", &calls),
            format.results(&calls),
            format.reply(Some("after"), "Seen.", &[]),
        ];
        server.request(
            "conversation/append",
            json!({"format": "anthropic", "messages": messages.concat(), "timestamp": LONG_AGO}),
        );
        microcompact(&mut server);
        let messages = server.messages();
        assert_eq!(
            messages.iter().filter_map(|message| message["content"][0]["thinking"].as_str()).collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn the_automatic_pass_is_opt_in_and_clears_in_batches_before_a_full_compaction_is_due() {
    let kinds = |sandbox: Sandbox, settings: Value| {
        let mut server = sandbox.server_with(settings);
        server.update(json!({"contextWindow": 20_000}));
        server.append(&[user("Read them all.")]);
        for round in 0..40 {
            server.request("conversation/append", json!({"messages": read(round, 900), "timestamp": LONG_AGO}));
            let newest = server.messages().pop().unwrap();
            assert!(newest["content"].as_str().unwrap().starts_with("the quick"), "the model has not read it yet");
        }
        let statuses = server.seen("compaction/status").into_iter().filter(|status| status["state"] == "finished");
        statuses.map(|status| status["kind"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(kinds(Sandbox::new(), json!({})), ["full", "full"]);
    assert_eq!(kinds(Sandbox::new(), json!({"autoMicrocompact": true})), ["micro", "micro"]);
    assert_eq!(kinds(Sandbox::new().with_variable("COMPACTION_LS_MICROCOMPACT", "1"), json!({})), ["micro", "micro"]);
}

#[test]
fn in_a_file_results_without_a_time_are_old_but_for_the_tail() {
    let sandbox = Sandbox::new();
    let messages = [vec![user("Look.")], read(1, 500), read(2, 500), read(3, 500), vec![assistant("Seen.")]].concat();
    let file = sandbox.write("chat.json", json!(messages).to_string());
    assert_eq!(sandbox.json(&["microcompact", &file, "--keep-recent-tokens", "700"])["cleared"], json!(["m3", "m5"]));
}
