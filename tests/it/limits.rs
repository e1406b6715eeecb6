//! The stated limits and other extremes, under a cap on memory and on processor time.

use std::io::{BufReader, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::messages::{Format, assistant, call, filler, system, user};
use crate::support::{Client, Sandbox, framed, number, read_frame};

/// The system ends a process that goes past either cap. Processor time does not grow on a busy
/// machine, and this much is for a debug build: it tells work that is linear from work that is not.
fn capped(sandbox: &Sandbox, megabytes: u64) -> Command {
    let mut command = sandbox.command_after(&format!("ulimit -d {} && ulimit -t 60", megabytes << 10));
    // The cap would count address space that the allocator reserves and never touches.
    command.env("MIMALLOC_ARENA_RESERVE", "0");
    command
}

fn capped_server(sandbox: &Sandbox, megabytes: u64) -> Client {
    let mut server = Client::spawn(capped(sandbox, megabytes));
    server.initialize(&sandbox.project(), json!({}));
    server
}

#[track_caller]
fn assert_too_large(error: &Value, limit: &str) {
    assert!(error["data"]["kind"] == "tooLarge" && error["message"].as_str().unwrap().contains(limit), "{error}");
}

#[track_caller]
fn assert_refused(output: &Output, limit: &str) {
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains(limit), "{output:?}");
}

fn padded(start: &str, end: &str, length: usize) -> Vec<u8> {
    [start, &" ".repeat(length - start.len() - end.len()), end].concat().into()
}

