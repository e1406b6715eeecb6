//! The test holds a conversation's lock, as another process does while it compacts.

use std::fs::File;
use std::time::Duration;

use serde_json::json;

use super::tree;
use crate::support::Sandbox;
use crate::support::messages::{assistant, filler, user};

#[test]
fn context_is_compacted_whenever_the_other_process_gives_up() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let too_much = [user("Go on."), assistant(&filler(4_000)), user("And on."), assistant("Done.")];
    server.update(json!({"contextWindow": 4_096}));
    server.append(&too_much);
    server.context();
    let lock = tree(&sandbox.data().join("locks")).into_iter().find(|path| path.is_file() && !path.ends_with("create"));
    let lock = File::open(lock.unwrap()).unwrap();

    // The moments cover the server's tries at the lock, and the pause after them.
    for moment in 0..32 {
        lock.lock().unwrap();
        assert_eq!(server.append(&too_much)["usage"]["shouldCompact"], true);
        let context = server.send("conversation/context", json!({}));
        std::thread::sleep(Duration::from_micros(500 * moment));
        lock.unlock().unwrap();
        assert_eq!(server.result(context)["usage"]["shouldCompact"], false, "at moment {moment}");
    }
}
