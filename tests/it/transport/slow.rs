//! A compaction here waits for the editor's model, for as long as the test likes.

use serde_json::{Value, json};

use crate::support::messages::{assistant, filler, user};
use crate::support::{Client, Sandbox};

pub fn with_slow_model(sandbox: &Sandbox) -> Client {
    sandbox.server_with(json!({"provider": {"api": "editor"}}))
}

/// Returns the id of the run, and the server's request to the model.
pub fn start_run(server: &mut Client, conversation: &str, mut params: Value) -> (u64, Value) {
    let messages = [user("Tidy the parser."), assistant(&filler(3_000)), user("Go on."), assistant("Done.")];
    server.request("conversation/append", json!({"conversation": conversation, "messages": messages}));
    (params["conversation"], params["keepRecentTokens"]) = (conversation.into(), 0.into());
    let id = server.send("compaction/run", params);
    (id, server.wait(|message| message["method"] == "compaction/complete"))
}

fn progress(server: &mut Client, token: &Value) -> Value {
    server.notification("$/progress", |params| params["token"] == *token)["value"].take()
}

fn progress_ends(server: &mut Client, token: &Value) {
    while progress(server, token)["kind"] != "end" {}
}

#[test]
fn slow_requests_block_neither_others_nor_their_cancellation() {
    let sandbox = Sandbox::new();
    let mut server = with_slow_model(&sandbox);
    let runs = ["a", "b", "c", "d", "e"].map(|name| start_run(&mut server, name, json!({})).0);
    let waits: Vec<u64> = (0..100).map(|_| server.send("conversation/context", json!({"conversation": "a"}))).collect();
    server.request("conversation/append", json!({"conversation": "a", "messages": [user("Meanwhile.")]}));

    server.notify("$/cancelRequest", json!({"id": waits[0]}));
    assert_eq!(server.response(waits[0])["error"]["code"], -32800);
    assert_eq!(server.error("compaction/run", json!({"conversation": "a"}))["data"]["kind"], "busy");
    for id in runs {
        server.notify("$/cancelRequest", json!({"id": id}));
        assert_eq!(server.response(id)["error"]["code"], -32800);
    }
    for id in &waits[1..] {
        assert_eq!(server.result(*id)["messages"][4], user("Meanwhile."));
    }
}

#[test]
fn an_answer_or_a_cancellation_that_nobody_waits_for_is_ignored() {
    let sandbox = Sandbox::new();
    let mut server = with_slow_model(&sandbox);
    let (run, asked) = start_run(&mut server, "default", json!({}));
    server.notify("$/cancelRequest", json!({"id": run}));
    assert_eq!(server.response(run)["error"]["code"], -32800);
    server.notification("$/cancelRequest", |params| params["id"] == asked["id"]);

    for id in [asked["id"].clone(), json!(4711), json!("unknown"), Value::Null] {
        server.answer(&json!({"id": id}), json!({"text": "Too late."}));
        server.notify("$/cancelRequest", json!({"id": id}));
    }
    server.notify("$/cancelRequest", json!([3]));
    assert_eq!(server.usage()["compactions"], 0);
    assert!(!server.log().contains("internal error"));
}

#[test]
fn a_cancelled_append_says_whether_it_was_stored() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let ids = [(); 20].map(|()| {
        let id = server.send("conversation/append", json!({"messages": [user("Once.")]}));
        server.notify("$/cancelRequest", json!({"id": id}));
        id
    });
    let stored = ids.into_iter().filter(|id| server.response(*id).get("result").is_some()).count();
    assert_eq!(server.messages().len(), stored);
}

#[test]
fn progress_is_reported_under_the_token_of_the_request() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.append(&[user("Tidy the parser."), assistant(&filler(3_000))]);
    server.request("compaction/run", json!({"keepRecentTokens": 0, "workDoneToken": 7}));
    let mut steps: Vec<Value> =
        server.seen("$/progress").iter().map(|step| json!([step["token"], step["value"]["kind"]])).collect();
    steps.dedup();
    assert_eq!(json!(steps), json!([[7, "begin"], [7, "report"], [7, "end"]]));
}

#[test]
fn the_server_opens_a_progress_of_its_own_whose_button_cancels_the_run() {
    let sandbox = Sandbox::new();
    let mut server = Client::spawn(sandbox.command());
    let (capabilities, options) =
        (json!({"window": {"workDoneProgress": true}}), json!({"provider": {"api": "editor"}}));
    server.request("initialize", json!({"capabilities": capabilities, "initializationOptions": options}));
    let (run, _) = start_run(&mut server, "default", json!({}));
    let offer = server.wait(|message| message["method"] == "window/workDoneProgress/create");
    let token = &offer["params"]["token"];
    assert_eq!(server.seen("$/progress"), [Value::Null; 0]);

    server.answer(&offer, Value::Null);
    assert_eq!(progress(&mut server, token)["cancellable"], true);
    server.notify("window/workDoneProgress/cancel", json!({"token": token}));
    assert_eq!(server.response(run)["error"]["code"], -32800);
    progress_ends(&mut server, token);
}

#[test]
fn a_client_without_progress_is_offered_none() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.append(&[user("Tidy the parser."), assistant(&filler(3_000))]);
    server.compact();
    assert!(server.seen("window/workDoneProgress/create").is_empty() && server.seen("$/progress").is_empty());
}
