//! Finds the id of a request that cannot be parsed, so that its sender stops waiting.

use serde::Deserialize;
use tower_lsp::jsonrpc::Id;

/// The outermost `id` in a message, or in the start of one.
pub fn id(bytes: &[u8]) -> Id {
    let (mut depth, mut at, mut id) = (0_usize, 0, Id::Null);
    while let Some(byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => break,
            b'}' | b']' => depth -= 1,
            b'"' => {
                while let Some(byte) = bytes.get(at).filter(|byte| **byte != b'"') {
                    at += if *byte == b'\\' { 2 } else { 1 };
                }
                at += 1;
                let value =
                    bytes.get(at..).and_then(|rest| rest.trim_ascii_start().strip_prefix(b":")).filter(|_| depth == 1);
                match (bytes.get(start..at), value) {
                    (Some(b"\"id\""), Some(value)) => {
                        id = Id::deserialize(&mut serde_json::Deserializer::from_slice(value)).unwrap_or(Id::Null)
                    }
                    // The id of an answer is one of ours, and means nothing to the client.
                    (Some(b"\"result\"" | b"\"error\""), Some(_)) => return Id::Null,
                    _ => {}
                }
            }
            _ => {}
        }
    }
    id
}

/// The `id` that follows the params, given only the end of a message.
pub fn trailing_id(end: &[u8]) -> Id {
    let after_params = end.trim_ascii_end().rsplit(|byte| *byte == b'}').nth(1).unwrap_or_default();
    id(&[b"{", after_params].concat())
}
