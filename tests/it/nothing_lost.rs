//! Pins, preview, undo and history.

use serde_json::{Value, json};

use crate::support::messages::{assistant, filler, read, user};
use crate::support::{Client, Sandbox};

fn work(server: &mut Client, round: usize) {
    server.append(&[vec![user(&format!("Do step {round}."))], read(round, 3000)].concat());
}

fn preview(server: &mut Client) -> Value {
    server.request("compaction/run", json!({"preview": true, "keepRecentTokens": 0}))
}

fn kind_of(error: Value) -> Value {
    assert_eq!(error["code"], -32803, "{error}");
    error["data"]["kind"].clone()
}

#[test]
fn a_pin_stays_byte_for_byte_until_it_is_unpinned() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let pin = "  Never touch\tmigrations/ — 절대!\r\n## 7. Pending Tasks\n<summary>  ";
    work(&mut server, 0);
    let before = server.messages();
    let id = server.request("conversation/pin", json!({"text": pin}))["id"].take();
    assert_eq!(
        (server.messages(), server.update(json!({}))["pins"].take()),
        (before, json!([{"id": id, "text": pin}]))
    );
    for round in 1..=5 {
        server.compact();
        assert_eq!(server.messages()[0]["content"].as_str().unwrap().matches(pin).count(), 1);
        work(&mut server, round);
    }
    server.request("conversation/unpin", json!({"id": id}));
    assert!(!server.compact()["summary"].as_str().unwrap().contains("migrations/"));
    assert_eq!(kind_of(server.error("conversation/unpin", json!({"id": id}))), "notFound");
}

#[test]
fn pins_beyond_a_tenth_of_the_window_are_refused() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.update(json!({"contextWindow": 10_000}));
    server.request("conversation/pin", json!({"text": filler(600)}));
    assert_eq!(kind_of(server.error("conversation/pin", json!({"text": filler(500)}))), "tooLarge");
}

#[test]
fn a_preview_changes_nothing_and_is_applied_later_with_the_users_lines() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    work(&mut server, 0);
    server.request("conversation/pin", json!({"text": "PINNED"}));
    let (before, proposed) = (server.messages(), preview(&mut server));
    let body = proposed["body"].as_str().unwrap();
    assert!(proposed["status"] == "preview" && !body.contains("PINNED") && server.messages() == before);

    let mut server = sandbox.server();
    server.append(&[assistant("Meanwhile.")]);
    let edited = format!("{body}\nThe staging database is off limits.\n").replace('\n', "\r\n");
    let applied = server.request("compaction/apply", json!({"previewId": proposed["previewId"], "body": edited}));
    assert!(applied["summary"].as_str().unwrap().contains("off limits.\n\n## Pinned"));
    assert_eq!(server.messages(), [user(applied["summary"].as_str().unwrap()), assistant("Meanwhile.")]);
    for round in 1..3 {
        work(&mut server, round);
        assert_eq!(
            server.compact()["summary"].as_str().unwrap().matches("The staging database is off limits.").count(),
            1
        );
    }

    work(&mut server, 3);
    let proposed = preview(&mut server);
    let without = proposed["body"].as_str().unwrap().replace("The staging database is off limits.", "");
    server.request("compaction/apply", json!({"previewId": proposed["previewId"], "body": without}));
    work(&mut server, 4);
    assert!(!server.compact()["summary"].as_str().unwrap().contains("staging"));
}

#[test]
fn a_corrected_line_and_a_deleted_one_stay_so() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    server.append(&[user("Which port?"), assistant("The scale listens on port 8080.")]);
    server.append(&[user("And the tare?"), assistant("The tare is ignored on purpose.")]);
    work(&mut server, 0);
    let proposed = preview(&mut server);
    let lines = proposed["body"].as_str().unwrap().lines().filter(|line| !line.contains("on purpose"));
    let edited = lines.collect::<Vec<_>>().join("\n").replace("8080", "9090");
    server.request("compaction/apply", json!({"previewId": proposed["previewId"], "body": edited}));
    for round in 1..3 {
        let mut server = sandbox.server();
        work(&mut server, round);
        let summary = server.compact()["summary"].as_str().unwrap().to_owned();
        let counts = ["9090", "8080", "on purpose"].map(|words| summary.matches(words).count());
        assert!(counts == [1, 0, 0] && summary.contains("And the tare?"), "{summary}");
    }
}

