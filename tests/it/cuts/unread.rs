use super::*;
use crate::support::messages::{FORMATS, call, filler};
use crate::support::{number, tokens};

fn round_of(format: Format, outputs: &[&str]) -> Vec<Value> {
    let calls = outputs.iter().enumerate().map(|(index, output)| call(index, "read", json!({}), output));
    format.round("", &calls.collect::<Vec<_>>())
}

#[test]
fn results_that_make_compaction_due_reach_the_model_whole() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let mut server = holding(&sandbox, format, &old_turn(format, 15_600));
        server.update(json!({"contextWindow": 20_000}));
        let round = round_of(format, &[&filler(3000), &filler(3000)]);
        server.append(&round);
        assert_eq!(checked_context(&mut server, format)[1..], round);
        assert_eq!(server.context()["warnings"], json!([]));
    }
}

#[test]
fn results_that_cannot_fit_are_shortened_and_come_back_with_an_undo() {
    // The start is far denser in tokens than the rest.
    let long = format!("First line. {}{} Last line.", "한국어 👩‍💻".repeat(2000), filler(20_000));
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let calls = [call("a", "bash", json!({}), &long).failing(), call("b", "read", json!({}), &filler(300))];
        let messages = [old_turn(format, 1000), format.round("", &calls)].concat();
        let mut server = holding(&sandbox, format, &messages);
        server.update(json!({"contextWindow": 20_000}));
        let shown = json!(checked_context(&mut server, format)).to_string();
        let context = server.context();
        let id = shown.split("too long for the context (recall ").nth(1).unwrap().split(')').next().unwrap();
        assert!(["First line.", "Last line.", &filler(300)].iter().all(|part| shown.contains(part)));
        assert!(context["warnings"][0].as_str().unwrap().contains(id) && context["usage"]["shouldCompact"] == false);
        assert!((5000..number(&context["usage"]["usedTokens"]) + 500).contains(&tokens(&shown)));
        assert!(
            server.request("conversation/recall", json!({"id": id}))["hits"][0]["text"]
                .as_str()
                .unwrap()
                .contains(&long)
        );
        assert_eq!(sandbox.server().messages(), server.messages());

        server.update(json!({"autoCompact": false}));
        server.request("compaction/undo", json!({}));
        assert_eq!(server.messages(), messages);
    }
}

#[test]
fn a_result_is_shortened_also_where_only_its_call_follows_the_summary() {
    let (sandbox, format) = (Sandbox::new(), Format::Responses);
    let asking = json!({"type": "shell_call", "call_id": "s", "action": {"commands": ["cat log"]}});
    let mut server = holding(&sandbox, format, &[old_turn(format, 2000), vec![asking]].concat());
    server.update(json!({"contextWindow": 10_000}));
    server.compact();
    let outcome = json!({"type": "exit", "exit_code": 3});
    server.append(&[json!({"type": "shell_call_output", "call_id": "s", "output": [{"stdout": filler(12_000), "stderr": "", "outcome": outcome}]})]);
    let output = checked_context(&mut server, format)[2]["output"][0].take();
    assert!(output["outcome"] == outcome && tokens(output["stdout"].as_str().unwrap()) < 5000);
}

#[test]
fn an_aborted_reply_has_read_nothing() {
    let (sandbox, format) = (Sandbox::new(), Format::Pi);
    let mut tail = [round_of(format, &[&filler(2000)]), format.reply(None, "Let me", &[])].concat();
    tail[2]["stopReason"] = "aborted".into();
    let mut server = holding(&sandbox, format, &[old_turn(format, 2000), tail.clone()].concat());
    compact_keeping(&mut server, 100);
    assert_eq!(server.messages()[1..], tail);
}

#[test]
fn unread_results_are_summarised_only_on_request_or_with_a_warning() {
    let (sandbox, format) = (Sandbox::new(), Format::Openai);
    let huge_call = format.round("", &[call("w", "write", json!({"content": filler(9000)}), "Written.")]);
    let mut server = holding(&sandbox, format, &[old_turn(format, 500), huge_call].concat());
    assert_eq!((server.compact()["warnings"].take(), server.messages().len()), (json!([]), 1));
    server.update(json!({"contextWindow": 10_000, "autoCompact": false}));
    server.request("compaction/undo", json!({}));
    assert!(compact_keeping(&mut server, 100)["warnings"][0].as_str().unwrap().contains("were summarised: m6"));
}
