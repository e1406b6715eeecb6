use std::time::Duration;

use serde_json::json;

use super::*;

#[test]
fn a_passing_failure_gets_three_attempts_and_a_lasting_one_gets_one() {
    let body = |status, body: Value| Answer::Status(status, String::new(), body.to_string());
    let cases = [
        (refusal(408, "slow"), 3, "HTTP 408"),
        (refusal(429, "Too many tokens, your input token count is over the rate"), 3, "rate limit"),
        (refusal(500, "oops"), 3, "HTTP 500 (oops); try again later"),
        (refusal(500, "context deadline exceeded"), 3, "try again later"),
        (refusal(400, "ThrottlingException: Too many tokens, please wait"), 3, "rate limit"),
        (refusal(400, "Unsupported parameter: max_tokens"), 2, "Unsupported parameter"),
        (refusal(529, "Overloaded"), 3, "Overloaded"),
        (Answer::Status(502, "retry-after: 0\r\n".into(), "<html>Bad gateway</html>".into()), 3, "HTTP 502; try"),
        (Answer::Status(200, String::new(), "<html>Welcome</html>".into()), 3, "check `api` and baseUrl"),
        (refusal(401, "who?"), 1, "name its variable in apiKeyEnv"),
        (refusal(400, "API key not valid."), 1, "apiKeyEnv"),
        (refusal(404, "unknown"), 1, "check the model \"writer\""),
        (refusal(422, "bad field"), 1, "bad field"),
        (body(429, json!({"error": {"message": "No more", "code": "insufficient_quota"}})), 1, "credit"),
        (Answer::Status(429, "retry-after: 3600\r\n".into(), "{}".into()), 1, "rate limit"),
        (Answer::Status(503, "retry-after: Fri, 01 Jan 2100 00:00:00 GMT\r\n".into(), "{}".into()), 1, "HTTP 503"),
        (body(429, json!([{"error": {"message": "Quota", "details": [{"retryDelay": "900s"}]}}])), 1, "Quota"),
    ];
    for ((warning, requests), (_, attempts, advice)) in
        fallbacks("openai", cases.clone().map(|case| case.0)).iter().zip(cases)
    {
        assert_holds(warning, advice);
        assert_eq!(*requests, attempts, "{warning}");
    }
}

#[test]
fn a_stream_that_ends_badly_is_never_taken_for_a_summary() {
    each(APIS, |api| {
        let cases = [
            (Answer::CutOff(reply(STORY)), "cut off"),
            (Answer::Broken(reply(STORY)), "broke off"),
            (Answer::ErrorEvent("The runner died".into()), "The runner died"),
            (refusal(503, "Loading"), "HTTP 503 (Loading)"),
        ];
        for ((warning, _), (_, cause)) in fallbacks(api, cases.clone().map(|case| case.0)).iter().zip(cases) {
            assert_holds(warning, cause);
        }
    });
}

#[test]
fn a_later_attempt_succeeds_after_the_wait_that_was_asked_for() {
    let limited = Answer::Status(429, "retry-after: 1\r\n".into(), "{}".into());
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([limited, Answer::Text("No.".into()), good()]));
    let outcome = talking(&sandbox, &model, json!({})).compact();
    assert_eq!(json!([outcome["summarizer"], outcome["warnings"]]), json!(["model", []]));
    let requests = model.requests();
    assert!(requests[1].time - requests[0].time >= Duration::from_secs(1));
}

#[test]
fn a_reply_that_was_cut_off_gets_more_room() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([Answer::CutOff(String::new()), good()]));
    assert_eq!(talking(&sandbox, &model, json!({})).compact()["summarizer"], "model");
    let limits: Vec<_> = model.requests().iter().map(|request| request.body["max_tokens"].as_u64()).collect();
    assert!(limits[1] > limits[0], "{limits:?}");
}

