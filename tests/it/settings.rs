use serde_json::{Value, json};

use crate::support::messages::user;
use crate::support::{Client, Sandbox};

fn change(server: &mut Client, settings: Value) -> Value {
    server.notify("workspace/didChangeConfiguration", json!({"settings": {"compaction": settings}}));
    server.usage()["thresholdPercent"].take()
}

#[test]
fn each_layer_lies_over_the_one_before_and_no_workspace_file_counts() {
    let sandbox = Sandbox::new();
    sandbox.write("project/config.toml", "autoCompactThresholdPercent = 11");
    assert_eq!(sandbox.server().usage()["thresholdPercent"], 85);
    sandbox.write("data/config.toml", "\u{feff}# mine\r\n\r\nautoCompactThresholdPercent = 70\r\n");
    assert_eq!(sandbox.server().usage()["thresholdPercent"], 70);
    let mut server = sandbox.server_with(json!({"autoCompactThresholdPercent": 60}));
    assert_eq!(server.append(&[user("Hello.")])["usage"]["thresholdPercent"], 60);
    assert_eq!(change(&mut server, json!({"autoCompactThresholdPercent": 50})), 50);
    server.notification("context/usage", |usage| usage["thresholdPercent"] == 50);
    assert_eq!(change(&mut server, json!({"contextWindows": [], "provider": []})), 50);
    assert_eq!(change(&mut server, json!({"autoCompactThresholdPercent": null})), 70);
    assert!(server.seen("window/showMessage").is_empty());
}

#[test]
fn a_bad_value_is_named_and_the_previous_one_stays() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server_with(json!({"autoCompactThresholdPercent": 60}));
    for bad in [json!("high"), json!(101), json!(-5)] {
        assert_eq!(change(&mut server, json!({"autoCompactThresholdPercent": bad})), 60);
        server.notification("window/showMessage", |shown| {
            shown["message"].as_str().unwrap().contains("autoCompactThresholdPercent")
        });
    }
    assert_eq!(change(&mut server, json!({"autocompact": false, "autoCompactThresholdPercent": 40})), 40);
    server.notification("window/showMessage", |shown| {
        shown["message"].as_str().unwrap().contains("autocompact: there is no such setting")
    });
}

#[test]
fn a_value_of_the_wrong_type_is_explained_without_the_names_of_types() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for (settings, expected) in [
        (json!({"keepRecentTokens": "plenty"}), "a whole number, 0 or more"),
        (json!({"contextWindows": {"small": -1}}), "a whole number, 0 or more"),
        (json!({"contextWindows": 5}), "an object"),
        (json!({"autoCompact": "yes"}), "true or false"),
        (json!({"microcompactTools": "read"}), "a list"),
    ] {
        change(&mut server, settings);
        let shown = server.notification("window/showMessage", |_| true)["message"].to_string();
        assert!(shown.contains(&format!("expected {expected}.")), "{shown}");
    }
}

#[test]
fn a_broken_config_file_is_named_with_its_line_and_not_quoted() {
    let sandbox = Sandbox::new();
    sandbox.write("data/config.toml", "autoCompact = false\nkey = sk-private\n");
    let shown = sandbox.server().notification("window/showMessage", |_| true)["message"].to_string();
    assert!(shown.contains("config.toml: line 2") && !shown.contains("private"), "{shown}");
}

#[test]
fn the_protocol_document_names_every_method_and_setting() {
    let sandbox = Sandbox::new();
    let offered = Client::spawn(sandbox.command()).initialize(&sandbox.project(), json!({}))["capabilities"].take();
    let methods = offered["experimental"]["compaction"]["methods"].as_array().unwrap();
    let commands = offered["executeCommandProvider"]["commands"].as_array().unwrap();
    let (settings, usage) = (sandbox.json(&["settings"]), sandbox.server().usage());
    let names = methods.iter().chain(commands).map(|name| name.as_str().unwrap());
    let fields =
        [&settings, &usage].into_iter().flat_map(|object| object.as_object().unwrap().keys()).map(String::as_str);
    let missing: Vec<&str> = names
        .chain(fields)
        .filter(|name| !include_str!("../../docs/protocol.md").contains(&format!("`{name}`")))
        .collect();
    assert!(methods.len() > 15 && missing.is_empty(), "{missing:?}");
}
