//! Summaries that a model writes, against a scripted server.

mod concurrency;
mod editor;
mod failures;
mod inside_agent;
mod memory;
mod network;
mod pieces;
mod prompt;
mod providers;
mod replies;
mod server;
mod two_pass;

use serde_json::{Value, json};

use crate::support::messages::{assistant, filler, user};
use crate::support::{Client, Sandbox, section};
use server::{Answer, ModelServer, Received};

const APIS: [&str; 4] = ["openai", "anthropic", "gemini", "ollama"];
const STORY: &str = "The lexer now reads 한글 and 🎉.";

/// What the model wrote under Problem Solving, without the facts that code adds below it.
fn story(outcome: &Value) -> String {
    section(&outcome["summary"], 5).split("\n\nFrom the log:\n").next().unwrap().to_owned()
}

/// A good reply, with `story` under Problem Solving.
fn reply(story: &str) -> String {
    format!(
        "<analysis>Private musings.</analysis>\n<summary>\n## 1. Primary Request and Intent\nA parser.\n\
         ## 2. Key Technical Concepts\nPratt parsing.\n## 3. Files and Code Sections\nThe lexer matters most.\n\
         ## 4. Errors and Fixes\nNone.\n## 5. Problem Solving\n{story}\n## 6. All User Messages\n\
         ## 7. Pending Tasks\nNone.\n## 8. Current Work\nThe lexer.\n## 9. Optional Next Step\nNone.\n</summary>"
    )
}

fn good() -> Answer {
    Answer::Text(reply(STORY))
}

fn held() -> Answer {
    Answer::Held(reply(STORY))
}

/// An error that permits another attempt at once.
fn refusal(status: u16, message: &str) -> Answer {
    Answer::Status(status, "retry-after: 0\r\n".into(), json!({"error": {"message": message}}).to_string())
}

/// Turns of about 1,000 tokens, each with a mark of its own such as `step-7;`.
fn turns(numbers: std::ops::Range<usize>) -> Vec<Value> {
    let turn = |number| [user(&format!("Do task {number}.")), assistant(&format!("step-{number}; {}", filler(980)))];
    numbers.flat_map(turn).collect()
}

/// The numbers of the turns that `text` shows.
fn marks(text: &str) -> Vec<usize> {
    text.split("step-").skip(1).filter_map(|rest| rest.split_once(';')?.0.parse().ok()).collect()
}

/// A server whose provider is `model`, with `settings` on top.
fn connect(sandbox: &Sandbox, model: &ModelServer, mut settings: Value) -> Client {
    let fields = settings.as_object_mut().unwrap();
    fields.entry("provider").or_insert(model.provider("openai"));
    fields.entry("compactModel").or_insert("writer".into());
    sandbox.server_with(settings)
}

/// The same, with three turns in the conversation.
fn talking(sandbox: &Sandbox, model: &ModelServer, settings: Value) -> Client {
    let mut client = connect(sandbox, model, settings);
    client.append(&turns(0..3));
    client
}

fn start_run(client: &mut Client) -> u64 {
    client.send("compaction/run", json!({"keepRecentTokens": 0}))
}

/// Waits for that status, and returns it.
fn status(client: &mut Client, kind: &str, state: &str) -> Value {
    client.notification("compaction/status", |status| status["kind"] == kind && status["state"] == state)
}

#[track_caller]
fn assert_holds(text: &Value, part: &str) {
    let text = text.as_str().map_or_else(|| text.to_string(), str::to_owned);
    assert!(text.contains(part), "{part:?} is not in {text}");
}

/// Runs each case on its own thread, since many of them wait.
fn each<T: Send>(cases: impl IntoIterator<Item = T>, check: impl Fn(T) + Sync) {
    let check = &check;
    std::thread::scope(|scope| {
        for case in cases {
            scope.spawn(move || check(case));
        }
    });
}

/// Compacts `count` conversations of `messages` at once in one server. The script is told which one
/// a request is for. Returns each outcome with the requests that it took.
fn side_by_side(
    api: &str,
    count: usize,
    messages: &[Value],
    script: impl Fn(usize, &Received) -> Answer + Send + Sync + 'static,
) -> Vec<(Value, Vec<Received>)> {
    let case_of = |request: &Received| request.prompt.split('§').nth(1).unwrap().parse::<usize>().unwrap();
    let (sandbox, model) = (Sandbox::new(), ModelServer::start(move |request| script(case_of(request), request)));
    let mut client = connect(&sandbox, &model, json!({"provider": model.provider(api)}));
    let start = |case: usize| {
        let name = format!("§{case}§");
        client.request("conversation/append", json!({"conversation": name, "messages": messages}));
        client.send("compaction/run", json!({"conversation": name, "keepRecentTokens": 0, "instructions": name}))
    };
    let runs: Vec<u64> = (0..count).map(start).collect();
    let requests = |case| model.requests().into_iter().filter(|request| case_of(request) == case).collect();
    runs.into_iter().enumerate().map(|(case, run)| (client.result(run), requests(case))).collect()
}

/// Gives each conversation one of the answers, again and again. All must end in the labelled fallback.
/// Returns each warning, and the number of attempts.
fn fallbacks(api: &str, answers: impl IntoIterator<Item = Answer>) -> Vec<(Value, usize)> {
    let answers: Vec<Answer> = answers.into_iter().collect();
    let results = side_by_side(api, answers.len(), &turns(0..3), move |case, _| answers[case].clone());
    let warning = |(mut outcome, requests): (Value, Vec<Received>)| {
        assert_eq!(json!([outcome["status"], outcome["summarizer"]]), json!(["compacted", "builtin"]));
        assert_holds(&outcome["warnings"][0], "The built-in summary was used instead.");
        assert_holds(&outcome["summary"], "Do task 2.");
        (outcome["warnings"][0].take(), requests.len())
    };
    results.into_iter().map(warning).collect()
}
