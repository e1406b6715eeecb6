//! What the mask catches in a whole text must not come out where that text is cut, split or reworded first.

#[expect(dead_code, reason = "the unit tests of the mask use the rest")]
#[path = "../../src/secrets/samples.rs"]
mod samples;

use serde_json::{Value, json};

use crate::support::messages::{Format, assistant, call, user};
use crate::support::{Client, Sandbox};
use samples::{Sample, samples};

/// With this seed every password is random, so no two samples share one.
const SEED: u64 = 5;

/// The samples that are masked as they stand. A pin of a model shows which those are.
fn caught_samples(client: &mut Client) -> Vec<Sample> {
    client.update(json!({"conversation": "pins", "contextWindow": 10_000_000}));
    for sample in samples(SEED) {
        client.request("conversation/pin", json!({"conversation": "pins", "text": sample.text, "byModel": true}));
    }
    let pins = client.update(json!({"conversation": "pins"}))["pins"].to_string();
    let caught: Vec<Sample> = samples(SEED).into_iter().filter(|sample| !sample.shows_in(&pins)).collect();
    assert!(caught.len() > 200, "{}", caught.len());
    caught
}

fn turn(place: &str, number: usize, text: &str) -> Vec<Value> {
    let tool = |name, arguments, output| Format::Openai.round("", &[call(number, name, arguments, output)]);
    let work = match place {
        "request" => return vec![user(&format!("Always use this. {text}\nNever lose it.")), assistant("Noted.")],
        "long request" => {
            return vec![user(&format!("{}\n{text}\nUse it.", "Then it failed. ".repeat(90))), assistant("Yes.")];
        }
        "reply" => vec![assistant(&format!("I set it up.\n\n{text}\n\nShall I go on?"))],
        "command" => tool("bash", json!({"command": text}), "error: refused\nExit code 1"),
        "output" => tool("bash", json!({"command": "make test"}), &format!("error: refused\n{text}\nExit code 1")),
        "file" => tool("write", json!({"path": format!("app{number}.cfg"), "content": text}), "Written."),
        _ => tool("TodoWrite", json!({"todos": [{"content": text, "status": "pending"}]}), "Saved."),
    };
    [vec![user("Go on.")], work].concat()
}

#[test]
fn a_secret_stays_out_of_the_summary_wherever_it_was_said() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server();
    let (samples, mut leaks) = (caught_samples(&mut client), Vec::new());
    for place in ["request", "long request", "reply", "command", "output", "file", "task"] {
        let mut quoted = 0;
        for (index, batch) in samples.chunks(16).enumerate() {
            let conversation = format!("{place} {index}");
            let turns = batch.iter().enumerate().flat_map(|(number, sample)| turn(place, number, &sample.text));
            // A compaction that would free nothing is skipped.
            let messages: Vec<Value> = Format::Openai.read("long", 3_000).into_iter().chain(turns).collect();
            client.request("conversation/append", json!({"conversation": conversation, "messages": messages}));
            let params = json!({"conversation": conversation, "keepRecentTokens": 0, "preview": true});
            let outcome = client.request("compaction/run", params).to_string();
            quoted += usize::from(outcome.contains("[redacted]"));
            leaks.extend(batch.iter().filter(|sample| sample.shows_in(&outcome)).map(|sample| (place, sample.form)));
        }
        assert!(quoted > 5, "{place}: {quoted}");
    }
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn a_title_is_masked_before_it_is_cut_and_recall_has_the_original() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server();
    let address = ["postgres://app:", "Tangerine-2031-and-some-more", "@db/shop"].concat();
    client.append(&[user(&format!("Please look at the slow queries of the shop in {address}"))]);
    let title = "Please look at the slow queries of the shop in postgres://app:[redacted]@db/shop";
    assert_eq!(client.usage()["title"], title);
    assert!(client.request("conversation/recall", json!({"id": "m1"})).to_string().contains(&address));
}
