use super::*;
use crate::support::messages::{filler, system};

fn tool_change(kind: &str, tool: Value) -> Value {
    json!({"role": "system", "content": [{"type": kind, "tool": tool}]})
}

#[test]
fn anthropics_system_messages_keep_a_valid_place_and_only_lasting_ones_stay() {
    let format = Format::Anthropic;
    let definition = json!({"name": "weigh", "description": filler(12_000), "input_schema": {}});
    let added = tool_change("tool_addition", json!({"type": "tool_definition", "definition": definition}));
    let removed = tool_change("tool_removal", json!({"type": "tool_reference", "name": "weigh"}));
    let effort = |level: &str| json!({"role": "system", "content": [], "output_config": {"effort": level}});
    let expired = json!({"role": "system", "content": "Hurry.", "clear_at": "next_user_message"});
    let notice = system("The disk is read-only.");
    let mut history = vec![system("Be brief.")];
    for instruction in [&added, &removed, &added, &expired, &notice, &effort("low"), &effort("max")] {
        history
            .extend([vec![format.user("Go on."), instruction.clone()], format.reply(None, &filler(500), &[])].concat());
    }
    let kept = [added.clone(), removed, added, notice, effort("max")];
    let sandbox = Sandbox::new();
    let mut server = holding(&sandbox, format, &history);
    server.compact();
    assert_eq!(checked_context(&mut server, format)[2..], kept);

    let (request, reply) = (vec![format.user("And now?")], format.reply(None, "Nothing.", &[]));
    server.append(&request);
    assert_eq!(checked_context(&mut server, format)[2..], [&request, &kept[..]].concat());
    server.append(&[reply.clone(), old_turn(format, 2000)].concat());
    assert_eq!(checked_context(&mut server, format)[2..9], [&request, &kept[..], &reply].concat());
    server.compact();
    assert_eq!(checked_context(&mut sandbox.server(), format)[2..], kept);
}

#[test]
fn an_instruction_for_this_turn_stays_until_the_model_has_read_it() {
    let (sandbox, format) = (Sandbox::new(), Format::Anthropic);
    let reminder = json!({"role": "system", "content": "Hurry.", "clear_at": "next_user_message"});
    let mut server =
        holding(&sandbox, format, &[old_turn(format, 2000), vec![format.user("Go."), reminder.clone()]].concat());
    server.compact();
    assert_eq!(checked_context(&mut server, format)[1..], [reminder]);
}

#[test]
fn tools_and_settings_that_responses_items_declare_outlast_compactions() {
    let (sandbox, format) = (Sandbox::new(), Format::Responses);
    let tools = |name: &str| json!({"type": "additional_tools", "role": "developer", "tools": [{"type": "function", "name": name, "description": filler(12_000)}]});
    let prompt = |text: &str| json!({"role": "developer", "content": text});
    let later = vec![tools("count"), json!({"type": "configuration_update", "reasoning": {"effort": "low"}})];
    let mut list = [vec![tools("weigh"), prompt("Be brief.")], old_turn(format, 2000), later.clone()].concat();
    let mut server = holding(&sandbox, format, &list);
    for round in 0..2 {
        list.extend(format.read(round, 2000));
        server.append(&format.read(round, 2000));
        server.compact();
        assert_eq!(checked_context(&mut server, format)[..4], [&list[..2], &later].concat());
    }
    list[1] = prompt("Be thorough.");
    let synced = server.request("conversation/sync", json!({"conversation": "default", "messages": list}));
    assert_eq!((&synced["rewound"], &server.messages()[..2]), (&json!(0), &list[..2]));
}

#[test]
fn what_the_host_put_first_is_not_replaced_by_an_empty_summary() {
    let format = Format::Responses;
    let rules =
        format.user(&format!("# AGENTS.md instructions for /orchard\n\n<INSTRUCTIONS>{}</INSTRUCTIONS>", filler(2000)));
    let messages = [vec![rules, format.user("Add a column.")], format.read(1, 400), format.read(2, 400)].concat();
    let sandbox = Sandbox::new();
    let mut server = holding(&sandbox, format, &messages);
    assert!(compact_keeping(&mut server, 1500)["reason"].as_str().unwrap().contains("fit in the kept tail"));
    server.update(json!({"contextWindow": 4000, "maxOutputTokens": 1500}));
    let context = checked_context(&mut server, format);
    assert!(context[0].to_string().contains("Add a column.") && context[1..] == messages[2..]);
}