#[test]
fn a_server_that_drops_the_connection_is_named() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let sandbox = Sandbox::new();
    let mut client =
        sandbox.server_with(json!({"provider": {"api": "openai", "baseUrl": format!("{origin}/v1?sig=x")}}));
    client.append(&turns(0..3));
    let warnings = &client.compact()["warnings"];
    assert_holds(warnings, &format!("The connection to {origin} failed"));
    assert!(!warnings.to_string().contains("sig=x"));
}

#[test]
fn a_stalled_stream_is_closed_and_asked_again() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([held(), good()]));
    assert_eq!(talking(&sandbox, &model, json!({"wallClockBudgetSecs": 8})).compact()["summarizer"], "model");
    model.wait_for_hang_up();
}

#[test]
fn the_deadline_ends_a_request_that_is_never_answered() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([Answer::Silence]));
    let outcome = talking(&sandbox, &model, json!({"wallClockBudgetSecs": 1})).compact();
    assert_eq!(outcome["summarizer"], "builtin");
    assert_holds(&outcome["warnings"], "raise wallClockBudgetSecs");
    model.wait_for_hang_up();
}

#[test]
fn without_the_fallback_a_failure_is_an_error_and_changes_nothing() {
    each([(refusal(401, "who?"), 300, "provider"), (Answer::Silence, 1, "timeout")], |(answer, seconds, kind)| {
        let (sandbox, model) = (Sandbox::new(), ModelServer::answering([answer]));
        let mut client = talking(&sandbox, &model, json!({"fallbackToBuiltin": false, "wallClockBudgetSecs": seconds}));
        let error = client.error("compaction/run", json!({"keepRecentTokens": 0}));
        assert_eq!(json!([error["code"], error["data"]["kind"]]), json!([-32803, kind]));
        assert_eq!(status(&mut client, "full", "failed")["message"], error["message"]);
        assert_eq!(client.messages(), turns(0..3));
    });
}

#[test]
fn a_failed_automatic_compaction_leaves_the_context_with_a_warning_and_does_not_loop() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([refusal(401, "who?")]));
    let mut client = connect(&sandbox, &model, json!({"fallbackToBuiltin": false}));
    client.update(json!({"contextWindow": 10_000}));
    client.append(&turns(0..9));
    for _ in 0..3 {
        let context = client.context();
        assert_eq!(context["messages"], json!(turns(0..9)));
        assert_holds(&context["warnings"], "apiKeyEnv");
    }
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn the_fallback_is_named_first_and_an_editors_stored_key_by_the_command_that_sets_it() {
    each(["wrong-key", "two words"], |key| {
        let sandbox = Sandbox::new().with_variable("COMPACTION_LS_VSCODE_KEY", key);
        let model = ModelServer::answering([refusal(401, "Incorrect key")]);
        let mut provider = model.provider("anthropic");
        provider["apiKeyEnv"] = "COMPACTION_LS_VSCODE_KEY".into();
        let outcome = talking(&sandbox, &model, json!({"provider": provider})).compact();
        let warning = outcome["warnings"][0].as_str().unwrap();
        assert!(warning.starts_with("The built-in summary was used instead."), "{warning}");
        assert!(warning.contains("Set API Key") && !warning.contains("COMPACTION_LS"), "{warning}");
    });
}

#[test]
fn an_error_that_echoes_the_key_or_the_conversation_is_not_passed_on() {
    let echoes = ["Incorrect key: plain-word".to_owned(), format!("Invalid input: {}", filler(30))];
    each(echoes, |echo| {
        let sandbox = Sandbox::new().with_variable("MY_KEY", "plain-word").with_variable("COMPACTION_LS_LOG", "trace");
        let model = ModelServer::answering([refusal(401, &echo)]);
        let mut provider = model.provider("anthropic");
        provider["apiKeyEnv"] = "MY_KEY".into();
        let mut client = talking(&sandbox, &model, json!({"provider": provider}));
        let told = format!("{} {}", client.compact()["warnings"], client.log());
        assert!(
            told.contains("check the key in MY_KEY") && !told.contains("plain-word") && !told.contains("fox"),
            "{told}"
        );
    });
}
