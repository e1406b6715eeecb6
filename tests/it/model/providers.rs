use serde_json::json;

use super::*;
use crate::support::{corpus, number};

const KEY: &str = "a key-of-no-known-shape\n";
const USUAL_VARIABLES: [&str; 4] = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OLLAMA_API_KEY"];

#[test]
fn each_api_gets_its_own_request_and_its_stream_is_read() {
    let cases = [
        ("openai", "/v1/chat/completions", "authorization", "Bearer k-1", "/max_tokens"),
        ("anthropic", "/v1/messages", "x-api-key", "k-1", "/max_tokens"),
        (
            "gemini",
            "/v1beta/models/writer:streamGenerateContent?alt=sse",
            "x-goog-api-key",
            "k-1",
            "/generationConfig/maxOutputTokens",
        ),
        ("ollama", "/api/chat", "authorization", "Bearer k-1", "/options/num_predict"),
    ];
    each(cases, |(api, path, header, key, limit)| {
        let (sandbox, model) = (Sandbox::new().with_variable("MY_KEY", "k-1\r\n"), ModelServer::answering([good()]));
        let mut provider = model.provider(api);
        provider["apiKeyEnv"] = "MY_KEY".into();
        let outcome = talking(&sandbox, &model, json!({"provider": provider})).compact();
        assert_eq!(json!([outcome["summarizer"], outcome["passes"], outcome["warnings"]]), json!(["model", 1, []]));
        assert_eq!(super::story(&outcome), STORY);
        let [request] = &model.requests()[..] else { panic!("{api}: not one request") };
        assert_eq!((request.path.as_str(), request.headers[header].as_str()), (path, key));
        assert_eq!(request.headers.contains_key("anthropic-version"), api == "anthropic");
        assert!(number(request.body.pointer(limit).unwrap()) >= 6_000 && request.body.get("tools").is_none());
    });
}

#[test]
fn an_azure_deployment_gets_its_key_header_and_the_name_that_it_takes_for_the_output_limit() {
    let cases = [
        (
            "summaries",
            "max_tokens",
            "max_completion_tokens",
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        ),
        (
            "gpt-5-old",
            "max_completion_tokens",
            "max_tokens",
            "Unrecognized request argument supplied: max_completion_tokens",
        ),
    ];
    each(cases, |(deployment, refused, taken, message)| {
        let model = ModelServer::start(move |request| match request.body.get(refused) {
            Some(_) => refusal(400, message),
            None => good(),
        });
        let sandbox = Sandbox::new().with_variable("MY_KEY", "k-1");
        let base = format!("{}/openai/deployments/{deployment}?api-version=2025-04-01", model.origin);
        let provider = json!({"api": "openai", "baseUrl": base, "apiKeyEnv": "MY_KEY"});
        let outcome = talking(&sandbox, &model, json!({"provider": provider, "compactModel": deployment})).compact();
        assert_eq!(outcome["summarizer"], "model", "{}", outcome["warnings"]);
        let [first, second] = &model.requests()[..] else { panic!("not two requests") };
        assert_eq!((&second.body[taken], second.headers["api-key"].as_str()), (&first.body[refused], "k-1"));
    });
}

#[test]
fn a_finished_stream_counts_without_its_last_marker() {
    let chunk = json!({"choices": [{"delta": {"content": reply(STORY)}, "finish_reason": "stop"}]});
    let model = ModelServer::answering([Answer::Status(200, String::new(), format!(": waiting\n\ndata: {chunk}\n\n"))]);
    assert_eq!(talking(&Sandbox::new(), &model, json!({})).compact()["summarizer"], "model");
}

#[test]
fn no_key_is_sent_unless_api_key_env_names_one() {
    each(APIS, |api| {
        let sandbox = USUAL_VARIABLES.iter().fold(Sandbox::new(), |sandbox, name| sandbox.with_variable(name, "usual"));
        let model = ModelServer::answering([good()]);
        talking(&sandbox, &model, json!({"provider": model.provider(api)})).compact();
        let headers = &model.requests()[0].headers;
        assert!(!headers.keys().any(|name| name.contains("key") || name == "authorization"), "{headers:?}");
    });
}

#[test]
fn a_key_that_is_missing_or_malformed_is_named_and_nothing_is_sent() {
    each([("UNSET", "is not set"), ("SPACED", "characters that no key has")], |(variable, problem)| {
        let (sandbox, model) = (Sandbox::new().with_variable("SPACED", KEY), ModelServer::answering([good()]));
        let mut provider = model.provider("openai");
        provider["apiKeyEnv"] = variable.into();
        let warnings = &talking(&sandbox, &model, json!({"provider": provider})).compact()["warnings"];
        assert_holds(warnings, variable);
        assert_holds(warnings, problem);
        assert!(model.requests().is_empty() && !warnings.to_string().contains("known-shape"));
    });
}

#[test]
fn a_base_url_works_as_people_write_it() {
    let cases = [
        ("/api/v1/", "/api/v1/chat/completions"),
        ("/v1/chat/completions", "/v1/chat/completions"),
        ("/v1?api-version=2", "/v1/chat/completions?api-version=2"),
    ];
    each(cases, |(given, path)| {
        let (sandbox, model) = (Sandbox::new(), ModelServer::answering([good()]));
        let provider = json!({"api": "openai", "baseUrl": format!(" {}{given} ", model.origin), "apiKeyEnv": ""});
        talking(&sandbox, &model, json!({"provider": provider})).compact();
        assert_eq!(model.requests()[0].path, path);
    });
}