#[test]
fn a_frame_of_128_mib_is_taken() {
    let sandbox = Sandbox::new();
    let mut server = capped_server(&sandbox, 200);
    server.send_frame(&padded(r#"{"id":"full","#, r#""method":"conversation/usage"}"#, 128 << 20));
    assert!(server.response("full")["result"].is_object());
}

#[test]
fn a_larger_frame_is_refused_by_its_id_without_being_held() {
    let sandbox = Sandbox::new();
    let mut server = capped_server(&sandbox, 50);
    for (start, end) in [
        (r#"{"id":"large","method":"conversation/pin","params":{"id":1,"text":""#, r#""}}"#),
        (r#"{"method":"conversation/pin","params":{"text":""#, r#"","id":1},"id":"large","jsonrpc":"2.0"}"#),
    ] {
        server.send_frame(&padded(start, end, (128 << 20) + 1));
        assert_too_large(&server.response("large")["error"], "128 MiB");
        assert_eq!(server.usage()["usedTokens"], 0);
    }
}

#[test]
fn nesting_of_100_levels_is_kept_and_more_is_refused() {
    let sandbox = Sandbox::new();
    let nested =
        |levels| format!(r#"{{"role":"user","content":"Deep.","x":{}{}}}"#, "[".repeat(levels), "]".repeat(levels));
    let mut server = capped_server(&sandbox, 150);
    // The request, its params, the list and the message are four levels.
    let mut append = |levels: usize| {
        let params = format!(r#"{{"messages":[{}]}}"#, nested(levels - 4));
        server.send_frame(format!(r#"{{"params":{params},"method":"conversation/append","id":"deep"}}"#).as_bytes());
        server.response("deep")
    };
    assert!(append(100)["result"].is_object());
    for levels in [101, 1_000_000] {
        assert_too_large(&append(levels)["error"], "100 levels");
        let file = sandbox.write("deep.json", format!("[{}]", nested(levels - 1)));
        assert_refused(&capped(&sandbox, 150).args(["usage", &file]).output().unwrap(), "100 levels");
    }
    assert_eq!(sandbox.server().messages()[0].to_string(), nested(96));
}

#[test]
fn a_file_above_2_gib_is_refused_unread() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("huge.jsonl");
    std::fs::File::create(&path).unwrap().set_len((2 << 30) + 1).unwrap();
    assert_refused(&capped(&sandbox, 150).arg("usage").arg(&path).output().unwrap(), "2 GiB");
    assert_too_large(&capped_server(&sandbox, 150).error("conversation/import", json!({"path": path})), "2 GiB");
}

#[test]
fn a_line_of_10_mb_is_compacted() {
    let sandbox = Sandbox::new();
    let output = filler(2_100_000);
    let round = Format::Openai.round("", &[call(1, "bash", json!({"command": "cat log"}), &output)]);
    let lines = [vec![user("Read the log.")], round, vec![assistant("It is long.")]].concat();
    let file = sandbox.write("long.jsonl", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    let result = capped(&sandbox, 250).args(["compact", &file, "--json"]).output().unwrap();
    let outcome: Value = serde_json::from_slice(&result.stdout).unwrap_or_else(|_| panic!("{result:?}"));
    assert!(output.len() > 10_000_000 && number(&outcome["tokensBefore"]) > 2_000_000);
    assert!(number(&outcome["tokensAfter"]) < 7_000);
}

#[test]
fn a_megabyte_of_one_character_is_counted_summarised_and_recalled() {
    let sandbox = Sandbox::new();
    for (index, character) in [" ", "a", "\n", "<", "😀"].into_iter().enumerate() {
        println!("{character:?}");
        let (mut server, run) = (capped_server(&sandbox, 250), character.repeat(1_000_000 / character.len()));
        let failure = call(1, "bash", json!({"command": "make"}), &run).failing();
        let messages = match index % 2 {
            0 => [vec![user(&run)], Format::Anthropic.read(1, 500)].concat(),
            _ => [vec![user("Build.")], Format::Anthropic.round("", &[failure])].concat(),
        };
        server.request("conversation/delete", json!({}));
        server.update(json!({"autoCompact": false}));
        server.request("conversation/append", json!({"format": "anthropic", "messages": messages}));
        assert!(number(&server.compact()["tokensAfter"]) < 7_000);
        server.request("conversation/recall", json!({"query": character.repeat(3) + "x"}));
        server.request("compaction/undo", json!({}));
        assert!(server.messages() == messages);
    }
}

#[test]
fn thirty_thousand_system_messages_are_taken_in_one_batch() {
    let sandbox = Sandbox::new();
    let messages: Vec<Value> = (0..30_000).map(|number| system(&format!("Rule {number}."))).collect();
    assert_eq!(capped_server(&sandbox, 400).append(&messages)["ids"][29_999], "m30000");
}

#[test]
fn hundreds_of_open_conversations_fit_in_256_open_files() {
    let sandbox = Sandbox::new();
    let mut server = Client::spawn(sandbox.command_after("ulimit -n 256"));
    server.initialize(&sandbox.project(), json!({}));
    let append = |name: usize| json!({"conversation": name.to_string(), "messages": [user("Hello.")]});
    let ids: Vec<u64> = (0..600).map(|name| server.send("conversation/append", append(name))).collect();
    ids.into_iter().for_each(|id| drop(server.result(id)));
    assert_eq!(server.request("conversation/list", json!({}))["conversations"].as_array().unwrap().len(), 600);
}

fn frame(id: usize, method: &str, params: &Value) -> Vec<u8> {
    framed(json!({"id": id, "method": method, "params": params}).to_string().as_bytes())
}

/// A server whose context is 250 KB, and whose output nobody reads yet.
fn unread_server(sandbox: &Sandbox) -> Child {
    let mut server = capped(sandbox, 250).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let messages = json!({"messages": [user(&filler(50_000))]});
    let start = [frame(0, "initialize", &json!({})), frame(1, "conversation/append", &messages)].concat();
    server.stdin.as_mut().unwrap().write_all(&start).unwrap();
    server
}

#[test]
fn a_client_that_stops_reading_is_held_back_and_later_gets_every_reply() {
    let sandbox = Sandbox::new();
    let mut server = unread_server(&sandbox);
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let (progress, progressed) = mpsc::channel();
    // The replies to all of these would be four times the cap.
    let writer = std::thread::spawn(move || {
        let padding = json!({"padding": " ".repeat(16 << 10)});
        (2..4_000).find(|id| {
            input.write_all(&frame(*id, "conversation/context", &padding)).unwrap();
            progress.send(()).is_err()
        })
    });
    // On a slow machine this ends early, which makes the test weaker but not fail.
    while progressed.recv_timeout(Duration::from_secs(3)).is_ok() {}
    drop(progressed);
    let answered = std::iter::from_fn(|| read_frame(&mut output)).filter(|reply| reply["result"].is_object()).count();
    assert_eq!(answered, writer.join().unwrap().expect("the server took every request") + 1);
    assert!(server.wait().unwrap().success());
}

#[test]
fn the_server_ends_when_its_client_has_closed_the_output() {
    let sandbox = Sandbox::new();
    let mut server = unread_server(&sandbox);
    server.stdout = None;
    let mut input = server.stdin.take().unwrap();
    let refused = (2..100_000).any(|id| input.write_all(&frame(id, "conversation/usage", &json!({}))).is_err());
    assert!(refused && server.wait().unwrap().success());
}
