use serde_json::json;

use super::*;
use crate::support::{number, tokens};

/// Summarises by listing every mark that it was shown, so a lost piece or earlier summary shows.
fn listing(request: &Received) -> Answer {
    Answer::Text(reply(&marks(&request.prompt).iter().map(|mark| format!("step-{mark}; ")).collect::<String>()))
}

fn size(request: &Received) -> u64 {
    tokens(&request.prompt) + request.body["max_tokens"].as_u64().unwrap_or(0)
}

#[track_caller]
fn assert_all_read(outcome: &Value, turns: usize) {
    assert_eq!(json!([outcome["summarizer"], outcome["passes"], outcome["warnings"]]), json!(["model", 1, []]));
    assert_eq!(marks(&super::story(outcome)), (0..turns).collect::<Vec<_>>());
}

#[test]
fn a_history_of_three_windows_is_read_whole_and_so_is_the_earlier_summary() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start(listing));
    let mut client = talking(&sandbox, &model, json!({"contextWindows": {"writer": 4_096}}));
    client.compact();
    client.append(&turns(3..16));
    assert_all_read(&client.compact(), 16);
    assert!(model.requests().iter().all(|request| size(request) <= 4_096));
}

#[test]
fn one_message_larger_than_the_window_is_read_whole() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start(listing));
    let mut client = connect(&sandbox, &model, json!({"contextWindows": {"writer": 4_096}}));
    let pasted: String = (0..12).map(|number| format!(" step-{number}; {}", "한국어문장".repeat(250))).collect();
    client.append(&[user(&pasted), assistant("Noted.")]);
    assert_all_read(&client.compact(), 12);
    assert!(model.requests().iter().all(|request| size(request) <= 4_096));
}

#[test]
fn each_way_of_saying_too_long_leads_to_pieces() {
    let cases = [
        (400, "prompt is too long: 14000 tokens > 6000 maximum", 1),
        (400, "This model's maximum context length is 6000 tokens. You asked for 9000 with max_tokens.", 1),
        (400, "The input token count (14000) exceeds the maximum number of tokens allowed (6000).", 1),
        (400, "request (14000 tokens) exceeds the available context size (6000 tokens)", 1),
        (400, "This model's maximum prompt length is 6000 but the request contains more.", 1),
        (429, "Request too large for it on tokens per min (TPM): Limit 6000, Requested 14000.", 1),
        (400, "prompt is too long: 250000 tokens > 200000 maximum", 6),
        (500, "Input is too long for requested model.", 3),
        (413, "", 3),
        (400, "Prompt exceeds max length", 3),
        (400, "Upstream request failed: decoded body exceeds 24000 bytes", 3),
        (400, "litellm.ContextWindowExceededError: Context Window exceeded for given call.", 3),
        (400, "Your input exceeds the context window of this model", 3),
        (400, "Input length (14000) exceeds model's maximum context length (6000).", 1),
        (400, "Input length 14000 exceeds the maximum allowed input length of 6,000 tokens.", 1),
        (400, "The input (14000 tokens) is longer than the model's context length (6000 tokens).", 1),
        (400, "The number of tokens to keep from the initial prompt is greater than the context length", 3),
        (400, "prompt token count of 14000 exceeds the limit of 6000", 1),
        (400, "invalid params, context window exceeds limit", 3),
        (400, "Your request exceeded model token limit: 6000 (requested: 14000)", 1),
        (400, "Prompt has 14,000 tokens, but the configured context size is 6,000 tokens", 1),
        (400, "Prompt contains 14000 tokens, too large for model with 6000 maximum context length", 1),
        (400, "Range of input length should be [1, 6000]", 1),
        (400, "prompt too long; exceeded max context length by 8000 tokens", 3),
        (400, "Please reduce the length of the messages or completion", 3),
        (400, "context_length_exceeded", 3),
        (400, "model_context_window_exceeded", 3),
        (400, "Too many tokens", 3),
        (400, "Token limit exceeded", 3),
    ];
    let fits = |request: &Received| size(request) <= 6_000;
    let script = move |case: usize, request: &Received| {
        if fits(request) { listing(request) } else { refusal(cases[case].0, cases[case].1) }
    };
    for ((outcome, requests), (_, message, most_refusals)) in
        side_by_side("openai", cases.len(), &turns(0..12), script).iter().zip(cases)
    {
        assert_all_read(outcome, 12);
        assert!(requests.iter().filter(|request| !fits(request)).count() <= most_refusals, "{message}");
    }
}

#[test]
fn a_prompt_that_ollama_cut_in_silence_is_sent_again_in_pieces() {
    each(
        [(4_096, 4_096), (4_096, 2_050), (8_192, 8_192), (9_000, 9_000), (9_216, 9_215)],
        |(window, read_when_cut)| {
            let model = ModelServer::start(move |request| match tokens(&request.prompt) > window {
                true => Answer::Truncated(reply("I saw only the end."), read_when_cut),
                false => listing(request),
            });
            let sandbox = Sandbox::new();
            let mut client = talking(&sandbox, &model, json!({"provider": model.provider("ollama")}));
            client.append(&turns(3..9));
            assert_all_read(&client.compact(), 9);
        },
    );
}

#[test]
fn a_reply_that_the_window_ended_leads_to_pieces() {
    let model = ModelServer::start(|request| {
        let chunk = json!({"choices": [{"delta": {}, "finish_reason": "model_context_window_exceeded"}]});
        let ended = Answer::Status(200, String::new(), format!("data: {chunk}\n\ndata: [DONE]\n\n"));
        if size(request) > 6_000 { ended } else { listing(request) }
    });
    let sandbox = Sandbox::new();
    let mut client = talking(&sandbox, &model, json!({}));
    client.append(&turns(3..9));
    assert_all_read(&client.compact(), 9);
}

#[test]
fn a_model_with_a_low_output_limit_is_asked_for_less() {
    let model = ModelServer::start(|request| match number(&request.body["max_tokens"]) > 4_096 {
        true => refusal(400, "max_tokens is too large. This model supports at most 4096 completion tokens."),
        false => listing(request),
    });
    let sandbox = Sandbox::new();
    assert_all_read(&talking(&sandbox, &model, json!({})).compact(), 3);
}

#[test]
fn a_window_that_holds_nothing_ends_in_the_fallback() {
    each([json!({}), json!({"contextWindows": {"writer": 1}})], |settings| {
        let (sandbox, model) = (Sandbox::new(), ModelServer::answering([refusal(413, "")]));
        assert_holds(&talking(&sandbox, &model, settings).compact()["warnings"], "window is too small");
        assert!(model.requests().len() < 10);
    });
}

#[test]
fn a_compaction_that_only_shortens_a_result_keeps_the_earlier_summary() {
    let (sandbox, model) = (Sandbox::new(), ModelServer::start(listing));
    let mut client = talking(&sandbox, &model, json!({"autoCompact": false}));
    client.update(json!({"contextWindow": 20_000}));
    let round = crate::support::messages::read(1, 25_000);
    client.append(&round[..1]);
    client.compact();
    client.append(&round[1..]);
    let outcome = client.request("compaction/run", json!({}));
    let told = marks(&section(&outcome["summary"], 5));
    assert!(outcome["summarizer"] == "model" && (0..3).all(|turn| told.contains(&turn)), "{outcome}");
    assert_holds(&outcome["warnings"], "were shortened");
}
