use serde_json::{Value, json};

use crate::support::messages::{FORMATS, Format, assistant, call, read, system, user};
use crate::support::{Client, Sandbox};

/// How many messages were appended and rewound.
fn sync(server: &mut Client, format: Format, messages: &[Value]) -> (u64, u64) {
    let result = server.request(
        "conversation/sync",
        json!({"conversation": "default", "format": format.name(), "messages": messages}),
    );
    assert_eq!(result["ids"].as_array().unwrap().len(), messages.len());
    (result["appended"].as_u64().unwrap(), result["rewound"].as_u64().unwrap())
}

#[test]
fn the_list_may_begin_with_the_originals_or_with_any_returned_context() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let mut server = sandbox.server();
        let mut lists = vec![
            [vec![system("Be brief."), format.user("Start.")], format.read(1, 3000), format.read(2, 200)].concat(),
        ];
        sync(&mut server, format, &lists[0]);
        for (method, params) in
            [("compaction/run", json!({"keepRecentTokens": 300})), ("compaction/microcompact", json!({"ageSecs": 0}))]
        {
            assert_eq!(server.request(method, params)["status"], "compacted");
            lists.push(server.messages());
        }
        let mut server = sandbox.server();
        let newer = format.reply(None, "Done.", &[]);
        for (index, list) in lists.iter().enumerate() {
            assert_eq!(sync(&mut server, format, &[list.clone(), newer.clone()].concat()), (u64::from(index == 0), 0));
        }
        assert_eq!(server.messages(), [lists[2].clone(), newer].concat());
    }
}

#[test]
fn a_new_system_prompt_and_moved_cache_hints_rewind_nothing() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let mut history = Vec::new();
    for turn in 0..6 {
        let text = format!("Question {turn}");
        let hinted = json!({"content": [{"cache_control": {"type": "ephemeral"}, "text": text, "type": "text"}], "role": "user"});
        let list = [vec![system(&format!("The time is {turn}."))], history.clone(), vec![hinted]].concat();
        assert_eq!(sync(&mut server, Format::Anthropic, &list), (if turn == 0 { 2 } else { 3 }, 0));
        let context = server.messages();
        assert_eq!((&context[0], context.len()), (&list[0], list.len()));
        assert_eq!(json!(context).to_string().matches("cache_control").count(), 1);
        history.extend([user(&text), assistant("An answer.")]);
    }
}

#[test]
fn thinking_and_the_order_of_arguments_do_not_matter() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        let mut server = sandbox.server();
        let list = |thinking, arguments| {
            let calls = [call("a", "grep", arguments, "found")];
            [vec![format.user("Find it.")], format.reply(thinking, "Looking.", &calls), format.results(&calls)].concat()
        };
        sync(&mut server, format, &list(Some("hm"), json!({"pattern": "x", "path": "src"})));
        assert_eq!(
            sync(&mut server, format, &list(None, json!({"path": "src", "pattern": "x"}))),
            (0, 0),
            "{format:?}"
        );
    }
}

#[test]
fn an_edit_rewinds_and_what_was_rewound_can_be_recalled() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    sync(
        &mut server,
        Format::Openai,
        &[user("Start."), assistant("Started."), user("Use red."), assistant("It is red.")],
    );
    let edited = [user("Start."), assistant("Started."), user("Use blue.")];
    assert_eq!(sync(&mut server, Format::Openai, &edited), (1, 2));
    assert_eq!((server.messages(), server.context()["ids"].take()), (edited.to_vec(), json!(["m1", "m2", "m5"])));
    assert_eq!(server.request("conversation/recall", json!({"id": "m3"}))["hits"][0]["text"], "Use red.");
    assert_eq!(server.error("conversation/sync", json!({"messages": []}))["code"], -32602);
}

#[test]
fn a_rewind_into_summarised_history_voids_the_compaction_and_keeps_the_pins() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let kept = [vec![user("Start.")], read(1, 3000)].concat();
    server.append(&[kept.clone(), vec![user("Use red.")], read(2, 3000)].concat());
    server.request("conversation/pin", json!({"text": "No new dependencies."}));
    server.compact();
    let edited = [kept, vec![user("Use blue.")]].concat();
    assert_eq!(sync(&mut server, Format::Openai, &edited), (1, 3));
    assert_eq!((server.messages(), server.usage()["compactions"].take()), (edited, json!(0)));
    let summary = server.compact()["summary"].to_string();
    assert!(summary.contains("No new dependencies.") && summary.contains("Use blue.") && !summary.contains("Use red."));
}
