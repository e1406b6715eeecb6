use super::*;
use crate::support::exchanges::exchanges;
use crate::support::messages::{FORMATS, call, filler};

#[test]
fn no_moment_and_no_tail_size_parts_an_exchange() {
    for format in [Format::Anthropic, Format::Responses] {
        let sandbox = Sandbox::new();
        let mut server = sandbox.server();
        for exchange in exchanges(format, &filler(30), &call("c", "weigh", json!({}), &filler(30))) {
            for arrived in 1..=exchange.len() {
                for keep in [0, 60] {
                    let messages = [&old_turn(format, 600), &exchange[..arrived]].concat();
                    server.request("conversation/append", json!({"format": format.name(), "messages": messages}));
                    assert_eq!(compact_keeping(&mut server, keep)["status"], "compacted");
                    server.append(&exchange[arrived..]);
                    checked_context(&mut server, format);
                    // Once it has ended, it holds nothing back.
                    server.append(&format.reply(None, &filler(600), &[]));
                    server.append(&[format.user("Thanks.")]);
                    server.compact();
                    assert_eq!(server.messages().len(), 1);
                    server.request("conversation/delete", json!({}));
                }
            }
        }
    }
}

#[test]
fn a_server_tool_that_never_ends_does_not_hold_the_turn_back() {
    let (sandbox, format) = (Sandbox::new(), Format::Anthropic);
    let begun = json!({"role": "assistant", "content": [{"type": "server_tool_use", "id": "s", "name": "advisor", "input": {}}]});
    let rounds = (0..4).flat_map(|round| format.read(round, 500));
    let mut server =
        holding(&sandbox, format, &[format.user("Go."), begun].into_iter().chain(rounds).collect::<Vec<_>>());
    server.compact();
    assert_eq!(server.messages().len(), 1);
}

#[test]
fn items_without_their_optional_fields_are_taken() {
    let responses = vec![
        json!({"id": "msg_1"}),
        json!({"id": "msg_2", "type": null}),
        json!({"type": "function_call_output", "name": "alarm", "output": "It rings."}),
        json!({"type": "function_call_output", "call_id": null, "output": "Again."}),
    ];
    let anthropic = vec![json!({"role": "system", "output_config": {"effort": "low"}})];
    for (format, items) in [(Format::Responses, responses), (Format::Anthropic, anthropic)] {
        let (sandbox, messages) = (Sandbox::new(), [old_turn(format, 10), items].concat());
        assert_eq!(checked_context(&mut holding(&sandbox, format, &messages), format), messages);
    }
}

#[test]
fn an_abandoned_call_in_the_tail_is_named_and_a_waiting_one_is_not() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let asking = format.reply(None, "", &[call("forgotten", "weigh", json!({}), "")]);
        let mut server = holding(&sandbox, format, &[old_turn(format, 3000), asking].concat());
        assert_eq!(
            server.request("compaction/run", json!({"keepRecentTokens": 500, "preview": true}))["warnings"],
            json!([])
        );
        server.append(&[vec![format.user("Stop, count them.")], format.reply(None, "Four.", &[])].concat());
        let warnings = compact_keeping(&mut server, 500)["warnings"].to_string();
        assert!(warnings.contains("abandoned call") && warnings.contains("weigh (id forgotten)"), "{warnings}");
    }
}
