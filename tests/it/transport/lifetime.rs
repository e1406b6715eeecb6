use serde_json::{Value, json};

use super::slow::{start_run, with_slow_model};
use crate::support::messages::user;
use crate::support::{Client, Sandbox};

const ENDINGS: [fn(&mut Client); 3] = [
    Client::close_input,
    |server| server.notify("exit", Value::Null),
    |server| {
        server.send_bytes(b"Content-Length: 100\r\n\r\n{\"id\":");
        server.close_input();
    },
];

#[test]
fn the_end_answers_what_was_sent_and_then_ends_the_process() {
    for (end, exit_code) in ENDINGS.into_iter().zip([0, 1, 0]) {
        let sandbox = Sandbox::new();
        let mut server = sandbox.server();
        let ids = [(); 100].map(|()| server.send("conversation/append", json!({"messages": [user("One more.")]})));
        end(&mut server);
        assert_eq!(server.ended().code(), Some(exit_code));
        let last = ids.map(|id| server.result(id))[99].take();
        assert_eq!(last["ids"], json!(["m100"]));
        assert_eq!(server.seen("context/usage").last().unwrap()["usedTokens"], last["usage"]["usedTokens"]);
    }
}

#[test]
fn the_end_does_not_wait_for_a_model() {
    let sandbox = Sandbox::new();
    let mut server = with_slow_model(&sandbox);
    let (run, _) = start_run(&mut server, "default", json!({}));
    let context = server.send("conversation/context", json!({}));
    server.notify("exit", Value::Null);
    assert_eq!(server.ended().code(), Some(1), "there was no shutdown");
    assert_eq!(server.response(run)["error"]["code"], -32800);
    assert_eq!(server.result(context)["ids"], json!(["m1", "m2", "m3", "m4"]));
}

#[test]
fn requests_are_refused_before_initialize_and_after_shutdown() {
    let sandbox = Sandbox::new();
    let mut server = Client::spawn(sandbox.command());
    assert_eq!(server.error("conversation/usage", json!({}))["code"], -32002);
    let offered = server.initialize(&sandbox.project(), json!({}))["capabilities"]["experimental"]["compaction"].take();
    assert!(offered["version"] == 1 && offered["methods"].as_array().unwrap().contains(&json!("compaction/run")));
    assert_eq!(server.error("initialize", json!({"capabilities": {}}))["code"], -32600);
    assert_eq!(server.request("shutdown", Value::Null), Value::Null);
    assert_eq!(server.error("conversation/usage", json!({}))["code"], -32600);
    server.notify("exit", Value::Null);
    assert!(server.ended().success());
}
