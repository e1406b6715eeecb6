//! Processes that die at any moment, and processes that write at the same time.

use std::collections::BTreeMap;
use std::sync::Barrier;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::messages::{Format, call, filler, user};
use crate::support::stress::{Trace, seeds};
use crate::support::validity::assert_valid;
use crate::support::{Client, Sandbox};

const KILLS_OF_ONE_STORE: usize = 5;
const BATCH: usize = 3;

fn batch(tag: &str, random: &mut Rng) -> Vec<Value> {
    let output = format!("{tag} {}", filler(random.usize(..1_500)));
    [vec![user(&format!("Read {tag}."))], Format::Openai.round("", &[call(tag, "read", json!({"path": tag}), &output)])]
        .concat()
}

fn rewrite(random: &mut Rng) -> (&'static str, Value) {
    match random.usize(..3) {
        0 => ("compaction/microcompact", json!({"ageSecs": 0})),
        _ => ("compaction/run", json!({"keepRecentTokens": random.usize(..2_000)})),
    }
}

fn compaction_ids(server: &mut Client) -> Vec<Value> {
    let history = server.request("compaction/history", json!({}));
    history["compactions"].as_array().unwrap().iter().map(|record| record["id"].clone()).collect()
}

/// Undoes every compaction.
fn originals(server: &mut Client) -> Value {
    let first = compaction_ids(server).into_iter().next();
    server.request("compaction/undo", json!({"compactionId": first}));
    server.context()
}

/// Sends a burst of work and kills the server in the middle of it. Returns the messages that were
/// sent, and the results that came back.
fn interrupted_burst(mut server: Client, round: usize, random: &mut Rng) -> (Vec<Value>, Vec<Value>) {
    let (mut sent, mut ids) = (Vec::new(), Vec::new());
    for index in 0..16 {
        let messages = batch(&format!("part-{round}-{index}"), random);
        ids.push(server.send("conversation/append", json!({"messages": messages})));
        sent.extend(messages);
        if random.usize(..4) == 0 {
            let (method, params) = rewrite(random);
            ids.push(server.send(method, params));
        }
    }
    let awaited = random.usize(..ids.len());
    let mut replies: Vec<Value> = ids.get(awaited.wrapping_sub(1)).map(|id| server.response(*id)).into_iter().collect();
    std::thread::sleep(Duration::from_micros(random.u64(..4_000)));
    replies.extend(server.kill());
    let errors = replies.iter().filter_map(|reply| reply.get("error"));
    errors.for_each(|error| assert_eq!(error["data"]["kind"], "busy", "{error}"));
    (sent, replies.iter().filter_map(|reply| reply.get("result").cloned()).collect())
}

