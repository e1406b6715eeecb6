//! A chain of forks stores its past once.

use std::time::Duration;

use serde_json::{Value, json};

use super::{database, execute};
use crate::support::messages::{filler, user};
use crate::support::transcripts::{append, exchange, install};
use crate::support::{Sandbox, stress};

const FORKS: u64 = 8;

/// Gives every conversation its own rows again, as format version 1 did.
const BACK_TO_VERSION_1: &str = "
    INSERT INTO entries SELECT r.conversation, sequence - shift, written_us, reopens, entry, NULL
        FROM shared_ranges AS r JOIN entries AS e
        ON kind = 'entries' AND e.conversation = owner AND sequence - shift BETWEEN first AND last;
    INSERT INTO messages SELECT r.conversation, id - shift, facts, json, NULL
        FROM shared_ranges AS r JOIN messages AS m
        ON kind = 'messages' AND m.conversation = owner AND id - shift BETWEEN first AND last;
    DROP TABLE shared_ranges; DROP INDEX entries_by_hash; DROP INDEX messages_by_hash;
    ALTER TABLE entries DROP COLUMN hash; ALTER TABLE messages DROP COLUMN hash;
    PRAGMA user_version = 1; VACUUM";

/// The first transcript and its forks, each of which was resumed and worked in.
fn chain(sandbox: &Sandbox, sample: &str) -> Vec<String> {
    let mut paths = vec![install(sandbox, sample)];
    for round in 1..=FORKS {
        let path = paths.last().unwrap();
        let reply = format!("Reply {round}. {}", filler(10_000)).replace('\n', " ");
        append(path, &exchange(path, &format!("Request {round}."), 20_000 + round).replace("Noted.", &reply));
        let fork =
            sandbox.json(&["compact", path, "--keep-recent-tokens", "0", "--max-summary-tokens", "300", "--fork"]);
        paths.push(fork["path"].as_str().unwrap().to_owned());
    }
    paths
}

fn store_bytes(sandbox: &Sandbox) -> u64 {
    database(sandbox).metadata().unwrap().len()
}

fn transcript_bytes(paths: &[String]) -> u64 {
    paths.iter().map(|path| std::fs::metadata(path).unwrap().len()).sum()
}

/// What each id recalls in each of these files.
fn recalled(sandbox: &Sandbox, paths: &[&String]) -> Vec<Value> {
    let mut server = sandbox.server();
    let mut hits = Vec::new();
    for path in paths {
        let name = server.request("conversation/import", json!({"path": path, "follow": true}))["conversation"].take();
        for id in 1..40 {
            let request = server.send("conversation/recall", json!({"conversation": name, "id": format!("m{id}")}));
            hits.push(server.response(request)["result"].take());
        }
    }
    server.stop();
    hits
}

#[test]
fn the_store_grows_with_the_transcripts_and_not_with_the_number_of_forks() {
    for sample in ["claude-parallel", "codex-parallel"] {
        let sandbox = Sandbox::new();
        let paths = chain(&sandbox, sample);
        assert!(store_bytes(&sandbox) < transcript_bytes(&paths) * 3 / 2, "{sample}: {}", store_bytes(&sandbox));
        assert!(sandbox.text(&["recall", paths.last().unwrap(), "Reply 1."]).contains("Reply 1."));
    }
}

#[test]
fn a_store_of_version_1_shrinks_and_recalls_the_same_even_if_the_migration_is_killed() {
    let sandbox = Sandbox::new();
    let paths = chain(&sandbox, "pi-tree");
    let compared = [&paths[3], paths.last().unwrap()];
    execute(&sandbox, BACK_TO_VERSION_1);
    let (version_1, before) = (std::fs::read(database(&sandbox)).unwrap(), recalled(&sandbox, &compared));
    assert!(store_bytes(&sandbox) > transcript_bytes(&paths) * 3);
    assert!(before.iter().filter(|hit| hit.to_string().contains("Reply ")).count() as u64 >= FORKS + 3);

    for seed in stress::seeds(4) {
        std::fs::write(database(&sandbox), &version_1).unwrap();
        let mut killed = sandbox.server();
        killed.send("conversation/append", json!({"messages": [user("Something new.")]}));
        std::thread::sleep(Duration::from_millis(fastrand::Rng::with_seed(seed).u64(0..120)));
        killed.kill();
        let mut next = sandbox.server();
        next.append(&[user("More.")]);
        next.stop();
        assert!(store_bytes(&sandbox) < transcript_bytes(&paths) * 3 / 2, "seed {seed}: {}", store_bytes(&sandbox));
        assert!(recalled(&sandbox, &compared) == before, "seed {seed}");
    }
}
