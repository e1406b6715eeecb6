//! The window and the threshold of agents' sessions.

use serde_json::{Value, json};

use super::sessions::{claude_code, claude_exchange, codex, codex_exchange, pi, pi_exchange, usage_of};
use crate::support::Sandbox;

const RELEASE: &str = "2.1.358";

fn limits(usage: &Value) -> Value {
    json!([usage["contextWindow"], usage["windowSource"], usage["thresholdPercent"]])
}

fn claude_usage(sandbox: &Sandbox, release: &str, prompts: &[(&str, u64)]) -> Value {
    let exchanges =
        prompts.iter().flat_map(|(model, prompt)| claude_exchange(model, "Go on.", &json!("Done."), *prompt, 2));
    usage_of(sandbox, &claude_code(sandbox, release, exchanges.collect()))
}

fn pi_usage(sandbox: &Sandbox, provider: &str, model: &str, prompt: u64) -> Value {
    usage_of(sandbox, &pi(sandbox, pi_exchange(provider, model, "Go on.", prompt)))
}

#[test]
fn a_hosts_model_gets_the_catalogues_window_in_every_spelling() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    for (model, window) in [
        ("claude-opus-4-7", 1_000_000),
        ("anthropic/claude-opus-4.8", 1_000_000),
        ("eu.anthropic.claude-haiku-4-5-20251001-v1:0", 200_000),
        ("claude-sonnet-4-5[1m]", 1_000_000),
        ("models/gemini-2.5-pro", 1_048_576),
        ("GPT-5-mini-2025-08-07", 272_000),
    ] {
        server.update(json!({"model": model}));
        assert_eq!(limits(&server.usage()), json!([window, "assumed", 85]), "{model}");
    }
}

#[test]
fn claude_codes_window_follows_the_model_and_its_own_release() {
    let sandbox = Sandbox::new();
    for (release, model, expected) in [
        (RELEASE, "claude-sonnet-5-6", json!([400_000, "assumed", 85])),
        (RELEASE, "claude-opus-4-8", json!([400_000, "assumed", 85])),
        ("2.1.210", "claude-opus-4-8", json!([1_000_000, "assumed", 85])),
        (RELEASE, "claude-opus-4-6", json!([200_000, "assumed", 81])),
        (RELEASE, "claude-opus-4-6[1m]", json!([1_000_000, "reported", 85])),
        (RELEASE, "gpt-4o", json!([128_000, "assumed", 72])),
    ] {
        assert_eq!(limits(&claude_usage(&sandbox, release, &[(model, 50_000)])), expected, "{model} in {release}");
    }
    assert_eq!(claude_usage(&sandbox, "2.1.210", &[("claude-opus-4-8", 195_000)])["percent"], 19);
}

