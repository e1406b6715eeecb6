use serde_json::json;

use super::{execute, tree};
use crate::support::messages::{assistant, filler, user};
use crate::support::{Sandbox, number};

fn bytes_on_disk(sandbox: &Sandbox) -> u64 {
    tree(&sandbox.data()).iter().filter(|path| path.is_file()).map(|path| path.metadata().unwrap().len()).sum()
}

#[test]
fn list_shows_sizes_and_prune_gives_the_space_of_old_conversations_back() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server_with(json!({"autoCompact": false}));
    let text = filler(100_000);
    server.request("conversation/append", json!({"conversation": "old", "messages": [user("Go."), assistant(&text)]}));
    server.request("compaction/run", json!({"conversation": "old", "keepRecentTokens": 0}));
    execute(&sandbox, "UPDATE entries SET written_us = written_us - 31 * 86400 * 1000000");
    server.append(&[user("Today's work.")]);

    let listed = sandbox.json(&["list"])["conversations"].take();
    assert_eq!([&listed[0]["conversation"], &listed[1]["conversation"]], ["default", "old"]);
    assert!(number(&listed[0]["storedBytes"]) < 1_000);
    assert!((text.len()..text.len() * 11 / 10).contains(&(number(&listed[1]["storedBytes"]) as usize)));

    let removed =
        |arguments: &[&str]| sandbox.json(&[&["prune", "--older-than-days"], arguments].concat())["removed"].take();
    assert_eq!(removed(&["32"]), json!([]));
    assert_eq!(removed(&["30", "--workspace", sandbox.home().to_str().unwrap()]), json!([]));
    let old = json!([{"workspace": listed[1]["workspace"], "conversation": "old"}]);
    assert_eq!(removed(&["30", "--dry-run"]), old);
    assert!(bytes_on_disk(&sandbox) > text.len() as u64);
    assert_eq!(removed(&["30"]), old);
    assert!(bytes_on_disk(&sandbox) < text.len() as u64 / 4, "{}", bytes_on_disk(&sandbox));

    server.append(&[user("It goes on.")]);
    assert_eq!(server.messages().len(), 2);
    assert_eq!(server.request("conversation/list", json!({}))["conversations"].as_array().unwrap().len(), 1);
}
