use serde_json::json;

use super::*;
use crate::support::messages::read;
use crate::support::tokens;

fn note() -> String {
    reply("Written ahead of time.")
}

/// A conversation at about 78% of its window, whose first pass has been asked for.
fn near_threshold(sandbox: &Sandbox, model: &ModelServer) -> Client {
    let mut client = connect(sandbox, model, json!({"twoPassEnabled": true, "keepRecentTokens": 4_000}));
    client.update(json!({"contextWindow": 40_000}));
    assert_eq!(client.append(&[read(0, 300), turns(0..28)].concat())["usage"]["level"], "ok");
    assert_eq!(client.append(&turns(28..31))["usage"]["level"], "warning");
    model.wait_for_requests(1);
    client
}

fn run(client: &mut Client) -> Value {
    client.request("compaction/run", json!({}))
}

#[test]
fn the_second_pass_reads_note1_and_only_what_came_after_it() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([Answer::Text(note()), good()]));
    let mut client = near_threshold(&sandbox, &model);
    status(&mut client, "prefire", "started");
    status(&mut client, "prefire", "finished");
    assert_eq!(client.messages(), [read(0, 300), turns(0..31)].concat());
    assert_eq!(client.request("compaction/microcompact", json!({"ageSecs": 0}))["status"], "compacted");

    client.append(&turns(31..35));
    let context = client.context()["messages"].take();
    assert_holds(&context[0], STORY);
    let [first, second] = &model.prompts()[..] else { panic!("not two requests") };
    assert!(second.contains("Written ahead of time."));
    let tail = json!(context.as_array().unwrap()[1..]).to_string();
    assert_eq!([marks(first), marks(second), marks(&tail)].concat(), (0..35).collect::<Vec<_>>());
}

#[test]
fn a_compaction_waits_for_the_running_first_pass() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([Answer::Held(note()), good()]));
    let mut client = near_threshold(&sandbox, &model);
    let run = client.send("compaction/run", json!({"workDoneToken": "bar"}));
    client.notification("$/progress", |progress| progress["value"]["message"] == "Waiting for the first pass");
    model.release();
    assert_eq!(client.result(run)["passes"], 2);
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn nothing_runs_ahead_of_time_unless_it_is_switched_on() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([good()]));
    let mut client = connect(&sandbox, &model, json!({}));
    client.update(json!({"contextWindow": 40_000}));
    assert_eq!(client.append(&turns(0..31))["usage"]["level"], "warning");
    assert_eq!(run(&mut client)["passes"], 1);
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_failed_first_pass_means_a_single_pass_and_is_not_repeated_at_once() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([refusal(400, "no"), good()]));
    let mut client = near_threshold(&sandbox, &model);
    assert_holds(&status(&mut client, "prefire", "failed")["message"], "HTTP 400");
    client.append(&turns(31..32));
    let outcome = run(&mut client);
    assert_eq!(json!([outcome["summarizer"], outcome["passes"]]), json!(["model", 1]));
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_failed_first_pass_is_tried_again_when_the_context_has_grown() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([refusal(400, "no"), good()]));
    let mut client = near_threshold(&sandbox, &model);
    status(&mut client, "prefire", "failed");
    client.append(&[assistant(&filler(2_100))]);
    status(&mut client, "prefire", "finished");
    assert_eq!(run(&mut client)["passes"], 2);
}

#[test]
fn a_rewind_into_note1_voids_it() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([Answer::Text(note()), good()]));
    let mut client = near_threshold(&sandbox, &model);
    status(&mut client, "prefire", "finished");
    let edited = [read(0, 300), turns(0..5), turns(105..131)].concat();
    client.request("conversation/sync", json!({"conversation": "default", "messages": edited}));
    assert_eq!(run(&mut client)["passes"], 1);
    assert!(!model.prompts()[1].contains("ahead of time"));
}

#[test]
fn another_model_does_not_inherit_note1() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([Answer::Text(note()), good()]));
    let mut client = near_threshold(&sandbox, &model);
    status(&mut client, "prefire", "finished");
    client.notify("workspace/didChangeConfiguration", json!({"settings": {"compaction": {"compactModel": "other"}}}));
    run(&mut client);
    assert!(!model.prompts().concat().contains("ahead of time"));
}

#[test]
fn deleting_the_conversation_ends_its_first_pass() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([Answer::Silence]));
    let mut client = near_threshold(&sandbox, &model);
    client.request("conversation/delete", json!({}));
    status(&mut client, "prefire", "cancelled");
    model.wait_for_hang_up();
}

/// What the model reads at the threshold of a default window.
fn at_threshold(two_pass: bool) -> u64 {
    // As long as NOTE1 may be.
    let story: String = (0..2_300).map(|number| format!("item{number} ")).collect();
    let model = ModelServer::answering([Answer::Text(reply(&story))]);
    let sandbox = Sandbox::new();
    let mut client = connect(&sandbox, &model, json!({"twoPassEnabled": two_pass}));
    assert_eq!(client.append(&turns(0..152))["usage"]["level"], "warning");
    if two_pass {
        status(&mut client, "prefire", "finished");
    }
    let earlier = model.requests().len();
    client.append(&turns(152..172));
    assert_eq!(client.context()["usage"]["compactions"], 1);
    tokens(&model.prompts()[earlier..].concat())
}

#[test]
fn with_two_passes_the_model_reads_a_fraction_at_the_threshold() {
    let [one, two] = [false, true].map(at_threshold);
    assert!(two * 100 <= one * 35, "{two} of {one} tokens");
}
