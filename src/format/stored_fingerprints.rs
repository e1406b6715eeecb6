//! Stores hold fingerprints, so a message must keep the one that format version 1 gave it. Each
//! line of the fixture is a message with the value that such a store holds for it.

use serde::Deserialize;
use serde_json::Value;

use super::{Fingerprint, Format, Message};

#[derive(Deserialize)]
struct Case {
    format: Format,
    message: Value,
    fingerprint: Fingerprint,
}

#[test]
fn every_message_keeps_its_stored_fingerprint() {
    for line in include_str!("stored_fingerprints.jsonl").lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let message = Message::new(case.format, &case.message).unwrap();
        assert_eq!(message.fingerprint(), case.fingerprint, "{line}");
    }
}
