use serde_json::json;

use super::*;

/// A server that has sent `compaction/complete`, the run's id, and that request.
fn asking(sandbox: &Sandbox) -> (Client, u64, Value) {
    let mut client = sandbox.server_with(json!({"provider": {"api": "editor"}, "compactModel": "writer"}));
    client.append(&turns(0..9));
    let run = start_run(&mut client);
    let request = next_request(&mut client);
    (client, run, request)
}

fn next_request(client: &mut Client) -> Value {
    client.wait(|message| message["method"] == "compaction/complete")
}

fn refuse(client: &mut Client, request: &Value, code: i64, message: &str) {
    let response = json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": code, "message": message}});
    client.send_frame(response.to_string().as_bytes());
}

#[test]
fn the_editors_model_writes_the_summary() {
    let sandbox = Sandbox::new();
    let (mut client, run, request) = asking(&sandbox);
    assert!(request["params"]["model"] == "writer" && request["params"]["maxTokens"].is_u64());
    assert_holds(&request["params"]["prompt"], "Do task 8.");
    assert_eq!(client.usage()["compactions"], 0);
    client.answer(&request, json!({"text": reply(STORY)}));
    assert_eq!(super::story(&client.result(run)), STORY);
}

#[test]
fn an_editor_that_refuses_is_not_asked_again() {
    each(
        [(-32601, "", "does not answer"), (-32803, "The user said no", "The user said no")],
        |(code, message, told)| {
            let sandbox = Sandbox::new();
            let (mut client, run, request) = asking(&sandbox);
            refuse(&mut client, &request, code, message);
            assert_holds(&client.result(run)["warnings"], told);
        },
    );
}

#[test]
fn an_editor_that_finds_the_prompt_too_long_gets_a_piece() {
    let sandbox = Sandbox::new();
    let (mut client, _, request) = asking(&sandbox);
    refuse(&mut client, &request, -32803, "prompt is too long: 9900 tokens > 4000 maximum");
    let piece = marks(next_request(&mut client)["params"]["prompt"].as_str().unwrap());
    assert!(piece.starts_with(&[0]) && piece.len() < 4, "{piece:?}");
}

#[test]
fn cancelling_a_run_cancels_the_editors_request_and_a_late_answer_is_ignored() {
    let sandbox = Sandbox::new();
    let (mut client, run, request) = asking(&sandbox);
    client.notify("$/cancelRequest", json!({"id": run}));
    client.notification("$/cancelRequest", |cancelled| cancelled["id"] == request["id"]);
    client.answer(&request, json!({"text": reply(STORY)}));
    assert_eq!(client.messages(), turns(0..9));
    assert_eq!(client.log(), "");
}
