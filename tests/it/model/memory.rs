use std::path::PathBuf;

use serde_json::json;

use super::*;

const RULE: &str = "Never edit the generated files in proto/.";

/// Answers the memory turns with `lists` in turn, and each summary well.
fn remembering(lists: &'static [&'static str]) -> ModelServer {
    ModelServer::start(|request| match request.prompt.contains("<notes>") {
        true => Answer::Text(format!("<notes>\n{}\n</notes>", lists[request.number / 2])),
        false => good(),
    })
}

fn flushing() -> Value {
    json!({"memoryFlushEnabled": true})
}

fn memory(client: &mut Client) -> (PathBuf, String) {
    let memory = client.request("conversation/memory", json!({}));
    (memory["path"].as_str().unwrap().into(), memory["text"].as_str().unwrap().to_owned())
}

fn items(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix("- ")).collect()
}

#[test]
fn notes_are_added_without_repeats_to_a_private_file_in_the_data_folder() {
    let model = remembering(&["- Use tabs.\n- Use C++.", "- use  **tabs**\n- Do not use tabs.\n- Use C.", ""]);
    let sandbox = Sandbox::new();
    let mut client = connect(&sandbox, &model, flushing());
    for _ in 0..3 {
        client.append(&turns(0..3));
        let outcome = client.compact();
        assert_eq!(json!([outcome["memoryPath"], outcome["warnings"]]), json!([memory(&mut client).0, []]));
        status(&mut client, "memory", "started");
        status(&mut client, "memory", "finished");
    }
    let (path, text) = memory(&mut client);
    assert_eq!(items(&text), ["Use tabs.", "Use C++.", "Do not use tabs.", "Use C."]);
    assert!(model.prompts()[2].contains("> - Use tabs."), "the model is shown what is saved");
    assert!(path.starts_with(sandbox.data()) && sandbox.project().read_dir().unwrap().next().is_none());
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
}

#[test]
fn nothing_is_saved_unless_it_is_switched_on() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([good()]));
    let mut client = talking(&sandbox, &model, json!({}));
    assert!(client.compact().get("memoryPath").is_none());
    let (path, text) = memory(&mut client);
    assert!(text.is_empty() && !path.exists() && model.requests().len() == 1);
}

#[test]
fn other_conversations_of_the_workspace_recall_the_notes_and_other_workspaces_do_not() {
    let (sandbox, model) = (Sandbox::new(), remembering(&["- Deploys go through zeppelin.\n- Use tabs."]));
    let mut client = talking(&sandbox, &model, flushing());
    client.compact();
    let found = client.request("conversation/recall", json!({"conversation": "new", "query": "Zeppelin"}));
    assert_eq!(found["hits"], json!([{"id": "memory", "role": "memory", "text": "Deploys go through zeppelin."}]));
    assert_eq!(
        client.request("conversation/recall", json!({"id": "memory"}))["hits"][0]["text"],
        memory(&mut client).1
    );
    assert_eq!(
        client.request("conversation/memory", json!({"workspace": crate::support::uri(&sandbox.home())}))["text"],
        ""
    );
    assert!(sandbox.text(&["memory"]).contains("- Use tabs."));
}

#[test]
fn without_a_model_the_users_rules_are_saved_and_a_deleted_note_stays_deleted() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server_with(flushing());
    client.append(&[vec![user(RULE)], turns(0..3)].concat());
    client.compact();
    let (path, text) = memory(&mut client);
    assert!(text.contains(RULE), "{text}");
    std::fs::write(path, "").unwrap();
    client.append(&turns(3..6));
    client.compact();
    assert_eq!(memory(&mut client).1, "");
}

#[test]
fn a_file_as_its_user_saved_it_is_respected() {
    let (sandbox, model) = (Sandbox::new(), remembering(&["- Use tabs for all code.\n- Be brief."]));
    let mut client = talking(&sandbox, &model, flushing());
    let (path, edited) = (memory(&mut client).0, "\u{feff}* USE TABS\r\n  for all code\r\n\r\nMy own words");
    sandbox.write(path.to_str().unwrap(), edited);
    client.compact();
    let text = std::fs::read_to_string(path).unwrap();
    assert!(text.starts_with(&format!("{edited}\n")) && items(&text) == ["Be brief."], "{text}");
}

#[test]
fn a_memory_turn_that_fails_or_hangs_does_not_block_the_summary() {
    each([(refusal(400, "no"), 300), (Answer::Silence, 6)], |(answer, seconds)| {
        let (sandbox, model) = (Sandbox::new(), ModelServer::answering([answer, good()]));
        let mut client = talking(&sandbox, &model, json!({"memoryFlushEnabled": true, "wallClockBudgetSecs": seconds}));
        client.append(&[user(RULE), assistant("Agreed.")]);
        let outcome = client.compact();
        assert_eq!(outcome["summarizer"], "model");
        assert_eq!(outcome["warnings"], json!([status(&mut client, "memory", "failed")["message"]]));
        assert!(memory(&mut client).1.contains(RULE));
    });
}

#[test]
fn a_memory_file_that_cannot_be_written_does_not_block_the_summary() {
    let (sandbox, model) = (Sandbox::new(), remembering(&["- Use tabs."]));
    let mut client = talking(&sandbox, &model, flushing());
    sandbox.write("data/memory", "a file where the folder belongs");
    let outcome = client.compact();
    assert_holds(&outcome["warnings"], "No memory notes were saved");
    assert!(outcome["summarizer"] == "model" && outcome.get("memoryPath").is_none());
}

#[test]
fn the_memory_turn_comes_once_a_cycle() {
    let answers = [Answer::Text("<notes></notes>".into()), refusal(400, "no"), good()];
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering(answers));
    let mut client = talking(&sandbox, &model, json!({"memoryFlushEnabled": true, "fallbackToBuiltin": false}));
    client.error("compaction/run", json!({"keepRecentTokens": 0}));
    client.compact();
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn a_preview_saves_its_notes_only_when_it_is_applied() {
    let (sandbox, model) = (Sandbox::new(), remembering(&["- Use tabs."]));
    let mut client = talking(&sandbox, &model, flushing());
    let preview = client.request("compaction/run", json!({"keepRecentTokens": 0, "preview": true}));
    assert_eq!(memory(&mut client).1, "");
    client.request("compaction/apply", json!({"previewId": preview["previewId"]}));
    status(&mut client, "memory", "finished");
    assert_eq!(items(&memory(&mut client).1), ["Use tabs."]);
}

#[test]
fn the_command_line_saves_notes_where_it_reads_them_back() {
    let (sandbox, model) = (Sandbox::new(), remembering(&["- Use tabs."]));
    let file = sandbox.write("chat.json", json!(turns(0..3)).to_string());
    let provider = model.provider("openai").to_string();
    let outcome = sandbox.json(&[
        "compact",
        &file,
        "--keep-recent-tokens",
        "0",
        "--provider",
        &provider,
        "--memory-flush-enabled",
    ]);
    let memory = sandbox.json(&["memory"]);
    assert_eq!(memory["path"], outcome["memoryPath"]);
    assert_holds(&memory["text"], "- Use tabs.");
}