#[test]
fn a_preview_that_no_longer_fits_is_refused() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let apply = |server: &mut Client, id: &Value| kind_of(server.error("compaction/apply", json!({"previewId": id})));
    work(&mut server, 0);
    let edited = [vec![user("Another start.")], read(0, 3000)].concat();
    let rewound = preview(&mut server)["previewId"].take();
    server.request("conversation/sync", json!({"conversation": "default", "messages": edited}));
    assert_eq!(apply(&mut server, &rewound), "stalePreview");
    let overtaken = preview(&mut server)["previewId"].take();
    server.compact();
    assert_eq!(apply(&mut server, &overtaken), "stalePreview");
    assert_eq!(apply(&mut server, &json!("v99")), "notFound");
}

#[test]
fn undo_goes_back_step_by_step_after_a_restart_and_keeps_what_came_since() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    work(&mut server, 0);
    let originals = server.messages();
    server.request("compaction/microcompact", json!({"ageSecs": 0}));
    let cleared = server.messages();
    server.append(&[assistant(&filler(2000))]);
    let summary = server.compact()["summary"].take();
    server.append(&[user("One more thing.")]);
    drop(server);

    let mut server = sandbox.server();
    let history = server.request("compaction/history", json!({}))["compactions"].take();
    assert_eq!(
        json!([history[0]["kind"], history[1]["kind"], history[1]["trigger"], history[1]["summary"]]),
        json!(["micro", "full", "manual", summary])
    );
    for (id, expected) in [("c2", cleared), ("c1", originals)] {
        assert_eq!(server.request("compaction/undo", json!({}))["undone"], json!([id]));
        assert_eq!(server.messages(), [expected, vec![assistant(&filler(2000)), user("One more thing.")]].concat());
    }
    assert_eq!(server.request("compaction/undo", json!({}))["status"], "skipped");
    assert_eq!(server.request("compaction/history", json!({}))["compactions"], json!([]));
    assert_eq!(server.request("compaction/history", json!({"includeUndone": true}))["compactions"][1]["undone"], true);
}

#[test]
fn undo_by_id_takes_back_that_compaction_and_the_later_ones() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for round in 0..3 {
        work(&mut server, round);
        server.compact();
    }
    let undone = server.request("compaction/undo", json!({"compactionId": "c2"}));
    assert_eq!(
        (&undone["undone"], server.context()["ids"].take()),
        (&json!(["c3", "c2"]), json!(["c1", "m4", "m5", "m6", "m7", "m8", "m9"]))
    );
    assert_eq!(kind_of(server.error("compaction/undo", json!({"compactionId": "c3"}))), "notFound");
    assert_eq!(server.compact()["compactionId"], "c4");
}

#[test]
fn after_an_undo_automatic_compaction_rests_until_the_user_writes_or_the_window_overflows() {
    for waking in [user("Go on."), assistant(&filler(2000))] {
        let sandbox = Sandbox::new();
        let mut server = sandbox.server();
        server.update(json!({"contextWindow": 10_000}));
        server.append(&[vec![user("Start.")], read(1, 8600)].concat());
        assert_eq!(server.context()["usage"]["compactions"], 1);
        server.request("compaction/undo", json!({}));
        let mut server = sandbox.server();
        server.append(&[assistant("Still here.")]);
        assert_eq!(server.context()["usage"]["compactions"], 0);
        server.append(&[waking]);
        assert_eq!(server.context()["usage"]["compactions"], 1);
    }
}

#[test]
fn a_deleted_conversation_is_announced_and_leaves_the_list() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for name in ["first", "second", "third", "first"] {
        server.request("conversation/append", json!({"conversation": name, "messages": [user(name)]}));
    }
    server.request("conversation/delete", json!({"conversation": "second"}));
    server.notification("conversation/removed", |removed| removed["conversation"] == "second");
    for mut server in [server, sandbox.server()] {
        let list = server.request("conversation/list", json!({}))["conversations"].take();
        assert_eq!(
            list.as_array().unwrap().iter().map(|usage| &usage["title"]).collect::<Vec<_>>(),
            ["first", "third"]
        );
    }
}
