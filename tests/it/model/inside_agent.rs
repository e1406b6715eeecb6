//! A model's part in a compaction that a running agent carries out.

use serde_json::json;

use super::*;
use crate::support::hooks::{append_tool_round, compact_in_agent, hook};
use crate::support::messages::filler;
use crate::support::transcripts::install_long;

fn configure(sandbox: &Sandbox, model: &ModelServer, more: &str) {
    let provider = format!("provider = {{api = \"openai\", baseUrl = {}}}", model.provider("openai")["baseUrl"]);
    sandbox.write("data/config.toml", format!("{provider}\ncompactModel = \"any\"\n{more}"));
}

#[test]
fn the_provider_and_the_memory_flush_apply_and_the_model_is_not_shown_the_pins_again() {
    let model = ModelServer::start(|request| match request.prompt.contains("<notes>") {
        true => Answer::Text("<notes>\n- Pears ripen late.\n</notes>".to_owned()),
        false => Answer::Text(reply("The orchard was walked.")),
    });
    let sandbox = Sandbox::new();
    configure(&sandbox, &model, "memoryFlushEnabled = true");
    let path = install_long(&sandbox, "pi-tree");
    sandbox.text(&["pin", &path, "--text", "Keep the gate shut."]);
    assert_holds(&compact_in_agent(&sandbox, &path)["summary"], "The orchard was walked.");
    assert!(sandbox.text(&["memory"]).contains("Pears ripen late."));

    append_tool_round(&path, "north", &filler(30_000), true);
    compact_in_agent(&sandbox, &path);
    let prompt = model.prompts().pop().unwrap();
    assert!(prompt.contains("The orchard was walked.") && !prompt.contains("Keep the gate shut."));
    assert!(hook(&sandbox, &path, "status", json!({}))["compactionTimeoutSecs"].as_u64() > Some(300));
}

#[test]
fn the_agents_own_model_is_asked_in_place_of_the_provider_and_may_fail() {
    let model = ModelServer::answering([good()]);
    let sandbox = Sandbox::new();
    configure(&sandbox, &model, "agentModelWritesSummary = true");
    let path = install_long(&sandbox, "pi-tree");
    let asked = hook(&sandbox, &path, "compact", json!({"trigger": "manual", "instructions": "Stress the pears."}));
    assert_eq!(asked["status"], "askModel");
    assert_holds(&asked["prompt"], "Stress the pears.");

    let written = hook(&sandbox, &path, "compact", json!({"trigger": "manual", "modelReply": reply("Its own story.")}));
    assert_holds(&written["summary"], "Its own story.");
    assert_holds(&written["summary"], "Count the trees.");
    for (field, answer, words) in [("modelReply", "No.", "nine sections"), ("modelError", "Overloaded", "Overloaded")] {
        let fallback = hook(&sandbox, &path, "compact", json!({"trigger": "manual", field: answer}));
        assert_holds(&fallback["warnings"][0], words);
        assert_holds(&fallback["summary"], "Count the trees.");
    }
    assert!(model.requests().is_empty());
}
