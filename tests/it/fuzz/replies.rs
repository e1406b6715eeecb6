use serde_json::json;

use super::assert_no_panic;
use super::mutate::Mutator;
use crate::support::messages::{assistant, filler, user};
use crate::support::stress::{Trace, seeds};
use crate::support::{Sandbox, section};

const HEADINGS: [&str; 9] = [
    "Primary Request and Intent",
    "Key Technical Concepts",
    "Files and Code Sections",
    "Errors and Fixes",
    "Problem Solving",
    "All User Messages",
    "Pending Tasks",
    "Current Work",
    "Optional Next Step",
];
const NOTES: &str = "<notes>\n- Ports are set in `config.rs`.\n- 테스트 first.\n</notes>";
/// They run side by side, since a rejected reply is asked for again only after a pause.
const CONVERSATIONS: usize = 40;

#[test]
fn mutated_replies_give_nine_sections_and_the_users_own_words() {
    let sections = HEADINGS.iter().zip(1..).map(|(name, n)| format!("{n}. {name}:\n- Point {n}, é.\n```\ncode\n```\n"));
    let valid = format!("<analysis>\nA review.\n</analysis>\n<summary>\n{}</summary>", sections.collect::<String>());
    let sandbox = Sandbox::new();
    let mut server = sandbox.server_with(json!({"provider": {"api": "editor"}, "memoryFlushEnabled": true}));
    let (mut replies, mut used) = (0, 0);
    for seed in seeds(2) {
        let (mut mutator, _trace) = (Mutator::new(seed, &[]), Trace(vec![format!("seed {seed}")]));
        let mut open = Vec::new();
        for index in 0..CONVERSATIONS {
            let messages = [user("Tidy the parser."), assistant(&filler(1_500))];
            let name = format!("{seed}-{index}");
            server.request("conversation/append", json!({"conversation": name, "messages": messages}));
            open.push(json!(server.send("compaction/run", json!({"conversation": name, "keepRecentTokens": 0}))));
        }
        while !open.is_empty() {
            let message = server.wait(|_| true);
            if message["method"] == "compaction/complete" {
                let wants_notes = message["params"]["prompt"].as_str().unwrap().contains("<notes>");
                server.answer(&message, json!({"text": mutator.text(if wants_notes { NOTES } else { &valid })}));
                replies += 1;
            } else if message.get("method").is_none() {
                open.retain(|id| *id != message["id"]);
                let outcome = &message["result"];
                let summary = outcome["summary"].as_str().unwrap_or_else(|| panic!("{message}"));
                for (name, number) in HEADINGS.iter().zip(1..) {
                    let heading = format!("## {number}. {name}");
                    assert_eq!(summary.lines().filter(|line| *line == heading).count(), 1, "{summary}");
                }
                assert!(section(&outcome["summary"], 6).contains("Tidy the parser."), "{summary}");
                used += usize::from(outcome["summarizer"] == "model");
            }
        }
        assert_no_panic(&server.log());
    }
    println!("{replies} replies, {used} used as summaries");
    assert!(used > 0);
}
