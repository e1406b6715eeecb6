//! A misspelt name is ignored, as it always was, and a warning says so.

use serde_json::{Value, json};

use crate::support::messages::{assistant, filler, user};
use crate::support::{Client, Sandbox};

/// Takes the warnings that were logged before the last reply.
fn logged(server: &mut Client) -> Vec<String> {
    server.seen("window/logMessage").iter().map(|logged| logged["message"].as_str().unwrap().to_owned()).collect()
}

fn names(field: &str, nearest: &str) -> String {
    format!("`{field}` is not known; the nearest known name is `{nearest}`")
}

#[test]
fn the_request_works_and_the_warning_names_the_nearest_param() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.append(&[user("Go."), assistant(&filler(30_000)), user("More.")]);
    let goal = |fields: Value| json!({"goal": fields});
    for (method, params, field, nearest) in [
        ("compaction/run", json!({"keepRecentToken": 0}), "keepRecentToken", "keepRecentTokens"),
        ("compaction/run", json!({"max_summary_tokens": 500}), "max_summary_tokens", "maxSummaryTokens"),
        ("compaction/microcompact", json!({"age": 0}), "age", "ageSecs"),
        ("conversation/append", json!({"messages": [], "fromat": "openai"}), "fromat", "format"),
        ("conversation/update", json!({"window": 9_000}), "window", "contextWindow"),
        ("conversation/usage", json!({"conversationId": "a"}), "conversationId", "conversation"),
        ("conversation/list", json!({"workspaces": []}), "workspaces", "workspace"),
        ("conversation/update", goal(json!({"objective": "A", "blocker": []})), "goal.blocker", "goal.blockers"),
        (
            "conversation/update",
            goal(json!({"objective": "A", "subgoals": [{"title": "B", "status": "open", "state": "done"}]})),
            "goal.subgoals[0].state",
            "goal.subgoals[0].status",
        ),
    ] {
        let warning = format!("The parameter {}. It was ignored.", names(field, nearest));
        assert_eq!(server.request(method, params)["warnings"].as_array().unwrap().last().unwrap(), &warning);
        assert_eq!(logged(&mut server), [format!("{method}: {warning}")]);
    }
    assert_eq!(server.usage()["compactions"], 1);
}

#[test]
fn every_method_warns_even_if_it_fails_and_none_warns_of_the_common_params() {
    let sandbox = Sandbox::new();
    let mut server = Client::spawn(sandbox.command());
    let capabilities = server.initialize(&sandbox.project(), json!({}))["capabilities"].take();
    let methods = capabilities["experimental"]["compaction"]["methods"].as_array().unwrap();
    // These two would go looking for agents.
    for method in methods.iter().filter(|method| *method != "agent/install" && *method != "agent/doctor") {
        let request = server.send(method.as_str().unwrap(), json!({"conversation": "a", "workDoneToken": 1, "zzz": 1}));
        server.response(request);
        let warnings = logged(&mut server);
        assert!(warnings.len() == 1 && warnings[0].contains("`zzz` is not known"), "{method}: {warnings:?}");
    }
}

#[test]
fn the_fields_of_messages_are_the_hosts_own_and_many_warnings_are_cut_short() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let message = json!({"role": "assistant", "content": "Hello.", "mood": "fine"});
    let result =
        server.request("conversation/append", json!({"messages": [message], "usage": {"totalTokens": 9, "cost": 1}}));
    assert!(result["warnings"].is_null() && logged(&mut server).is_empty());

    let many: Value = (0..500).map(|number| (format!("\u{1b}{number}{}", "x".repeat(500)), 1)).collect();
    let warnings = server.request("conversation/usage", many)["warnings"].to_string();
    assert!(warnings.len() < 3_000 && warnings.contains("490 more") && !warnings.contains("\\u001b"), "{warnings}");
}

#[test]
fn a_misspelt_setting_is_named_with_the_nearest_one() {
    let sandbox = Sandbox::new();
    sandbox.write("data/config.toml", "keep_recent_tokens = 5");
    let provider = json!({"api": "openai", "baseURL": "http://127.0.0.1:1/v1"});
    let mut server = sandbox.server_with(json!({"followTranscript": true, "provider": provider}));
    for words in ["`keepRecentTokens`", "`followTranscripts`", &names("provider.baseURL", "provider.baseUrl")] {
        server.notification("window/showMessage", |shown| shown["message"].as_str().unwrap().contains(words));
    }
}