#[test]
fn claude_codes_settings_move_the_window_and_the_threshold() {
    for (settings, model, expected) in [
        (r#"{"autoCompactWindow": 150000}"#, "claude-opus-5", json!([150_000, "reported", 76])),
        ("\u{feff}{\r\n\"autoCompactWindow\": 700000\r\n}", "claude-opus-5", json!([700_000, "reported", 85])),
        (r#"{"autoCompactWindow": 700000}"#, "claude-haiku-4-5", json!([200_000, "assumed", 81])),
        (r#"{"autoCompactEnabled": false}"#, "claude-opus-5", json!([1_000_000, "assumed", 85])),
        (r#"{"env": {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}}"#, "claude-opus-5", json!([200_000, "assumed", 81])),
        (r#"{"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}}"#, "claude-opus-5", json!([1_000_000, "assumed", 47])),
        (r#"{"env": {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": 110000}}"#, "house-model", json!([110_000, "reported", 68])),
        ("{broken", "claude-opus-5", json!([400_000, "assumed", 85])),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("home/.claude/settings.json", settings);
        assert_eq!(limits(&claude_usage(&sandbox, RELEASE, &[(model, 50_000)])), expected, "{settings}");
    }
}

#[test]
fn the_projects_settings_win_over_the_users_and_a_variable_over_both() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.claude/settings.json", r#"{"autoCompactWindow": 500000}"#);
    sandbox.write("project/.claude/settings.local.json", r#"{"autoCompactWindow": 600000}"#);
    assert_eq!(claude_usage(&sandbox, RELEASE, &[("claude-opus-5", 9000)])["contextWindow"], 600_000);
    let sandbox = sandbox.with_variable("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "300000");
    assert_eq!(claude_usage(&sandbox, RELEASE, &[("claude-opus-5", 9000)])["contextWindow"], 300_000);
}

#[test]
fn pis_own_files_win_over_its_list_and_its_list_over_the_catalogue() {
    let sandbox = Sandbox::new();
    assert_eq!(limits(&pi_usage(&sandbox, "openai", "gpt-5.4", 9000)), json!([272_000, "assumed", 85]));
    assert_eq!(pi_usage(&sandbox, "house", "claude-opus-4-7", 9000)["contextWindow"], 1_000_000);

    let downloaded = json!({"openai": {"models": [{"id": "gpt-5.4", "contextWindow": 500_000}]}});
    sandbox.write("home/.pi/agent/models-store.json", downloaded.to_string());
    assert_eq!(limits(&pi_usage(&sandbox, "openai", "gpt-5.4", 9000)), json!([500_000, "reported", 85]));

    let configured = r#"{"providers": { // pi allows comments.
        "openai": {"modelOverrides": {"gpt-5.4": {"contextWindow": 900000}}},
        "house": {"models": [{"id": "claude-opus-4-7"}, {"id": "tiny", "contextWindow": 32768},]}}}"#;
    sandbox.write("home/.pi/agent/models.json", configured);
    assert_eq!(pi_usage(&sandbox, "openai", "gpt-5.4", 9000)["contextWindow"], 900_000);
    assert_eq!(pi_usage(&sandbox, "house", "claude-opus-4-7", 108_800)["percent"], 85);
    assert_eq!(limits(&pi_usage(&sandbox, "house", "tiny", 9000)), json!([32_768, "reported", 48]));
}

#[test]
fn compaction_is_due_before_the_agent_compacts_by_itself() {
    let sandbox = Sandbox::new();
    assert_eq!(claude_usage(&sandbox, RELEASE, &[("claude-opus-4-6", 164_000)])["level"], "critical");

    let pi_threshold = |settings: Value| {
        sandbox.write("home/.pi/agent/settings.json", json!({"compaction": settings}).to_string());
        pi_usage(&sandbox, "anthropic", "claude-haiku-4-5", 9000)["thresholdPercent"].take()
    };
    assert_eq!(pi_threshold(json!({"reserveTokens": 60_000})), 68);
    assert_eq!(pi_threshold(json!({"modelOverrides": {"anthropic/claude-haiku-4-5": {"reserveTokens": 80_000}}})), 58);
    assert_eq!(pi_threshold(json!({"reserveTokens": 60_000, "enabled": false})), 85);

    let session = codex(&sandbox, codex_exchange("Go on.", 9000));
    assert_eq!(limits(&usage_of(&sandbox, &session)), json!([258_400, "reported", 85]));
    sandbox.write("home/.codex/config.toml", "model_auto_compact_token_limit = 129_200");
    assert_eq!(usage_of(&sandbox, &session)["thresholdPercent"], 48);
}

#[test]
fn a_window_that_the_user_sets_is_not_held_to_the_threshold_of_our_guess() {
    let sandbox = Sandbox::new();
    claude_usage(&sandbox, RELEASE, &[("claude-opus-4-6", 9000)]);
    let usage = sandbox.json(&["usage", "../session.jsonl", "--context-window", "1000000"]);
    assert_eq!(limits(&usage), json!([1_000_000, "set", 85]));
}

#[test]
fn a_prompt_above_a_guess_gives_the_smallest_size_that_fits() {
    let sandbox = Sandbox::new();
    let usage = pi_usage(&sandbox, "house", "unheard-of", 248_000);
    assert_eq!(json!([usage["contextWindow"], usage["percent"], usage["level"]]), json!([262_144, 94, "critical"]));
    assert_eq!(pi_usage(&sandbox, "openai", "gpt-5.4", 280_000)["contextWindow"], 400_000);
    let shrunk = [("claude-opus-4-6", 210_000), ("claude-opus-4-6", 40_000)];
    assert_eq!(claude_usage(&sandbox, RELEASE, &shrunk)["contextWindow"], 1_000_000);
}

#[test]
fn a_change_of_model_forgets_the_largest_prompt() {
    let sandbox = Sandbox::new();
    for earlier in ["claude-opus-4-6", "claude-sonnet-4-6[1m]"] {
        let prompts = [(earlier, 300_000), ("claude-sonnet-4-6", 170_000)];
        assert_eq!(claude_usage(&sandbox, RELEASE, &prompts)["contextWindow"], 200_000, "{earlier}");
    }
    let change = json!({"type": "model_change", "provider": "anthropic", "modelId": "claude-haiku-4-5"});
    let records = [pi_exchange("house", "unheard-of", "Go on.", 300_000), vec![change]].concat();
    assert_eq!(usage_of(&sandbox, &pi(&sandbox, records))["contextWindow"], 200_000);
}
