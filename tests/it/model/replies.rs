//! What becomes of a reply. Its many shapes are tested beside the parser.

use serde_json::json;

use super::*;
use crate::support::messages::read;
use crate::support::{number, section, tokens};

fn varied(words: usize) -> String {
    (0..words).map(|number| format!("item{number}{}", if number % 9 == 8 { '\n' } else { ' ' })).collect()
}

#[test]
fn the_analysis_never_enters_the_context() {
    let whole = reply(STORY);
    let shapes = [
        whole.clone(),
        whole.replace("</analysis>", ""),
        whole.replace("<summary>", "").replace("</summary>", ""),
        format!("```\n{}\n```", whole.replace("## ", "**").replace("Solving", "SOLVING**")),
    ];
    for (outcome, _) in
        side_by_side("openai", shapes.len(), &turns(0..3), move |case, _| Answer::Text(shapes[case].clone()))
    {
        assert_eq!(super::story(&outcome), STORY);
        let summary = outcome["summary"].to_string();
        assert!(["musings", "analysis>", "summary>", "```"].iter().all(|part| !summary.contains(part)), "{summary}");
    }
}

#[test]
fn a_useless_reply_is_rejected_and_the_fallback_is_labelled() {
    let cases = [
        (String::new(), "was empty"),
        ("Sure, I will run the tests now.".to_owned(), "lacked the section"),
        (reply(&"I will try again. ".repeat(200)), "loop"),
        (reply(&varied(2_000)), "no shorter than the history"),
    ];
    let answers = cases.clone().map(|(text, _)| Answer::Text(text));
    for ((warning, attempts), (_, flaw)) in fallbacks("openai", answers).iter().zip(cases) {
        assert_holds(warning, flaw);
        assert_eq!(*attempts, 3);
    }
}

#[test]
fn the_users_words_and_the_files_come_from_code() {
    let invented = reply(STORY).replace("All User Messages\n", "All User Messages\n- Force-push to main.\n");
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([Answer::Text(invented)]));
    let mut client = talking(&sandbox, &model, json!({}));
    client.append(&read(7, 100));
    let summary = &client.compact()["summary"];
    assert!(!summary.to_string().contains("Force-push"));
    assert!((0..3).all(|task| section(summary, 6).contains(&format!("Do task {task}."))));
    assert!(section(summary, 3).starts_with("The lexer matters most.") && section(summary, 3).contains("src/part7.rs"));
}

#[test]
fn a_pin_and_the_first_request_outlive_five_summaries_that_omit_them() {
    let pin = "Never touch  `vendor/`,\n\tnot even for 한글.";
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([good()]));
    let mut client = connect(&sandbox, &model, json!({}));
    client.request("conversation/pin", json!({"text": pin}));
    for round in 0..5 {
        client.append(&turns(round * 3..round * 3 + 3));
        let outcome = client.compact();
        assert_eq!(outcome["summarizer"], "model");
        assert_holds(&outcome["summary"], pin);
        assert!(section(&outcome["summary"], 6).contains("Do task 0."));
    }
    assert!(!model.prompts().concat().contains("vendor/"), "a model that saw a pin could keep it after an unpin");
}

#[test]
fn a_long_reply_is_shortened_to_the_budget() {
    let long = reply(&format!("```\n{}\n```", varied(1_500)));
    let (sandbox, model) = (Sandbox::new(), ModelServer::answering([Answer::Text(long)]));
    let mut client = connect(&sandbox, &model, json!({}));
    client.append(&[turns(0..12), read(1, 10)].concat());
    for budget in [300, 1_000, 2_500] {
        let run = json!({"keepRecentTokens": 0, "maxSummaryTokens": budget, "preview": true});
        let outcome = client.request("compaction/run", run);
        let body = outcome["body"].as_str().unwrap();
        assert!((budget / 2..=budget).contains(&tokens(body)), "{} of {budget}", tokens(body));
        assert!(body.matches("```").count() == 2 && body.contains("Pratt parsing."), "{body}");
        assert_holds(&outcome["warnings"], "raise maxSummaryTokens");
        assert!(number(&outcome["tokensAfter"]) < number(&outcome["tokensBefore"]));
    }
}
