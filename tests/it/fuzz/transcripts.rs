use std::fs;

use serde_json::{Value, json};

use super::mutate::Mutator;
use super::{assert_no_panic, attempt, digest};
use crate::support::Sandbox;
use crate::support::messages::{Format, user};
use crate::support::stress::{Trace, seeds};

/// The records of each fixture, and of a list of messages.
fn valid_files() -> Vec<Value> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/transcripts");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let records = |text: String| text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).collect();
    let messages = [vec![user("Read it.")], Format::Anthropic.read(1, 400)].concat();
    let lists =
        [json!([{"system": "Be exact.", "model": "any", "messages": messages}]), json!([messages]), json!(messages)];
    paths.into_iter().map(|path| records(fs::read_to_string(path).unwrap())).chain(lists).collect()
}

fn mutated(mutator: &mut Mutator, records: &Value) -> Vec<u8> {
    let mut records = records.clone();
    for _ in 0..mutator.random.usize(1..4) {
        records = mutator.value(&records);
    }
    let mut lines: Vec<String> = records.as_array().unwrap().iter().map(|record| format!("{record}\n")).collect();
    let (one, other) = (mutator.random.usize(..lines.len()), mutator.random.usize(..lines.len()));
    match mutator.random.usize(..6) {
        0 => lines.swap(one, other),
        1 => lines[one] = lines[other].clone(),
        2 => return mutator.bytes(lines.concat().as_bytes()),
        _ => {}
    }
    lines.concat().into()
}

#[test]
fn mutated_transcripts_are_refused_or_can_be_compacted_and_forked() {
    let (sandbox, valid) = (Sandbox::new(), valid_files());
    let mut server = sandbox.server_with(json!({"autoCompact": false}));
    let mut mutator = Mutator::new(0, &valid);
    let (mut accepted, mut refused) = (0, 0);
    for seed in seeds(150) {
        let (name, follow) = (format!("seed {seed}"), seed % 2 == 0);
        let _trace = Trace(vec![name.clone()]);
        mutator.random.seed(seed);
        let bytes = mutated(&mut mutator, &valid[seed as usize % valid.len()]);
        // A followed file is first seen cut off somewhere.
        let seen = if follow { mutator.random.usize(bytes.len() / 2..=bytes.len()) } else { bytes.len() };
        let path = sandbox.write("file.jsonl", &bytes[..seen]);
        if attempt(&mut server, "conversation/import", &name, json!({"path": path, "follow": follow})).is_none() {
            refused += 1;
            continue;
        }
        accepted += 1;
        sandbox.write("file.jsonl", &bytes);
        digest(&mut server, &name);
        let fork = sandbox.path("fork.jsonl");
        if attempt(&mut server, "conversation/export", &name, json!({"path": fork})).is_some() {
            server.request("conversation/import", json!({"conversation": "fork", "path": fork}));
            server.request("conversation/delete", json!({"conversation": "fork"}));
            fs::remove_file(fork).unwrap();
        }
        if follow {
            // Our compactions now lie over a file that has shrunk, and then over none.
            sandbox.write("file.jsonl", &bytes[..mutator.random.usize(..=bytes.len())]);
            attempt(&mut server, "conversation/context", &name, json!({}));
            fs::remove_file(path).unwrap();
            attempt(&mut server, "conversation/context", &name, json!({}));
        }
        server.request("conversation/delete", json!({"conversation": name}));
        assert_no_panic(&server.log());
    }
    println!("{accepted} files accepted, {refused} refused");
    assert!(accepted > refused);
}
