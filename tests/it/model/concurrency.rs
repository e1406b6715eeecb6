//! What goes on while a model is slow.

use serde_json::json;

use super::*;

/// A server in the middle of a manual compaction, and that request's id.
fn compacting(sandbox: &Sandbox, model: &ModelServer) -> (Client, u64) {
    let mut client = talking(sandbox, model, json!({}));
    let run = start_run(&mut client);
    model.wait_for_requests(1);
    (client, run)
}

#[test]
fn other_work_goes_on_and_what_arrives_meanwhile_is_kept_once_and_in_order() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([held(), good()]));
    let (mut client, run) = compacting(&sandbox, &model);
    turns(3..6).chunks(1).for_each(|message| drop(client.append(message)));
    client.update(json!({"phase": "reviewing"}));
    client.request("conversation/pin", json!({"text": "Pinned late."}));
    assert_eq!(client.usage()["compactions"], 0);
    client.request("conversation/append", json!({"conversation": "other", "messages": turns(0..3)}));
    let other = client.request("compaction/run", json!({"conversation": "other", "keepRecentTokens": 0}));
    assert_eq!(other["summarizer"], "model");

    model.release();
    let outcome = client.result(run);
    assert_eq!(json!([outcome["summarizer"], outcome["phase"]]), json!(["model", "reviewing"]));
    assert_holds(&outcome["summary"], "Pinned late.");
    assert_eq!(client.messages()[1..], turns(3..6));
}

#[test]
fn cancelling_closes_the_request_and_changes_nothing() {
    each([held(), Answer::Silence], |answer| {
        let (sandbox, model) = (Sandbox::new(), ModelServer::answering([answer, good()]));
        let (mut client, run) = compacting(&sandbox, &model);
        client.notify("$/cancelRequest", json!({"id": run}));
        assert_eq!(client.response(run)["error"]["code"], -32800);
        model.wait_for_hang_up();
        status(&mut client, "full", "cancelled");
        assert_eq!(client.messages(), turns(0..3));
        assert_eq!(client.compact()["summarizer"], "model");
    });
}

#[test]
fn undo_delete_and_a_rewind_cancel_a_run() {
    let cases = [
        ("compaction/undo", json!({}), turns(0..3)),
        ("conversation/delete", json!({}), Vec::new()),
        ("conversation/sync", json!({"conversation": "default", "messages": turns(0..1)}), turns(0..1)),
    ];
    each(cases, |(method, params, left)| {
        let (sandbox, model) = (Sandbox::new(), ModelServer::answering([held()]));
        let (mut client, run) = compacting(&sandbox, &model);
        client.request(method, params);
        assert_eq!(client.response(run)["error"]["code"], -32800, "{method}");
        model.wait_for_hang_up();
        assert_eq!(client.messages(), left);
    });
}

#[test]
fn a_rewind_by_another_process_keeps_the_summary_out() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([held()]));
    let (mut client, run) = compacting(&sandbox, &model);
    sandbox.server().request("conversation/sync", json!({"conversation": "default", "messages": turns(0..1)}));
    model.release();
    assert_eq!(client.response(run)["error"]["code"], -32800);
    assert_eq!(client.messages(), turns(0..1));
}

#[test]
fn a_second_run_is_busy_also_in_another_process_until_the_first_one_dies() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([held()]));
    let (mut client, _) = compacting(&sandbox, &model);
    let mut other = sandbox.server();
    for client in [&mut client, &mut other] {
        assert_eq!(client.error("compaction/run", json!({"keepRecentTokens": 0}))["data"]["kind"], "busy");
    }
    drop(client);
    other.compact();
}

#[test]
fn context_waits_for_a_due_compaction_and_cancelling_it_ends_only_the_wait() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([held()]));
    let mut client = connect(&sandbox, &model, json!({}));
    client.update(json!({"contextWindow": 10_000}));
    client.append(&turns(0..9));
    model.wait_for_requests(1);
    let mut other = sandbox.server();
    let waiting_elsewhere = other.send("conversation/context", json!({}));
    let (abandoned, waiting) =
        (client.send("conversation/context", json!({})), client.send("conversation/context", json!({})));
    client.notify("$/cancelRequest", json!({"id": abandoned}));
    assert_eq!(client.response(abandoned)["error"]["code"], -32800);
    assert_eq!(client.request("conversation/context", json!({"wait": false}))["messages"], json!(turns(0..9)));
    client.append(&[user("One more thing.")]);

    model.release();
    for context in [client.result(waiting), other.result(waiting_elsewhere)] {
        let messages = context["messages"].as_array().unwrap();
        assert_holds(&messages[0]["content"], STORY);
        assert_eq!(messages.last(), Some(&user("One more thing.")));
    }
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn progress_follows_the_stream_and_its_cancel_button_works() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([held()]));
    let mut client = talking(&sandbox, &model, json!({}));
    let run = client.send("compaction/run", json!({"keepRecentTokens": 0, "workDoneToken": "bar"}));
    client.notification("$/progress", |progress| progress["value"]["message"] == "Summarising: 40 bytes written");
    client.notify("window/workDoneProgress/cancel", json!({"token": "bar"}));
    assert_eq!(client.response(run)["error"]["code"], -32800);
    client.notification("$/progress", |progress| progress["value"]["kind"] == "end");
}

#[test]
fn the_server_ends_without_waiting_for_the_model() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([Answer::Silence]));
    compacting(&sandbox, &model).0.stop();
    assert_eq!(sandbox.server().messages(), turns(0..3));
}