#[test]
fn a_bad_provider_setting_is_named_without_its_value() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server();
    for (provider, named) in [
        (json!({"api": "openai", "apiKeyEnv": "sk-hunter2"}), "not the key"),
        (json!({"api": "openai", "apiKey": "hunter2"}), "apiKeyEnv"),
        (json!({"api": "openai", "baseUrl": "localhost:8080/hunter2"}), "http or https"),
        (json!({"api": "openai", "baseUrl": "http://me:hunter2@127.0.0.1/v1"}), "password"),
    ] {
        client.notify("workspace/didChangeConfiguration", json!({"settings": {"compaction": {"provider": provider}}}));
        let shown = client.notification("window/showMessage", |_| true);
        assert_holds(&shown["message"], named);
        assert!(!shown.to_string().contains("hunter2"), "{shown}");
    }
}

#[test]
fn the_model_is_compact_model_or_else_the_conversations_own() {
    let cases = [
        ("openai", "mistral-medium", "big", "mistral-medium"),
        ("anthropic", "", "qwen3-max", "qwen3-max"),
        ("openai", "", "", "default"),
        ("openai", "ft:gpt-4.1:orchard::a1b2", "", "ft:gpt-4.1:orchard::a1b2"),
        ("anthropic", "team::writer", "", "team::writer"),
        ("ollama", "team::writer", "", "team::writer"),
    ];
    each(cases, |(api, compact_model, own, sent)| {
        let (sandbox, model) = (Sandbox::new(), ModelServer::answering([good()]));
        let mut client =
            talking(&sandbox, &model, json!({"compactModel": compact_model, "provider": model.provider(api)}));
        client.update(json!({"model": Some(own).filter(|own| !own.is_empty())}));
        client.compact();
        let body = &model.requests()[0].body;
        assert_eq!(json!([body["model"], body["reasoning_effort"]]), json!([sent, null]));
    });
}

#[test]
fn neither_a_redirect_nor_a_proxy_takes_a_local_request_elsewhere() {
    let elsewhere = ModelServer::answering([good()]);
    let location = format!("location: {}/v1/chat/completions\r\n", elsewhere.origin);
    let model = ModelServer::answering([Answer::Status(307, location, String::new())]);
    let sandbox = Sandbox::new().with_variable("HTTP_PROXY", &elsewhere.origin);
    assert_holds(&talking(&sandbox, &model, json!({})).compact()["warnings"], "final address in baseUrl");
    assert_eq!((model.requests().len(), elsewhere.requests().len()), (1, 0));
}

#[test]
fn the_command_line_compacts_in_one_pass_and_in_two() {
    let sandbox = Sandbox::new();
    compact_in_one_pass_and_in_two(&sandbox, &[sandbox.write("chat.json", json!(turns(0..12)).to_string())]);
}

#[test]
#[ignore = "needs real transcripts in COMPACTION_LS_CORPUS"]
fn the_command_line_compacts_real_transcripts_in_one_pass_and_in_two() {
    let real = ["pi-refactor.jsonl", "claude-code-compacted.jsonl", "codex-compacted.jsonl"].map(corpus);
    compact_in_one_pass_and_in_two(&Sandbox::new(), &real);
}

fn compact_in_one_pass_and_in_two(sandbox: &Sandbox, files: &[String]) {
    for file in files {
        for passes in [1, 2] {
            let model = ModelServer::answering([good()]);
            let (provider, two_pass) =
                (model.provider("anthropic").to_string(), format!("--two-pass-enabled={}", passes == 2));
            let outcome =
                sandbox.json(&["compact", file, "--keep-recent-tokens", "2000", "--provider", &provider, &two_pass]);
            assert_eq!(
                json!([outcome["summarizer"], outcome["passes"], outcome["warnings"]]),
                json!(["model", passes, []])
            );
            assert!(number(&outcome["tokensAfter"]) < number(&outcome["tokensBefore"]));
            let requests = model.requests().len();
            println!("{file}: {} to {} tokens in {requests} requests", outcome["tokensBefore"], outcome["tokensAfter"]);
            assert!(passes == 1 || model.prompts().last().unwrap().contains(STORY), "{file}");
        }
    }
}

#[test]
fn the_command_line_says_why_the_model_was_not_used() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([refusal(404, "no such model")]));
    let file = sandbox.write("chat.json", json!(turns(0..3)).to_string());
    let provider = model.provider("openai").to_string();
    let compact = ["compact", &file, "--keep-recent-tokens", "0", "--provider"];
    let fallback = sandbox.run(&[&compact[..], &[&provider]].concat());
    assert!(fallback.status.success() && String::from_utf8_lossy(&fallback.stderr).contains("no such model"));
    for (provider, cause) in [(provider.as_str(), "no such model"), ("editor", "only in an editor")] {
        assert!(sandbox.failure(&[&compact[..], &[provider, "--fallback-to-builtin=false"]].concat()).contains(cause));
    }
}