#[test]
fn what_was_acknowledged_survives_a_kill_and_nothing_is_half_stored() {
    let (mut kills, mut amid_appends, mut unacknowledged, mut messages, mut rewrites) = (0, 0, 0, 0, 0);
    for seed in seeds(2) {
        let (sandbox, mut random, _trace) = (Sandbox::new(), Rng::with_seed(seed), Trace(vec![format!("seed {seed}")]));
        let (mut server, mut stored) = (sandbox.server(), Vec::new());
        for round in 0..KILLS_OF_ONE_STORE {
            let (sent, results) = interrupted_burst(server, round, &mut random);
            server = sandbox.server();
            let context = server.context();
            assert_valid(Format::Openai, context["messages"].as_array().unwrap());
            let compactions = compaction_ids(&mut server);
            let acknowledged_rewrites = results.iter().filter_map(|result| result.get("compactionId"));
            acknowledged_rewrites.clone().for_each(|id| assert!(compactions.contains(id), "{id} is lost"));

            let mut is_stored = |count: &usize| {
                let id = server.send("conversation/recall", json!({"id": format!("m{}", stored.len() + count)}));
                server.response(id).get("result").is_some()
            };
            let survivors = (1..).take_while(&mut is_stored).count();
            let acknowledged = results.iter().filter(|result| result["ids"].is_array()).count() * BATCH;
            assert!(survivors >= acknowledged && survivors % BATCH == 0, "{survivors} of {acknowledged}");
            stored.extend_from_slice(&sent[..survivors]);
            kills += 1;
            amid_appends += usize::from(survivors < sent.len());
            unacknowledged += usize::from(survivors > acknowledged);
            (messages, rewrites) = (messages + acknowledged, rewrites + acknowledged_rewrites.count());
        }
        assert!(originals(&mut server)["messages"] == json!(stored), "the log differs from what was sent");
        server.stop();
        let database = rusqlite::Connection::open(sandbox.data().join("store.sqlite3")).unwrap();
        assert_eq!(database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
    }
    println!(
        "{kills} kills: {amid_appends} with appends outstanding, {unacknowledged} between a commit and its reply. \
         Acknowledged and found again: {messages} messages, {rewrites} compactions."
    );
}

/// Returns the messages by the numbers of their ids.
fn write_and_compact(mut server: Client, writer: u64, random: &mut Rng) -> Vec<(usize, Value)> {
    let mut written = Vec::new();
    for index in 0..25 {
        let messages = batch(&format!("part-{writer}-{index}"), random);
        let ids = server.append(&messages)["ids"].take();
        let numbers = ids.as_array().unwrap().iter().map(|id| id.as_str().unwrap()[1..].parse().unwrap());
        written.extend(numbers.zip(messages));
        if random.usize(..5) == 0 {
            let (method, params) = rewrite(random);
            let id = server.send(method, params);
            let error = server.response(id)["error"].take();
            assert!(error.is_null() || error["data"]["kind"] == "busy", "{error}");
            assert_valid(Format::Openai, &server.messages());
        }
    }
    server.stop();
    written
}

fn lose_and_double_nothing(processes: u64) {
    for seed in seeds(1) {
        let (sandbox, together) = (&Sandbox::new(), &Barrier::new(processes as usize));
        let written: Vec<_> = std::thread::scope(|scope| {
            let start = |writer| {
                let server = sandbox.server();
                scope.spawn(move || {
                    // They also race to create the store.
                    together.wait();
                    write_and_compact(server, writer, &mut Rng::with_seed(seed * processes + writer))
                })
            };
            let writers: Vec<_> = (0..processes).map(start).collect();
            writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
        });
        let by_id: BTreeMap<usize, Value> = written.iter().cloned().collect();
        assert!(by_id.keys().copied().eq(1..=written.len()), "seed {seed}: ids were skipped or given out twice");
        let expected: Value = by_id.into_values().collect();
        assert!(originals(&mut sandbox.server())["messages"] == expected, "seed {seed}");
    }
}

#[test]
fn two_processes_on_one_conversation_lose_and_double_nothing() {
    lose_and_double_nothing(2);
}

#[test]
fn four_processes_on_one_conversation_lose_and_double_nothing() {
    lose_and_double_nothing(4);
}

#[test]
fn a_compaction_is_exclusive_across_processes_until_its_process_dies() {
    let sandbox = Sandbox::new();
    let (mut dying, mut other) = (sandbox.server_with(json!({"provider": {"api": "editor"}})), sandbox.server());
    dying.append(&[vec![user("Read it.")], Format::Openai.read(1, 3_000)].concat());
    dying.send("compaction/run", json!({"keepRecentTokens": 0}));
    dying.wait(|message| message["method"] == "compaction/complete");
    assert_eq!(other.error("compaction/run", json!({}))["data"]["kind"], "busy");
    let waiting = other.send("conversation/context", json!({}));
    other.append(&[user("Meanwhile.")]);
    dying.kill();
    assert_eq!(other.result(waiting)["ids"], json!(["m1", "m2", "m3", "m4"]));
    other.compact();
}
