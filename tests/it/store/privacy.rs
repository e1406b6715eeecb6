use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use super::tree;
use crate::support::messages::{assistant, filler, user};
use crate::support::{Client, Sandbox};

const PRIVATE: &str = "marzipan-7731";

fn is_on_disk(sandbox: &Sandbox, text: &str) -> bool {
    let mut files = tree(&sandbox.data()).into_iter().filter_map(|path| fs::read(path).ok());
    files.any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
}

/// Puts the text into messages, title, pin, goal, preview and summary.
fn confide(server: &mut Client) {
    server.append(&[user(PRIVATE), assistant(&format!("{} {PRIVATE}", filler(5_000)))]);
    server.request("conversation/pin", json!({"text": PRIVATE}));
    server.update(json!({"goal": {"objective": PRIVATE}}));
    server.request("compaction/run", json!({"keepRecentTokens": 0, "preview": true}));
    server.compact();
}

#[test]
fn every_file_is_its_owners_alone_whatever_the_umask() {
    let sandbox = Sandbox::new();
    let mut server = Client::spawn(sandbox.command_after("umask 0"));
    server.initialize(&sandbox.project(), json!({}));
    confide(&mut server);
    server.request("conversation/export", json!({}));
    let paths = tree(&sandbox.data());
    assert!(
        paths.contains(&sandbox.data().join("store.sqlite3-wal")) && paths.contains(&sandbox.data().join("exports"))
    );
    for path in paths {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn deleted_text_leaves_the_files_while_other_processes_have_them_open() {
    let sandbox = Sandbox::new();
    let (mut server, mut other) = (sandbox.server(), sandbox.server());
    let neighbour = json!({"conversation": "neighbour", "messages": [user("I stay.")]});
    other.request("conversation/append", neighbour.clone());
    confide(&mut server);
    other.request("conversation/append", neighbour);
    assert!(other.usage()["title"] == PRIVATE && is_on_disk(&sandbox, PRIVATE));

    server.request("conversation/delete", json!({}));
    assert!(!is_on_disk(&sandbox, PRIVATE) && is_on_disk(&sandbox, "I stay."));
    assert_eq!(other.error("conversation/recall", json!({"id": "m1"}))["data"]["kind"], "notFound");
    server.append(&[user("A new start.")]);
    assert_eq!(other.messages(), [user("A new start.")]);
}

#[test]
fn no_copy_of_deleted_text_stays_behind_in_pages_that_were_split() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server_with(json!({"autoCompact": false}));
    let mut random = fastrand::Rng::with_seed(1);
    let names = ["a", "default", "b", "c"];
    for _ in 0..1_500 {
        let name = random.choice(names).unwrap();
        let text = format!("{} {}", if name == "default" { PRIVATE } else { "" }, filler(random.usize(..150)));
        server.send("conversation/update", json!({"conversation": name, "goal": {"objective": text}}));
    }
    server.request("conversation/list", json!({}));
    server.request("conversation/delete", json!({}));
    assert!(!is_on_disk(&sandbox, PRIVATE));
}

#[test]
fn the_log_holds_no_conversation_text_at_any_level() {
    let sandbox = Sandbox::new().with_variable("COMPACTION_LS_LOG", "trace");
    let mut server = sandbox.server();
    confide(&mut server);
    server.error("conversation/append", json!({"messages": [{"role": PRIVATE}]}));
    server.send_frame(format!("{{\"id\":0,{PRIVATE}").as_bytes());
    server.notify("unknown/method", json!({"text": PRIVATE}));
    server.close_input();
    server.ended();
    assert!(!server.log().contains(PRIVATE));
}

#[test]
fn reading_creates_nothing() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for method in ["usage", "context", "list", "update", "delete", "memory"] {
        server.request(&format!("conversation/{method}"), json!({}));
    }
    for method in ["run", "history"] {
        server.request(&format!("compaction/{method}"), json!({}));
    }
    server.stop();
    assert_eq!(sandbox.json(&["list"])["conversations"], json!([]));
    assert!(!sandbox.data().exists());
}
