//! A client may read its meter as soon as it has a reply.

use serde_json::json;

use crate::support::messages::user;
use crate::support::{Sandbox, number};

#[test]
fn a_reply_comes_after_the_notifications_that_its_request_caused() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.server();
    let (mut meter, mut removals) = (0, 0);
    // Requests that are sent together end while the server is busy with replies, which is when one could overtake.
    for round in 1..=100 {
        let mut unanswered: Vec<u64> =
            (0..10).map(|_| server.send("conversation/append", json!({"messages": [user("Go on.")]}))).collect();
        let delete = server.send("conversation/delete", json!({}));
        unanswered.push(delete);
        while !unanswered.is_empty() {
            let message = server.wait(|_| true);
            match message["method"].as_str() {
                Some("context/usage") => meter = number(&message["params"]["usedTokens"]),
                Some("conversation/removed") => removals += 1,
                _ if message["id"] == delete => assert_eq!(removals, round),
                _ => assert!(meter >= number(&message["result"]["usage"]["usedTokens"]), "{meter} at {message}"),
            }
            unanswered.retain(|id| message["id"] != *id);
        }
        meter = 0;
    }
}
