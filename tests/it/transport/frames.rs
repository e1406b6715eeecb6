use serde_json::{Value, json};

use crate::support::messages::user;
use crate::support::{Client, Sandbox};

fn append_body(id: &str, content: &[u8]) -> Vec<u8> {
    let start =
        format!(r#"{{"id":"{id}","method":"conversation/append","params":{{"messages":[{{"role":"user","content":""#);
    [start.as_bytes(), content, br#""}]}}"#].concat()
}

#[test]
fn a_malformed_message_gets_an_error_with_its_id_and_the_server_goes_on() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for (body, id, code) in [
        (r#"{"jsonrpc":"2.0","id":70,"method":"conversation/usage","params":{"#, json!(70), -32700),
        (r#"{"params":{"id":1,"text":"\"id\":2",},"id" : "late","method":"x"}"#, json!("late"), -32700),
        (r#"{"id":71,"method":"conversation/usage"} trailing"#, json!(71), -32700),
        ("", Value::Null, -32700),
        ("[]", Value::Null, -32600),
        (r#"[{"id":72,"method":"conversation/usage"}]"#, Value::Null, -32600),
        (r#"{"id":73}"#, json!(73), -32600),
        (r#"{"id":74,"method":5}"#, json!(74), -32600),
        (r#"{"id":1.5,"method":"conversation/usage"}"#, Value::Null, -32600),
        (r#"{"id":75,"method":"conversation/nothing"}"#, json!(75), -32601),
        (r#"{"id":77,"method":"$/unknown"}"#, json!(77), -32601),
        (r#"{"method":"x","params":{"a":tru},"id":78}"#, json!(78), -32700),
        (r#"{"result":{"a":tru},"id":79}"#, Value::Null, -32700),
        (r#"{"id":76,"method":"conversation/usage","params":[1]}"#, json!(76), -32602),
    ] {
        server.send_frame(body.as_bytes());
        assert_eq!(server.response(id)["error"]["code"], code, "{body}");
        assert_eq!(server.usage()["usedTokens"], 0);
    }
}

#[test]
fn half_an_emoji_and_a_cut_character_become_replacement_characters() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let cases: [(&[u8], &str); 4] = [
        (br"a\ud83d", "a\u{fffd}"),
        (br"\ude00\ud83d\ude00\ud83d\ud83d\ude00", "\u{fffd}😀\u{fffd}😀"),
        (b"caf\xc3", "caf\u{fffd}"),
        (b"\xf0\x9f\x98 \\\\ud83d", "\u{fffd} \\ud83d"),
    ];
    for (sent, _) in cases {
        server.send_frame(&append_body("cut", sent));
        assert!(server.response("cut")["result"].is_object());
    }
    assert_eq!(server.messages(), cases.map(|(_, read)| user(read)));
}

#[test]
fn a_huge_length_is_refused_without_waiting_for_the_body() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for length in ["134217729", "99999999999999999999999999"] {
        server.send_bytes(format!("Content-Length: {length}\r\n\r\n").as_bytes());
        let error = server.response(Value::Null)["error"].take();
        assert!(error["data"]["kind"] == "tooLarge" && error["message"].as_str().unwrap().contains("128 MiB"));
        assert_eq!(server.usage()["usedTokens"], 0);
    }
}

#[test]
fn a_false_length_fails_no_other_request() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let honest = r#"{"id":"honest","method":"conversation/usage"}"#;
    // The second length counts characters where it should count bytes.
    for (length, body) in [(999_999_999, r#"{"id":"false","method":"x"}"#), (28, r#"{"id":"false","method":"ééé"}"#)]
    {
        let frames = format!("Content-Length: {length}\r\n\r\n{body}Content-Length: {}\r\n\r\n{honest}", honest.len());
        server.send_bytes(frames.as_bytes());
        assert!(server.response("false")["error"].is_object());
        assert!(server.response("honest")["result"].is_object());
    }
}

#[test]
fn headers_may_vary_and_bytes_may_come_one_by_one() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let body = "\u{feff}{\r\n\r\n  \"id\": \"x\",\n  \"method\": \"conversation/usage\"\n}\n";
    for header in [
        "content-length:N\n\n",
        "\r\nContent-Type: application/vscode-jsonrpc; charset=utf-8\r\nCONTENT-LENGTH:  N \r\n\r\n",
        "Content-Length: N\r\nContent-Type: application/json\r\n\r\n",
    ] {
        let frame = header.replace(" N", &format!(" {}", body.len())).replace(":N", &format!(":{}", body.len())) + body;
        frame.bytes().for_each(|byte| server.send_bytes(&[byte]));
        assert!(server.response("x")["result"].is_object(), "{header}");
    }
    for header in ["Content-Length: -1\r\n\r\n", "Content-Length: many\r\n\r\n", "Accept: all\r\n\r\n"] {
        server.send_bytes(header.as_bytes());
        assert_eq!(server.response(Value::Null)["error"]["code"], -32700);
        assert_eq!(server.usage()["usedTokens"], 0);
    }
}

#[test]
fn absent_null_and_empty_list_params_are_an_empty_object() {
    let sandbox = Sandbox::new();
    let mut server = Client::spawn(sandbox.command());
    let lua =
        json!({"capabilities": {"window": [], "workspace": []}, "initializationOptions": [], "workspaceFolders": []});
    server.request("initialize", lua);
    for method in ["conversation/usage", "conversation/context", "conversation/list", "compaction/run", "shutdown"] {
        for params in ["", r#","params":null"#, r#","params":[]"#] {
            server.send_frame(format!(r#"{{"id":"p","method":"{method}"{params}}}"#).as_bytes());
            let response = server.response("p");
            let after_shutdown = method == "shutdown" && !params.is_empty();
            assert_eq!(response.get("result").is_none(), after_shutdown, "{response}");
        }
    }
}

#[test]
fn an_empty_list_stands_for_a_nested_empty_object() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server_with(json!({"contextWindows": []}));
    server.notify("workspace/didChangeConfiguration", json!({"settings": {"compaction": []}}));
    server.request("conversation/append", json!({"messages": [user("Hello.")], "usage": []}));
    assert_eq!(server.update(json!({"goal": []}))["goal"], Value::Null);
    assert_eq!(server.seen("window/showMessage"), [Value::Null; 0]);
}

#[test]
fn pipelined_requests_apply_in_the_order_in_which_they_were_sent() {
    let sandbox = Sandbox::new();
    let mut server = Client::spawn(sandbox.command());
    server.send("initialize", json!({"capabilities": {}}));
    let messages: Vec<Value> = (0..300).map(|number| user(&format!("Message {number}."))).collect();
    let mut contexts = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        server.send("conversation/append", json!({"messages": [message]}));
        if index % 30 == 0 {
            contexts.push((index, server.send("conversation/context", json!({}))));
        }
    }
    let listed = server.send("conversation/list", json!({}));
    let last = server.send("conversation/context", json!({}));
    server.send("conversation/delete", json!({}));
    assert_eq!(server.messages(), [Value::Null; 0]);
    for (index, id) in contexts {
        assert_eq!(server.result(id)["messages"], json!(messages[..=index]));
    }
    let last = server.result(last);
    assert_eq!(last["messages"], json!(messages));
    assert_eq!(server.result(listed)["conversations"][0]["usedTokens"], last["usage"]["usedTokens"]);
}
